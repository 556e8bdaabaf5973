//! The PTR records that nodes lack.

use crate::finding::{Finding, NewRecord, Repair};
use crate::infer::{Install, Node};
use crate::site::Name;
use crate::site::dns::{Part, Provenance, Record, Typo};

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
    for node in nodes.iter().take(EXPLAINED) {
        let beside = written.map(|record| record.span).or(node.pointers.absence());
        let record = node
            .address
            .zip(node.records.first())
            .map(|(address, record)| NewRecord::Pointer { address: address.value, name: record.name.to_string() });
        finding = match typo_of(install, node) {
            Some((record, typo)) => {
                let repair = typo.flaw.repair.clone().filter(|repair| !finding.repairs.contains(repair));
                finding.label(record.shared_typo().unwrap_or(record.span), typo.flaw.reason.clone()).repair(repair)
            }
            None => finding
                .label(beside, "the PTR records belong here")
                .repair(beside.zip(record).map(|(beside, record)| Repair::AddRecord { beside, record })),
        };
    }
    finding
}
