//! The masters, nodes and etcd hosts.

use super::names;
use crate::site::Host;
use crate::site::cluster::Role;
use crate::site::inventory::{self, VariableScope};
use crate::site::machine::{Machine, Witness};
use crate::site::openshift_ansible::{COMPUTE_LABEL, Deployment, INFRA_LABEL, INFRA_REGION, ROUTER_SELECTORS, selects};
use crate::source::Spanned;

pub(super) fn machines(deployment: Deployment<'_>) -> Vec<Machine> {
    let uses_groups = deployment.uses_node_groups();
    let selector = match ROUTER_SELECTORS.into_iter().find_map(|name| deployment.setting(name)) {
        Some(set) => set.value.text().value,
        None => Some(if uses_groups { INFRA_LABEL } else { INFRA_REGION }.to_owned()),
    };
    let machine = |host| {
        let labels = if uses_groups { deployment.group_labels(host) } else { deployment.own_labels(host) };
        let roles = roles(deployment, host, &labels.unwrap_or_default(), selector.as_deref());
        (!roles.is_empty()).then(|| machine(deployment, host, roles))
    };
    deployment.hosts().filter_map(machine).collect()
}

fn roles(deployment: Deployment<'_>, host: &inventory::Host, labels: &[String], router: Option<&str>) -> Vec<Role> {
    let is_master = deployment.is_in(host, &["masters", "new_masters"]);
    let is_node = deployment.is_in(host, &["nodes", "new_nodes"]);
    let is_infra = is_node && router.is_some_and(|selector| selects(selector, labels));
    let roles = [
        (Role::ControlPlane, is_master),
        (Role::Infra, is_infra),
        (Role::Worker, is_node && (!is_master && !is_infra || selects(COMPUTE_LABEL, labels))),
        (Role::Etcd, deployment.is_in(host, &["etcd", "new_etcd"])),
    ];
    roles.into_iter().filter_map(|(role, has)| has.then_some(role)).collect()
}

fn machine(deployment: Deployment<'_>, host: &inventory::Host, roles: Vec<Role>) -> Machine {
    let span = host.name.span;
    let own_name =
        deployment.inventory.variable(host, "openshift_hostname").filter(|set| *set.scope == VariableScope::Host);
    Machine {
        label: Some(host.name.clone()),
        reached_as: reached_as(deployment, host),
        hostname: own_name.and_then(|set| names::name(set.value)).map(|name| name.map(|name| Some(name.to_string()))),
        roles: roles.into_iter().map(|role| span.holding(role)).collect(),
        ..Machine::new(Witness::Inventory, span)
    }
}

/// A full name is what the other hosts use, whatever SSH is told; a short one may be an alias.
fn reached_as(deployment: Deployment<'_>, host: &inventory::Host) -> Option<Spanned<Host>> {
    let listed = names::host(&host.name.value).map(|own| host.name.span.holding(own));
    let ssh = ["ansible_host", "ansible_ssh_host"].iter().find_map(|name| deployment.inventory.variable(host, name));
    let reached = match ssh.filter(|_| !host.name.value.contains('.')) {
        Some(set) => set.value.span.holding(names::host(set.value.as_str()?)?),
        None => listed?,
    };
    let is_local = match &reached.value {
        Host::Address(address) => address.is_loopback(),
        Host::Name(name) => name.first_label() == "localhost",
    };
    (!is_local).then_some(reached)
}
