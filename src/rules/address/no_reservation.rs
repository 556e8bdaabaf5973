use super::require_addressing;
use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node, RoleSource};
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::{Method, Role};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "address/no-reservation",
    severity: Severity::Warning,
    summary: "Other files count on a node's address, and nothing fixes it.",
    explanation: "The other nodes have DHCP reservations and this one has none, or the node is set to use DHCP \
        while etcd and the certificates pin its address. It would get an address from the range, or none. It is \
        a warning, since the address may be fixed somewhere that the files do not show.",
    follows_from: &["address/duplicate", "dns/etcd-records", "address/replica-count"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if let Some(gap) = install.site.dhcp_servers.iter().flat_map(|server| &server.gaps).next() {
        return Err(gap.reason.clone().into());
    }
    let reserved = install.nodes.iter().rev().find_map(|node| node.reservation);
    let on_dhcp = |node: &Node<'_>| node.machines.iter().find_map(|machine| machine.dhcp());
    let is_pinned = |node: &Node<'_>| {
        install.method == Method::OpenshiftAnsible && (node.is(Role::ControlPlane) || node.is(Role::Etcd))
    };
    let lacks_one = |node: &&Node<'_>| {
        // A record for a worker that nothing else mentions is often a spare.
        let is_spare = node.role_source.value == RoleSource::Name && node.is(Role::Worker);
        let is_expected =
            (reserved.is_some() && node.address.is_some() && !is_spare) || (on_dhcp(node).is_some() && is_pinned(node));
        is_expected && node.reservation.is_none() && !node.is_static()
    };
    let lacking: Vec<&Node<'_>> = install.present_nodes().filter(lacks_one).collect();
    let Some(first) = lacking.first() else { return require_addressing(install) };
    let label = |node: &Node<'_>| match (on_dhcp(node), node.address) {
        (Some(span), _) => (span, format!("{node} takes its address from DHCP")),
        (None, address) => (
            node.span,
            format!("{node} is expected at {}", address.map(|address| address.value.to_string()).unwrap_or_default()),
        ),
    };
    let (span, text) = label(first);
    let namesake =
        install.site.reservations().find(|other| other.title() == first.name).and_then(|other| other.fixed_address());
    let message = format!("{} {} no DHCP reservation", spelling::and_list(&lacking), agreeing(&lacking, "has", "have"));
    findings.push(
        Finding::warning(message, span, text)
            .label(namesake.map(|address| address.span), format!("this one has its name, and the address {}", namesake.map(|address| address.value.to_string()).unwrap_or_default()))
            .label(reserved.map(|(_, reservation)| reservation.span), "other nodes are reserved here")
            .label(first.address.map(|address| address.span), "this counts on its address")
            .labels(lacking.iter().map(|node| label(node)))
            .help("It would get whichever address is free, and lose it again. Reserve the address for its MAC, or make it static."),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::address::booted_with;
    use crate::testing::Lab;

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
}
