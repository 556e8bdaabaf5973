//! How the nodes' interfaces fit together.

use crate::infer::{Install, Node};
use crate::site::machine::{Interface, Machine};
use crate::source::Spanned;

pub const ETHERNET_MTU: u32 = 1500;

/// The MTU of the interface that holds a node's address.
pub struct Link<'i, 'a> {
    pub node: &'i Node<'a>,
    pub mtu: Spanned<u32>,
    /// No file gives it, so it is Ethernet's.
    pub is_assumed: bool,
}

/// Those that can be told; a lease may bring an MTU of its own.
pub fn links<'i, 'a>(install: &'i Install<'a>) -> impl Iterator<Item = Link<'i, 'a>> {
    install.nodes.iter().filter_map(|node| node.machines.iter().find_map(|machine| link(node, machine)))
}

pub fn link<'i, 'a>(node: &'i Node<'a>, machine: &Machine) -> Option<Link<'i, 'a>> {
    let is_own = |interface: &&Interface| {
        let mut addresses = interface.addresses.iter().filter_map(|address| address.value);
        addresses.any(|address| node.address.is_some_and(|own| own.value == address.ip()))
    };
    let mut leasing = machine.interfaces().iter().filter(|interface| interface.dhcp.is_some());
    let only_leasing = leasing.next().filter(|_| leasing.next().is_none() && !node.is_static());
    let interface = machine.interfaces().iter().find(is_own).or(only_leasing)?;
    // A VLAN has its parent's unless it is given one, and VLANs are stacked two deep at most.
    let mut lineage = std::iter::successors(Some(interface), |interface| machine.parent_of(interface)).take(3);
    match lineage.find_map(|interface| interface.mtu) {
        Some(mtu) => Some(Link { node, mtu, is_assumed: false }),
        None if interface.dhcp.is_some() || !machine.networking.as_ref()?.complete => None,
        None => Some(Link { node, mtu: interface.span.holding(ETHERNET_MTU), is_assumed: true }),
    }
}

impl Link<'_, '_> {
    pub fn label(&self) -> String {
        format!("{} has {}{}", self.node, self.mtu.value, if self.is_assumed { ", as no MTU is set" } else { "" })
    }
}

#[cfg(test)]
pub mod fixtures {
    use crate::testing::Lab;

    pub const HOSTS: &str = "agent-config.yaml";
    pub const NETWORK: &str = "openshift/cluster-network-03-config.yml";

    /// Each node has a VLAN, without an MTU of its own, on a bond of 9000.
    pub fn jumbo() -> Lab {
        Lab::example("disconnected")
    }

    /// Gives the first node's VLAN an MTU.
    pub fn with_vlan_mtu(mtu: u32) -> Lab {
        jumbo().replace(HOSTS, "      type: vlan\n", &format!("      type: vlan\n      mtu: {mtu}\n"))
    }
}
