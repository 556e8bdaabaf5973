//! The machines that are no nodes, and how each node is connected, as plain data.

use std::net::IpAddr;

use serde::Serialize;

use crate::infer::{Install, Job, Node, Server};
use crate::site::Host;
use crate::site::machine::InterfaceKind;
use crate::source::Spanned;

#[derive(Debug, Serialize)]
pub struct MachineOverview {
    pub name: Option<String>,
    pub jobs: Vec<Job>,
    pub addresses: Vec<IpAddr>,
    /// What shows that it holds its address. None if only its clients name it.
    pub evidence: Option<String>,
    pub at: Option<String>,
}

impl MachineOverview {
    pub(super) fn of(install: &Install<'_>, server: &Server<'_>) -> Self {
        Self {
            name: server.name().map(str::to_owned),
            jobs: server.jobs(),
            addresses: server.addresses.clone(),
            evidence: server.proofs.first().map(ToString::to_string),
            at: server.span().map(|span| install.sources.place(span)),
        }
    }
}

/// The settings of the interface that holds a node's address, and whom the node asks, each with its place.
pub(super) struct Link<'a> {
    pub gateway: Option<Spanned<IpAddr>>,
    pub prefix_length: Option<Spanned<u8>>,
    pub name_servers: Vec<Spanned<IpAddr>>,
    pub vlan: Option<Spanned<u16>>,
    pub mtu: Option<Spanned<u32>>,
    pub bmc: Option<&'a Spanned<Host>>,
}

impl<'a> Link<'a> {
    pub fn of(node: &Node<'a>) -> Self {
        let address = node.address.map(|address| address.value);
        let mut interfaces =
            node.machines.iter().flat_map(|&machine| machine.interfaces().iter().map(move |own| (machine, own)));
        let holder = interfaces.find(|(_, own)| address.is_some_and(|address| own.prefix_length_of(address).is_some()));
        let leased = || {
            let subnet = node.reservation?.0.subnet_of(address?).filter(|subnet| !subnet.prefix_assumed)?;
            Some(subnet.span.holding(subnet.network?.prefix()))
        };
        Self {
            gateway: node
                .gateways()
                .into_iter()
                .find(|own| address.is_none_or(|address| address.is_ipv4() == own.value.is_ipv4())),
            prefix_length: holder.and_then(|(_, own)| own.prefix_length_of(address?)).or_else(leased),
            name_servers: node.name_servers(),
            vlan: holder.and_then(|(_, own)| match own.kind {
                InterfaceKind::Vlan { id, .. } => id,
                _ => Some(own.span.holding(0)),
            }),
            mtu: holder.and_then(|(machine, own)| own.mtu.or_else(|| machine.parent_of(own)?.mtu)),
            // No name holds a colon, and a login that has lost its `@` does.
            bmc: node
                .machines
                .iter()
                .find_map(|machine| machine.bmc.as_ref())
                .filter(|own| own.value.name().is_none_or(|name| !name.contains(':'))),
        }
    }
}
