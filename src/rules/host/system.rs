//! A machine's own settings, from its files or a snapshot.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use crate::infer::{Install, Node};
use crate::rules::Checked;
use crate::site::cluster::{Method, Role};
use crate::site::inventory::Variable;
use crate::site::machine::Witness;
use crate::site::system::snapshot::Purpose;
use crate::site::system::{State, System};
use crate::source::Spanned;

/// A system, and the node that it is.
#[derive(Clone, Copy)]
pub struct Host<'i, 'a> {
    pub install: &'i Install<'a>,
    pub system: &'a System,
    pub node: Option<&'i Node<'a>>,
}

pub fn hosts<'i, 'a>(install: &'i Install<'a>) -> impl Iterator<Item = Host<'i, 'a>> {
    let nodes = install.nodes.iter().filter(|_| !install.site.systems.is_empty());
    let by_span: FxHashMap<_, _> =
        nodes.flat_map(|node| node.machines.iter().map(move |machine| (machine.span, node))).collect();
    install.site.systems.iter().map(move |&system| Host { install, system, node: by_span.get(&system.span).copied() })
}

/// The hosts that openshift-ansible makes nodes of.
pub fn ansible_nodes<'i, 'a>(install: &'i Install<'a>) -> impl Iterator<Item = Host<'i, 'a>> {
    hosts(install).filter(|host| {
        let is_listed = host.node.is_some_and(|node| node.roles != [Role::Etcd]);
        match &host.system.state {
            Some(state) => state.purpose.value == Purpose::Node && (is_listed || host.node.is_none()),
            None => is_listed && host.install.method == Method::OpenshiftAnsible,
        }
    })
}

/// Judges each snapshot that was taken for one of `purposes`. `judge` gives None if it lacks `fact`.
pub fn each_snapshot<'i, 'a>(
    install: &'i Install<'a>,
    purposes: &[Purpose],
    fact: &str,
    mut judge: impl FnMut(Host<'i, 'a>, &'a State) -> Option<()>,
) -> Checked {
    let mut checked = Ok(());
    for host in hosts(install) {
        let state = host.system.state.as_ref().filter(|state| purposes.contains(&state.purpose.value));
        if state.is_some_and(|state| judge(host, state).is_none()) {
            checked = Err(format!("the snapshot of {host} does not show {fact}").into());
        }
    }
    checked
}

impl<'a> Host<'_, 'a> {
    pub fn is(self, role: Role) -> bool {
        self.node.is_some_and(|node| node.is(role))
    }

    /// The IPv4 address to which its name resolves.
    pub fn address_in_dns(self) -> Option<Spanned<IpAddr>> {
        let reached_as = self.node?.machine(Witness::Inventory).and_then(|machine| machine.reached_as.as_ref());
        let answer = reached_as.and_then(|host| host.value.name()).map(|name| self.install.dns.addresses(name));
        let records = answer.as_ref().map_or(&self.node?.records[..], |answer| answer.records());
        let mut addresses = records.iter().filter_map(|record| Some(record.data_span.holding(record.address()?)));
        addresses.find(|address| address.value.is_ipv4())
    }

    /// What the inventory sets for it.
    pub fn variable(self, name: &str) -> Option<Variable<'a>> {
        variable(self.install, self.node?, name)
    }
}

/// What the inventory sets for a node.
pub fn variable<'a>(install: &Install<'a>, node: &Node<'a>, name: &str) -> Option<Variable<'a>> {
    let listed = &node.machine(Witness::Inventory)?.label.as_ref()?.value;
    let mut inventories = install.site.inventories.iter().copied();
    inventories.find_map(|inventory| inventory.variable(inventory.hosts.get(listed.as_str())?, name))
}

impl std::fmt::Display for Host<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.system.name)
    }
}
