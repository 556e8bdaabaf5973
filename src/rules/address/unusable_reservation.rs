use ipnetwork::IpNetwork;

use super::prerequisites::require_addressing;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule};
use crate::site::Flaw;
use crate::site::dhcp::{DhcpServer, Reservation, Subnet};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "address/unusable-reservation",
    severity: Severity::Error,
    summary: "The DHCP server accepts a node's reservation and never uses it.",
    explanation: "A MAC with hyphens or five bytes never matches, and the server ignores the whole entry if its \
        address lies outside every subnet that it serves. Nothing is logged: the node gets an address from the range, \
        or none.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let flawed = install.present_nodes().filter(|node| !node.is_static()).filter_map(|node| {
        let (server, reservation) = node.reservation?;
        let flaw = reservation
            .flaw
            .clone()
            .or_else(|| unresolved(install, reservation))
            .or_else(|| unserved(install, server, reservation))?;
        Some((flaw.kind(), (node, server, reservation.span, flaw)))
    });
    for flawed in grouped(flawed).into_values() {
        let (_, server, span, ref flaw) = flawed[0];
        let nodes = spelling::and_list(flawed.iter().map(|(node, ..)| node));
        let message = format!(
            "{} never uses the {} of {nodes}",
            server.program,
            agreeing(&flawed, "reservation", "reservations")
        );
        let range = server.subnets.first().map(|subnet| subnet.span).filter(|_| flawed.len() > 1);
        let finding = Finding::new(Severity::error_if(server.gaps.is_empty()), message, span, flaw.reason.clone())
            .label(range, "this is what the server serves")
            .labels(flawed.iter().map(|(_, _, span, flaw)| (*span, flaw.reason.clone())))
            .help(format!("The machine would get another address, or none. {}", flaw.remedy));
        findings.push(flawed.iter().fold(finding, |finding, (.., flaw)| finding.repair(flaw.repair.clone())));
    }
    require_addressing(install)
}

fn unresolved(install: &Install<'_>, reservation: &Reservation) -> Option<Flaw> {
    let name = reservation.address.as_ref()?.value.as_ref()?.name().filter(|name| name.parent().is_some())?;
    install.dns.addresses(name).absence()?;
    let remedy = "Correct the name, or write the address.".to_owned();
    Some(Flaw {
        kind: crate::site::FlawKind::UnresolvedName,
        reason: format!("its address is that of {name}, which does not resolve"),
        remedy,
        repair: None,
    })
}

/// Where the server's files leave the prefix length open, the machine network gives it.
fn unserved(install: &Install<'_>, server: &DhcpServer, reservation: &Reservation) -> Option<Flaw> {
    let address = reservation.fixed_address()?.value;
    let network = install.cluster?.stated_machine_networks().find(|network| network.value.contains(address))?.value;
    // A machine network may be drawn tightly round the nodes, within a larger subnet.
    let surroundings = IpNetwork::new(address, network.prefix().min(if address.is_ipv4() { 24 } else { 64 })).ok()?;
    let is_elsewhere = |subnet: &Subnet| {
        subnet.prefix_assumed
            && !subnet.ranges.is_empty()
            && subnet.ranges.iter().all(|range| !surroundings.contains(range.first))
    };
    let flaw = || Flaw {
        kind: crate::site::FlawKind::NoRange,
        reason: format!("no range lies in its network, {network}"),
        remedy: format!("Serve a range in {network}; a static range is enough."),
        repair: None,
    };
    (!server.subnets.is_empty() && server.subnets.iter().all(is_elsewhere)).then(flaw)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_mac_with_hyphens_never_matches() {
        let lab = Lab::dnsmasq().replace("dnsmasq.conf", "52:54:00:0a:00:12", "52-54-00-0a-00-12");
        lab.errs(RULE.id, &["master2", "52-54-00-0a-00-12"]);
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn an_address_must_resolve_and_lie_on_a_served_network() {
        let reserved_at = |address| Lab::bind().replace("dhcp/dhcpd.conf", "10.30.0.33", address);
        reserved_at("10.30.1.33").finds_only(&[RULE.id]);
        reserved_at("cp33.prod.acme.test").errs(RULE.id, &["does not resolve"]);
        reserved_at("cp3.prod.acme.test").is_clean();

        let ranged = |range| Lab::dnsmasq().replace("dnsmasq.conf", "10.10.0.150,10.10.0.199,255.255.255.0", range);
        ranged("10.10.1.150,10.10.1.199").errs(RULE.id, &["no range lies in its network"]);
        ranged("10.10.0.150,10.10.0.199").is_clean();
        ranged("10.10.0.150,10.10.0.199").replace("install-config.yaml", "0.0/24", "0.0/27").is_quiet(RULE.id);
    }

    #[test]
    fn short_bytes_do_match() {
        Lab::dnsmasq().replace("dnsmasq.conf", "52:54:00:0a:00:12", "52:54:0:a:0:12").is_clean();
    }
}
