//! Finding the nodes: every machine that a file mentions is a candidate, and one with a role is a node.

mod candidates;
mod hostname;
mod join;
mod roles;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use super::Install;
use super::partition::Reserved;
use crate::site::cluster::Role;
use crate::source::SortOn;

pub(super) fn infer<'a>(install: &mut Install<'a>, reservations: &[Reserved<'a>]) {
    let mut candidates = join::gather(install, reservations);
    roles::assign(&mut candidates, install);
    candidates.retain(|candidate| !candidate.node.roles.is_empty());
    candidates.sort_on(|candidate| (candidate.node.role(), candidate.node.address.map(|address| address.value)));
    let workers = install.plan.iter().filter(|row| row.likely_role() == Some(Role::Worker));
    let of_workers: FxHashSet<_> = workers.flat_map(|row| &row.macs).map(|mac| mac.value).collect();
    for (index, candidate) in candidates.into_iter().enumerate() {
        for membership in &candidate.memberships {
            install.services[membership.service].memberships[membership.member].node = Some(index);
        }
        let name = candidate.display_name();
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
