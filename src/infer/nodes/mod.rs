//! Finding the nodes: every machine that a file mentions is a candidate, and one with a role is a node.

mod candidates;
mod hostname;
mod join;
mod role_words;
mod roles;
#[cfg(test)]
mod tests;

pub use role_words::role_of as role_named;

use super::Install;
use super::partition::Reserved;

pub(super) fn infer<'a>(install: &mut Install<'a>, reservations: &[Reserved<'a>]) {
    let mut candidates = join::gather(install, reservations);
    roles::assign(&mut candidates, install);
    candidates.retain(|candidate| !candidate.node.roles.is_empty());
    candidates.sort_by_key(|candidate| (candidate.node.role(), candidate.node.address.map(|address| address.value)));
    for (index, candidate) in candidates.into_iter().enumerate() {
        for membership in &candidate.memberships {
            install.services[membership.service].memberships[membership.member].node = Some(index);
        }
        let name = candidate.display_name();
        let mut node = candidate.node;
        node.name = name;
        if let Some(address) = node.address {
            node.pointers = install.dns.pointers(address.value);
        }
        node.hostname = hostname::of(&node, install);
        install.nodes.push(node);
    }
}
