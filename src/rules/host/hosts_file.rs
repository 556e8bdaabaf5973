use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use rustc_hash::FxHashSet;

use crate::infer::Node;
use crate::rules::cert::{full_name, node_of};
use crate::rules::grouped::grouped;
use crate::site::Name;
use crate::site::cluster::{Method, Role};
use crate::site::dns::Record;
use crate::site::system::is_stock_hostname;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "host/hosts-file",
    severity: Severity::Error,
    summary: "A machine's hosts file contradicts DNS, or puts its own name on loopback.",
    explanation: "Programs on the machine use the hosts file, while containers use DNS, so they connect to different \
        addresses. A node's own name on 127.0.0.1 is an error where etcd runs: the master connects to it by name, and \
        etcd does not listen on loopback.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mut stale = Vec::new();
    for hosts in &install.site.private_hosts {
        let Some(machine) = &hosts.machine else { continue };
        let node = node_of(install, &Name::new(machine));
        let own_name = node.and_then(full_name).filter(|name| !is_stock_hostname(name));
        let mut seen = FxHashSet::default();
        for record in hosts.records.iter().filter(|record| record.typo.is_none()) {
            let Some(address) = record.address().filter(|own| seen.insert((&record.name, own.is_ipv4()))) else {
                continue;
            };
            if !address.is_loopback() {
                stale.extend(
                    contradicted(install, record).map(|other| ((&record.name, address), (machine, record, other))),
                );
            } else if address.is_ipv4() && own_name.as_ref() == Some(&record.name) {
                findings.extend(node.map(|node| on_loopback(install, node, record)));
            }
        }
    }
    for ((name, address), places) in grouped(stale) {
        let (_, record, other) = places[0];
        let whom = and_list(places.iter().map(|(machine, ..)| machine));
        findings.push(
            Finding::warning(
                format!("the hosts file of {whom} puts {name} at {address}, and DNS at {}", other.data),
                record.data_span,
                "this wins on the machine",
            )
            .label(other.data_span, "containers and other machines get this")
            .labels(places.iter().map(|(_, record, _)| (record.data_span, "and here")))
            .help(
                "The machine would connect to another address than everything else does. Remove or correct the line.",
            ),
        );
    }
    Ok(())
}

/// The record in DNS, if the name is one of the cluster's and never has this address.
fn contradicted<'a>(install: &Install<'a>, record: &Record) -> Option<&'a Record> {
    let (address, answer) = (record.address()?, install.dns.addresses(&record.name));
    let mut alike = answer
        .records()
        .iter()
        .copied()
        .filter(|own| own.address().is_some_and(|own| own.is_ipv4() == address.is_ipv4()));
    let other = alike.clone().next().filter(|_| alike.all(|own| own.data != record.data))?;
    let is_needed = install.names.iter().any(|needed| needed.name == record.name);
    (is_needed || install.nodes.iter().any(|node| node.records.iter().any(|own| own.name == record.name)))
        .then_some(other)
}

fn on_loopback(install: &Install<'_>, node: &Node<'_>, record: &Record) -> Finding {
    let dials_itself = install.method == Method::OpenshiftAnsible && node.is(Role::ControlPlane) && node.is(Role::Etcd);
    let symptom = match dials_itself {
        true => "The API server would look for etcd on loopback, and get `connection refused`.",
        false => "Programs that look their own name up would tell others to connect to loopback.",
    };
    let message = format!("{} resolves to {} on the host itself", record.name, record.data);
    Finding::new(Severity::error_if(dials_itself), message, record.span, "its own name, on loopback")
        .labels(node.address.map(|address| (address.span, format!("its address is {}", address.value))))
        .help(format!("{symptom} Take the name off this line."))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn its_own_name_does_not_belong_on_loopback() {
        with(MASTER, "hosts", "127.0.0.1 localhost master1.okd.example.test\n").errs(RULE.id, &["etcd on loopback"]);
        with(APP, "hosts", "127.0.1.1 app1.okd.example.test\n").warns(RULE.id, &["127.0.1.1"]);
        with(MASTER, "hosts", "127.0.0.1 localhost\n10.30.0.10 master1.okd.example.test\n").is_clean();
    }

    #[test]
    fn a_stale_line_contradicts_dns() {
        with(APP, "hosts", "10.30.0.9 master1.okd.example.test\n").warns(RULE.id, &["10.30.0.9", "10.30.0.10"]);
        with(APP, "hosts", "10.30.0.9 wiki.okd.example.test\n").is_clean();
    }
}
