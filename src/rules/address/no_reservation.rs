use std::net::IpAddr;

use super::prerequisites::require_addressing;
use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node, RoleSource};
use crate::network::neighbours::may_be_mistyped;
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::{Method, Role};
use crate::site::dhcp::Reservation;
use crate::site::machine::Witness;
use crate::source::{Span, Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "address/no-reservation",
    severity: Severity::Warning,
    summary: "Other files rely on a node's address, but it has neither a DHCP reservation nor a static address.",
    explanation: "The rule reports a node that lacks a DHCP reservation, or a static address at boot, when the other \
        nodes have one. It also reports a node that is set to use DHCP while etcd and the certificates depend on its \
        address. Such a node gets any free address from the range, or none. It is a warning, since the address may be \
        fixed somewhere that the files do not show.",
    follows_from: &["address/duplicate", "dns/etcd-records", "address/replica-count"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if let Some(gap) = install.site.dhcp_servers.iter().flat_map(|server| &server.gaps).next() {
        return Err(gap.reason.clone().into());
    }
    findings.extend(switched_off(install));
    let reserved = install.nodes.iter().rev().find_map(|node| node.reservation);
    let fixes_addresses =
        install.nodes.iter().filter_map(|node| node.reservation).any(|(_, own)| own.address.is_some());
    let boots_static = |node: &&Node<'_>| node.machine(Witness::BootEntry).is_some() && node.is_static();
    let most_boot_static = install.nodes.iter().filter(boots_static).count() * 2 > install.nodes.len();
    let lacks_one = |node: &&Node<'_>| {
        let is_pinned = match install.method {
            Method::OpenshiftAnsible => node.is(Role::ControlPlane) || node.is(Role::Etcd),
            _ => most_boot_static && node.machine(Witness::BootEntry).is_some(),
        };
        let is_expected =
            (reserved.is_some() && is_counted_on(install, node)) || (on_dhcp(node).is_some() && is_pinned);
        let fixes_nothing = |own: &Reservation| own.address.is_none() && own.flaw.is_none() && fixes_addresses;
        is_expected && node.reservation.is_none_or(|(_, own)| fixes_nothing(own)) && !node.is_static()
    };
    let lacking: Vec<&Node<'_>> = install.present_nodes().filter(lacks_one).collect();
    let Some((first, (span, text))) = lacking.first().and_then(|first| Some((first, label(first)?))) else {
        return require_addressing(install);
    };
    let namesake =
        install.site.reservations().find(|other| other.title() == first.name).and_then(|other| other.fixed_address());
    let message = format!("{} {} no DHCP reservation", spelling::and_list(&lacking), agreeing(&lacking, "has", "have"));
    let finding = match stray_reservation(install, &lacking).filter(|_| namesake.is_none()) {
        Some(own) => {
            Finding::warning(message, own.span, format!("nothing else mentions {}", own.value)).label(span, text)
        }
        None => Finding::warning(message, span, text),
    };
    findings.push(
        finding
            .labels(namesake.map(|own| (own.span, format!("this one has its name, and the address {}", own.value))))
            .label(reserved.map(|(_, reservation)| reservation.span), "other nodes are reserved here")
            .label(first.address.map(|address| address.span), "this counts on its address")
            .labels(lacking.iter().filter_map(|node| label(node)))
            .help("It would get whichever address is free, and lose it again. Reserve the address for its MAC, or make it static."),
    );
    Ok(())
}

/// Nothing fixes any node's address but a server that is switched off.
fn switched_off(install: &Install<'_>) -> Option<Finding> {
    let is_unfixed = install.nodes.iter().all(|node| node.reservation.is_none() && !node.is_static());
    install.site.idle_leases.iter().filter(|_| is_unfixed).find_map(|idle| {
        let (address, node) = idle.addresses.iter().find_map(|own| Some((own, install.node_at(own.value)?)))?;
        let message = format!("{} holds the nodes' reservations, and its DHCP server is turned off", idle.program);
        Some(
            Finding::warning(message, idle.setting.span, format!("`{}` is not set", idle.setting.value))
                .label(address.span, format!("{node} is never given {}", address.value))
                .help("Unless another server has these reservations, the nodes would not get their addresses. Turn DHCP on."),
        )
    })
}

/// The one reservation near the one lacking node's address that has no name, no record and no node.
fn stray_reservation(install: &Install<'_>, lacking: &[&Node<'_>]) -> Option<Spanned<IpAddr>> {
    let ([node], mut strays) = (lacking, install.site.reservations().filter(|own| own.hostname.is_none())) else {
        return None;
    };
    let is_stray = |own: &Spanned<IpAddr>| {
        node.address.is_some_and(|meant| may_be_mistyped(own.value, meant.value))
            && install.node_at(own.value).is_none()
            && !install.dns.pointers(own.value).is_found()
    };
    let mut next = || strays.by_ref().filter_map(Reservation::fixed_address).find(is_stray);
    next().filter(|_| next().is_none())
}

fn is_counted_on(install: &Install<'_>, node: &Node<'_>) -> bool {
    // A record for a worker that nothing else mentions is often a spare.
    let is_spare = node.role_source.value == RoleSource::Name && node.is(Role::Worker);
    let is_listed = !install.site.agent_configs.is_empty() && node.is(Role::ControlPlane) && !node.macs.is_empty();
    (node.address.is_some() && !is_spare) || is_listed
}

/// What leaves its address to DHCP: a setting, or a boot entry that says nothing of the network.
fn on_dhcp(node: &Node<'_>) -> Option<Span> {
    let entry = node.machine(Witness::BootEntry).filter(|entry| entry.networking.is_none() && entry.hostname.is_none());
    node.machines.iter().find_map(|machine| machine.dhcp()).or(entry.map(|entry| entry.span))
}

fn label(node: &Node<'_>) -> Option<(Span, String)> {
    let reserved = node.reservation.map(|(_, own)| (own.span, format!("this gives {node} no address")));
    reserved
        .or_else(|| on_dhcp(node).map(|span| (span, format!("{node} takes its address from DHCP"))))
        .or_else(|| node.address.map(|address| (node.span, format!("{node} is expected at {}", address.value))))
        .or_else(|| node.macs.first().map(|mac| (mac.span, format!("no reservation is for {}", mac.value))))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::address::booted_with;
    use crate::testing::Lab;

    #[test]
    fn a_mistyped_line_of_a_nameless_reservation_is_the_first_label() {
        let first = |old, new| {
            let report = crate::testing::Lab::example("two-clusters").replace("gateway/dnsmasq.conf", old, new).check();
            report.findings[0].labels.iter().take(2).map(|label| label.excerpt.line.clone()).collect::<String>()
        };
        assert!(first("00:21,10.80.0.21", "00:21,10.80.0.25").starts_with("dhcp-host=52:54:00:80:00:21,10.80.0.25"));
        assert!(first("cp2.south.example.test,10.80.0.32", "cp2.south.example.test,10.80.0.38").contains("10.80.0.38"));
    }

    #[test]
    fn one_node_is_left_out() {
        Lab::dnsmasq()
            .drop_lines("dnsmasq.conf", "master1")
            .warns(RULE.id, &["master1 has no DHCP reservation", "10.10.0.11"]);
    }

    #[test]
    fn a_static_node_needs_none() {
        booted_with("10.30.0.31::10.30.0.1:255.255.255.0", "nameserver=10.30.0.53")
            .drop_lines("dhcp/dhcpd.conf", "host cp1")
            .is_clean();
    }

    #[test]
    fn a_server_that_reserves_nothing_is_for_other_machines() {
        Lab::dnsmasq().drop_lines("dnsmasq.conf", "dhcp-host").is_quiet(RULE.id);
    }

    #[test]
    fn a_boot_entry_that_lost_its_address_is_still_its_nodes() {
        let ip = " ip=10.40.0.12::10.40.0.1:255.255.255.0:cp2.rack.example.test:ens3:none";
        let lab = Lab::example("upi-static").release("4.18").replace("pxelinux.cfg/01-52-54-00-28-00-12", ip, "");
        lab.finds_only(&[RULE.id]);
        lab.warns(RULE.id, &["cp2", "00-12:"]);
    }

    #[test]
    fn a_listed_host_needs_one_for_its_own_mac() {
        let lab = Lab::example("agent-none");
        lab.is_quiet(RULE.id);
        let stranger =
            "hosts:\n- {hostname: cp9, role: master, interfaces: [{name: a, macAddress: '52:54:00:00:00:09'}]}\n";
        lab.replace("agent-config.yaml", "hosts:\n", stranger).warns(RULE.id, &["cp9", "52:54:00:00:00:09"]);
    }

    #[test]
    fn a_reservation_must_fix_the_address() {
        Lab::dnsmasq()
            .replace("dnsmasq.conf", "master1,10.10.0.11", "master1")
            .warns(RULE.id, &["gives master1 no address"]);
    }
}
