//! The registries and machines that certificates and proxy settings are judged against.

use crate::infer::{Hostname, Install, Node};
use crate::network::registries::{Registry, registries};
use crate::site::Name;

pub fn mirrors<'a>(install: &Install<'a>) -> Vec<Registry<'a>> {
    install.cluster.map(registries).unwrap_or_default()
}

/// The node that a machine's folder is named after.
pub fn node_of<'i, 'a>(install: &'i Install<'a>, machine: &Name) -> Option<&'i Node<'a>> {
    install.nodes.iter().find(|node| match machine.parse() {
        Ok(address) => node.has_address(address),
        Err(_) => Name::new(&node.name).first_label() == machine.first_label(),
    })
}

/// The name by which others reach a node, if it has a domain.
pub fn full_name(node: &Node<'_>) -> Option<Name> {
    let own = match &node.hostname {
        Hostname::Known { name, .. } => Some(Name::new(&name.value)),
        Hostname::Missing | Hostname::Unknown => None,
    };
    let reached_as = node.machines.iter().filter_map(|machine| machine.reached_as.as_ref()?.value.name().cloned());
    let in_dns = node.records.iter().map(|record| record.name.clone());
    own.into_iter().chain(reached_as).chain(in_dns).find(|name| name.contains('.'))
}
