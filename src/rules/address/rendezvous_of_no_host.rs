//! A rendezvous address that no control plane host will have.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::config::agent::{config, hosts};
use crate::rules::{Check, Checked, Rule};
use crate::site::Mac;
use crate::site::cluster::Role;
use crate::site::machine::Machine;
use crate::source::Spanned;

pub const RULE: Rule = Rule {
    id: "address/rendezvous-of-no-host",
    severity: Severity::Error,
    summary: "No control plane host will have the `rendezvousIP`.",
    explanation: "The image builds, and every host then waits for ever for the one that has this address. It is an \
        error when the address is a VIP, when it lies outside the machine network, or when the static address or DHCP \
        reservation of every control plane host is known and none of them matches it.",
    follows_from: &[],
    check: Check::Site(check),
};

const SYMPTOM: &str = "The image builds, and every host waits for a rendezvous host that never appears.";

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(config) = config(install) else { return Ok(()) };
    let Some(rendezvous) = config.at("rendezvousIP").address().into_known() else { return Ok(()) };
    let hosts = hosts(install, config);
    if hosts.iter().flat_map(|host| host.addresses()).any(|address| address.value.ip() == rendezvous.value) {
        return Ok(());
    }
    let report = |severity, fault: &str| {
        Finding::new(
            severity,
            format!("the rendezvousIP {} {fault}", rendezvous.value),
            rendezvous.span,
            "the hosts meet here, at the rendezvous host",
        )
        .help(format!("{SYMPTOM} Write the address of one control plane host."))
    };
    if let Some(cluster) = install.cluster {
        if let Some(vip) = cluster.vips().find(|vip| vip.value == rendezvous.value) {
            findings
                .push(report(Severity::Error, "is a VIP").label(vip.span, "no host has this until the cluster runs"));
            return Ok(());
        }
        let networks = || cluster.stated_machine_networks();
        if let Some(first) =
            networks().next().filter(|_| !networks().any(|network| network.value.contains(rendezvous.value)))
        {
            let fault = format!("lies outside the machine network {}", first.value);
            findings.push(report(Severity::Error, &fault).label(first.span, "the hosts must be in this network"));
            return Ok(());
        }
    }

    let reserved = reserved(install);
    let (workers, others): (Vec<&Machine>, Vec<_>) =
        hosts.iter().partition(|host| host.roles.iter().any(|role| role.value == Role::Worker));
    let mut of_workers = workers.iter().filter_map(|host| addresses(host, &reserved)).flatten();
    if let Some(address) = of_workers.find(|address| address.value == rendezvous.value) {
        findings
            .push(report(Severity::Error, "is reserved for a worker").label(address.span, "a worker's MAC gets it"));
        return Ok(());
    }
    let known: Option<Vec<_>> = others.iter().map(|host| addresses(host, &reserved)).collect();
    let known = known
        .filter(|known| !known.is_empty() && config.at("hosts").is_whole())
        .ok_or("the addresses of the control plane are not known")?;
    if known.iter().flatten().all(|address| address.value != rendezvous.value) {
        // A host that is not listed may still lease it.
        let replicas = install.cluster.and_then(|cluster| cluster.control_plane);
        let is_proven = replicas.is_some_and(|replicas| known.len() >= replicas.value as usize);
        let labels = known
            .iter()
            .filter_map(|addresses| addresses.first())
            .map(|address| (address.span, format!("a host has {}", address.value)));
        findings.push(report(Severity::error_if(is_proven), "is the address of no host").labels(labels.take(5)));
    }
    Ok(())
}

fn reserved(install: &Install<'_>) -> FxHashMap<Mac, Vec<Spanned<IpAddr>>> {
    let mut by_mac = FxHashMap::<_, Vec<_>>::default();
    for reservation in install.site.reservations().filter(|reservation| reservation.flaw.is_none()) {
        let Some(address) =
            reservation.address.as_ref().and_then(|host| Some(host.span.holding(host.value.as_ref()?.address()?)))
        else {
            continue;
        };
        reservation
            .macs
            .iter()
            .filter_map(|mac| mac.value)
            .for_each(|mac| by_mac.entry(mac).or_default().push(address));
    }
    by_mac
}

/// Every address that the host will have, if the files tell.
fn addresses(host: &Machine, reserved: &FxHashMap<Mac, Vec<Spanned<IpAddr>>>) -> Option<Vec<Spanned<IpAddr>>> {
    let written = host.interfaces().iter().flat_map(|interface| &interface.addresses);
    let mut all: Vec<_> =
        written.map(|address| Some(address.span.holding(address.value?.ip()))).collect::<Option<_>>()?;
    if host.networking.as_ref().is_none_or(|networking| !networking.complete) {
        let mut leases = host.macs.iter().filter_map(|mac| reserved.get(&mac.value)).flatten().peekable();
        leases.peek()?;
        all.extend(leases);
    }
    Some(all)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::agent::changed;
    use crate::testing::Lab;

    #[test]
    fn static_hosts_prove_it() {
        changed("IP: 10.44.0.11", "IP: 10.44.0.14").errs(RULE.id, &["10.44.0.14", "no host", "10.44.0.13"]);
        changed("IP: 10.44.0.11", "IP: 10.44.0.5").errs(RULE.id, &["VIP"]);
        changed("IP: 10.44.0.11", "IP: 10.45.0.11").errs(RULE.id, &["outside", "10.44.0.0/24"]);
        changed("IP: 10.44.0.11", "IP: 10.44.0.14").remove("install-config.yaml").warns(RULE.id, &["no host"]);
        changed("IP: 10.44.0.11", "IP: 10.44.0.13").is_clean();
    }

    #[test]
    fn so_do_reservations() {
        let at = |address| Lab::example("agent-none").replace("agent-config.yaml", "10.46.0.11", address);
        at("10.46.0.19").errs(RULE.id, &["no host", "dnsmasq.conf"]);
        at("10.46.0.21").errs(RULE.id, &["reserved for a worker"]);
        at("10.46.0.19").remove("dnsmasq.conf").skips(RULE.id, "not known");
    }
}
