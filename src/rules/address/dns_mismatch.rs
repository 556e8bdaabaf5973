use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::prerequisites::require_addresses;
use crate::finding::{Finding, Severity};
use crate::infer::{Hostname, HostnameSource, Install, Node};
use crate::rules::{Check, Checked, Rule, reasons};
use crate::site::Name;
use crate::site::dns::Record;
use crate::source::{Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "address/dns-mismatch",
    severity: Severity::Error,
    summary: "A node will have a different address from the one that its name resolves to.",
    explanation: "Its static address, its DHCP reservation or its row in the address plan differs from its record, so \
        the load balancer and the other nodes connect to nothing, or to another machine. Correct whichever of the two \
        is stale. If the name resolves to the right address and also to another, that is a warning.",
    follows_from: &["dns/duplicate-hostname", "address/duplicate", "address/unusable-reservation"],
    check: Check::Site(check),
};

/// Past this, the nodes share a cause, such as a renumbered network.
const SEPARATELY: usize = 1;

struct Mismatch<'i, 'a> {
    node: &'i Node<'a>,
    assigned: Spanned<IpAddr>,
    record: &'a Record,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    require_addresses(install)?;
    if !install.dns.has_servers() && !install.nodes.is_empty() {
        return Err(reasons::NO_DNS.into());
    }
    let mismatches: Vec<Mismatch<'_, '_>> =
        install.present_nodes().filter_map(|node| mismatch(install, node)).collect();
    findings.extend(install.present_nodes().filter_map(stale_record));
    let Some(first) = mismatches.first() else { return Ok(()) };
    let message = match mismatches.len() {
        ..=SEPARATELY => format!(
            "{} will have {}, but {} resolves to {}",
            first.node, first.assigned.value, first.record.name, first.record.data
        ),
        _ => format!(
            "{} will have other addresses than their names resolve to",
            spelling::and_list(mismatches.iter().map(|mismatch| mismatch.node))
        ),
    };
    let given = |mismatch: &Mismatch<'_, '_>| format!("{} is given {}", mismatch.node, mismatch.assigned.value);
    let labels = mismatches.iter().flat_map(|mismatch| {
        [
            (mismatch.assigned.span, given(mismatch)),
            (mismatch.record.data_span, format!("{} is {}", mismatch.record.name, mismatch.record.data)),
        ]
    });
    findings.push(
        Finding::error(message, first.assigned.span, given(first)).labels(labels).help(
            "Whatever connects by name would get `no route to host`, or reach another machine. Make the two agree.",
        ),
    );
    Ok(())
}

/// A second record beside the right one sends a share of the connections elsewhere.
fn stale_record(node: &Node<'_>) -> Option<Finding> {
    let is_assigned = |record: &&&Record| node.assigned.iter().any(|assigned| record.address() == Some(assigned.value));
    let right = node.records.iter().find(is_assigned)?;
    let neighbours = IpNetwork::new(right.address()?, 24).ok().filter(IpNetwork::is_ipv4)?;
    let is_stale = |record: &&&Record| {
        record.name == right.name && record.address().is_some_and(|other| neighbours.contains(other))
    };
    let stale = node.records.iter().filter(|record| !is_assigned(record)).find(is_stale)?;
    let message = format!("{} also resolves to {}, which {node} will not have", stale.name, stale.data);
    let finding = Finding::warning(message, stale.data_span, "a share of the connections goes here");
    Some(finding.label(right.data_span, "this is the node").help("Remove the stale record."))
}

fn mismatch<'i, 'a>(install: &Install<'a>, node: &'i Node<'a>) -> Option<Mismatch<'i, 'a>> {
    let differing = |records: &[&'a Record]| {
        let is_assigned =
            |record: &&Record| node.assigned.iter().any(|assigned| record.address() == Some(assigned.value));
        records.iter().find_map(|&record| {
            let is_same_family =
                |address: IpAddr| record.address().is_some_and(|own| own.is_ipv4() == address.is_ipv4());
            let assigned = *node.assigned.iter().find(|assigned| is_same_family(assigned.value))?;
            let mut of_family = records.iter().copied().filter(|other| other.address().is_some_and(is_same_family));
            (!of_family.any(|other| is_assigned(&other))).then_some(Mismatch { node, assigned, record })
        })
    };
    // Two nodes whose addresses are swapped each have a record, but it is the other's.
    let by_own_name = || {
        let name = match &node.hostname {
            Hostname::Known { name, source: HostnameSource::Configured | HostnameSource::Dhcp } => {
                Name::new(&name.value)
            }
            _ => {
                let reached_as = node.machines.iter().find_map(|machine| machine.reached_as.as_ref()?.value.name());
                reached_as.or(node.planned_name().map(|name| &name.value))?.clone()
            }
        };
        let name = if name.parent().is_some() { name } else { install.domain.as_ref()?.value.child(&name) };
        differing(install.dns.addresses(&name).records()).filter(|mismatch| mismatch.record.name == name)
    };
    differing(&node.records).or_else(by_own_name)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::address::booted_with;
    use crate::testing::Lab;

    #[test]
    fn a_stale_reservation_is_one_finding() {
        let lab = Lab::bind().replace("dhcp/dhcpd.conf", "10.30.0.33", "10.30.0.63");
        lab.errs(RULE.id, &["cp3 will have 10.30.0.63", "resolves to 10.30.0.33"]);
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn a_record_may_hold_another_nodes_address() {
        Lab::bind()
            .replace("named/acme.test.zone", "10.30.0.33", "10.30.0.32")
            .errs(RULE.id, &["cp3 will have 10.30.0.33"]);
    }

    #[test]
    fn a_second_record_on_the_same_subnet_is_stale() {
        Lab::bind()
            .append("named/acme.test.zone", "cp1.prod A 10.30.0.99\n")
            .warns(RULE.id, &["also resolves to 10.30.0.99"]);
        Lab::bind().append("named/acme.test.zone", "cp1.prod A 10.31.0.31\n").is_quiet(RULE.id);
    }

    #[test]
    fn swapped_names_are_found() {
        let lab = Lab::dnsmasq().replace("dnsmasq.conf", "master0,10.10.0.10", "master1,10.10.0.10");
        lab.replace("dnsmasq.conf", "master1,10.10.0.11", "master0,10.10.0.11")
            .errs(RULE.id, &["master1.lab.example.test is 10.10.0.11"]);
    }

    #[test]
    fn a_static_address_is_held_to_its_record() {
        booted_with("10.30.0.61::10.30.0.1:255.255.255.0", "nameserver=10.30.0.53").errs(RULE.id, &["10.30.0.61"]);
        booted_with("10.30.0.31::10.30.0.1:255.255.255.0", "nameserver=10.30.0.53").is_clean();
    }

    #[test]
    fn a_label_is_free_text() {
        Lab::bind()
            .replace("dhcp/dhcpd.conf", "host cp1", "host cp9")
            .replace("dhcp/dhcpd.conf", "host cp2", "host cp1")
            .is_clean();
    }
}
