//! The PTR records that nodes lack.

use rustc_hash::{FxHashMap, FxHashSet};

use super::grounds;
use crate::finding::{Finding, NewRecord, Repair};
use crate::infer::{Install, Node};
use crate::site::Name;
use crate::site::dns::{Part, Provenance, Record, RecordData, Typo};

pub fn typo_of<'a>(install: &Install<'a>, node: &Node<'a>) -> Option<(&'a Record, &'a Typo)> {
    let reverse = Name::reverse(node.address?.value);
    install
        .site
        .records()
        .find_map(|record| Some((record, record.typo_in(Part::Owner).filter(|typo| typo.meant == reverse)?)))
}

/// Points at where the PTRs belong, or at the lines that tried, and proposes the missing ones.
pub fn with_additions(mut finding: Finding, install: &Install<'_>, nodes: &[&Node<'_>]) -> Finding {
    const EXPLAINED: usize = 8;
    let written = install
        .nodes
        .iter()
        .flat_map(|node| node.pointers.records())
        .rfind(|record| record.provenance == Provenance::Written);
    let (mut typos, mut targets) = (FxHashMap::default(), FxHashSet::default());
    for record in install.site.records() {
        if let Some(typo) = record.typo_in(Part::Owner) {
            typos.entry(&typo.meant).or_insert((record, typo));
        }
        if let RecordData::Pointer(target) = &record.data {
            targets.insert((target, record.name.reversed_address().is_some_and(|address| address.is_ipv6())));
        }
    }
    let mut mended = FxHashSet::default();
    for (position, node) in nodes.iter().enumerate() {
        let beside = written.map(|record| record.span).or(node.pointers.absence());
        let addition = || {
            let (address, name) = (node.address?.value, &node.records.first()?.name);
            let record = NewRecord::Pointer { address, name: name.to_string() };
            // A PTR for the name at another address shows that one of the two is mistyped.
            let is_sure = grounds::is_settled(node) && !targets.contains(&(name, address.is_ipv6()));
            Some(Repair::AddRecord { beside: beside?, record }.inferred(grounds::of_node(node), is_sure))
        };
        let (place, label, repair) = match node.address.and_then(|own| typos.get(&Name::reverse(own.value))) {
            Some((record, typo)) => {
                let repair = typo.flaw.repair.clone().filter(|repair| mended.insert(repair.span()));
                (Some(record.shared_typo().unwrap_or(record.span)), typo.flaw.reason.as_str(), repair)
            }
            None => (beside, "the PTR records belong here", addition()),
        };
        finding = finding.label(place.filter(|_| position < EXPLAINED), label).repair(repair);
    }
    finding
}
