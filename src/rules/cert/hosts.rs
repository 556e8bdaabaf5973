//! The registries and machines that certificates and proxy settings are judged against.

use crate::infer::{Hostname, Install, Node};
use crate::site::{Host, Name};
use crate::source::Span;

pub struct Registry<'a> {
    /// `host[:port]`, as written.
    pub authority: &'a str,
    pub host: Host,
    pub port: Option<u16>,
    pub span: Span,
}

/// Each mirror registry once.
pub fn mirrors<'a>(install: &Install<'a>) -> Vec<Registry<'a>> {
    let listed = install.cluster.iter().flat_map(|cluster| &cluster.mirrors).flat_map(|mirror| &mirror.mirrors);
    let mut registries: Vec<Registry<'a>> = Vec::new();
    for mirror in listed.filter_map(|mirror| mirror.known()).filter(|mirror| !mirror.value.contains("://")) {
        let authority = mirror.value.split('/').next().unwrap_or_default();
        if registries.iter().all(|other| other.authority != authority) {
            let (host, port) = Host::with_port(authority);
            registries.push(Registry { authority, host, port, span: mirror.span });
        }
    }
    registries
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
