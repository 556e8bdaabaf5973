//! Finding the nodes: every machine that a file mentions is a candidate, and one with a role is a node.

mod candidates;
mod hostname;
mod join;
mod roles;
#[cfg(test)]
mod tests;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Install;
use super::partition::Reserved;
use crate::site::Name;
use crate::site::cluster::Role;
use crate::source::SortOn;
use candidates::Candidate;

pub(super) fn infer<'a>(install: &mut Install<'a>, reservations: &[Reserved<'a>]) {
    let mut candidates = join::gather(install, reservations);
    roles::assign(&mut candidates, install);
    candidates.retain(|candidate| !candidate.node.roles.is_empty());
    candidates.sort_on(|candidate| (candidate.node.role(), candidate.node.address.map(|address| address.value)));
    let workers = install.plan.iter().filter(|row| row.likely_role() == Some(Role::Worker));
    let of_workers: FxHashSet<_> = workers.flat_map(|row| &row.macs).map(|mac| mac.value).collect();
    let names = display_names(&candidates);
    install.nodes.reserve_exact(candidates.len());
    for (index, (candidate, name)) in candidates.into_iter().zip(names).enumerate() {
        for membership in &candidate.memberships {
            install.services[membership.service].memberships[membership.member].node = Some(index);
        }
        let mut node = candidate.node;
        node.name = name;
        // The bootstrap machine is often installed again as a worker, and then both rows have its MAC.
        if node.macs.is_empty() {
            let planned = node.plan.iter().find_map(|row| row.macs.first());
            let is_reused = |mac| node.is(Role::Bootstrap) && of_workers.contains(mac);
            node.macs = planned.filter(|mac| !is_reused(&mac.value)).into_iter().copied().collect();
        }
        if let Some(address) = node.address {
            node.pointers = install.dns.pointers(address.value);
        }
        node.hostname = hostname::of(&node, install);
        install.nodes.push(node);
    }
}

/// A first label does for a name, unless nodes differ only after it, as `lab.master1` and `lab.master2` do.
fn display_names(candidates: &[Candidate<'_>]) -> Vec<String> {
    let full: Vec<_> = candidates.iter().map(|it| it.full_name().filter(|name| name.parent().is_some())).collect();
    let mut first = FxHashMap::default();
    let differing = full.iter().flatten().filter(|&name| *first.entry(name.first_label()).or_insert(name) != name);
    let shared: FxHashSet<&str> = differing.map(Name::first_label).collect();
    let name = |(candidate, full): (&Candidate<'_>, &Option<Name>)| match full {
        Some(full) if shared.contains(full.first_label()) => full.to_string(),
        Some(full) => full.first_label().to_owned(),
        None => candidate.display_name(),
    };
    candidates.iter().zip(&full).map(name).collect()
}
