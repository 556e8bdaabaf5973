//! Two interfaces of one host in the same subnet.

use ipnetwork::IpNetwork;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::machine::{Interface, InterfaceKind, Machine, Witness};

pub const RULE: Rule = Rule {
    id: "host/overlapping-subnets",
    severity: Severity::Error,
    summary: "Two interfaces of a host for the agent installer are in one subnet.",
    explanation: "The image builds, and the install then waits at `Address networks are overlapping`. Bond the two \
                  interfaces, or leave one without an address. Several addresses on one interface are fine. It is a \
                  warning where the cluster's IP families are not known.",
    follows_from: &["address/duplicate"],
    check: Check::Site(check),
};

/// No host has more, and each is compared with every other.
const MOST_ADDRESSES: usize = 64;

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if !install.site.agent_configs.is_empty() || !install.site.fleet_clusters.is_empty() {
        let hosts = install.nodes.iter().filter_map(|node| node.machine(Witness::Installer));
        findings.extend(hosts.filter_map(|host| overlap(install, host)).map(Finding::merging));
    }
    Ok(())
}

/// The installer is sure to look only at cards, bonds and VLANs.
fn is_inspected(interface: &Interface) -> bool {
    match interface.kind {
        InterfaceKind::Ethernet | InterfaceKind::Vlan { .. } => true,
        InterfaceKind::Aggregate { .. } => interface.name.as_ref().is_some_and(|name| name.starts_with("bond")),
        InterfaceKind::Other => false,
    }
}

fn overlap(install: &Install<'_>, host: &Machine) -> Option<Finding> {
    let services = install.cluster.map_or(&[][..], |cluster| &cluster.service_networks);
    let is_of_cluster =
        |own: IpNetwork| services.is_empty() || services.iter().any(|network| network.value.is_ipv4() == own.is_ipv4());
    let held: Vec<_> = (host.interfaces().iter().filter(|interface| is_inspected(interface)))
        .flat_map(|interface| {
            interface.addresses.iter().filter_map(|own| interface.name.as_ref().zip(own.into_known()))
        })
        .filter(|(_, own)| is_of_cluster(own.value))
        .take(MOST_ADDRESSES)
        .collect();
    let mut pairs =
        held.iter().enumerate().flat_map(|(at, later)| held[..at].iter().map(move |earlier| (earlier, later)));
    let ((first, earlier), (second, later)) = pairs.find(|((first, a), (second, b))| {
        first != second && (a.value.contains(b.value.network()) || b.value.contains(a.value.network()))
    })?;
    let message = format!("the subnets of {first} and {second} overlap");
    Some(
        Finding::new(
            Severity::error_if(!services.is_empty()),
            message,
            later.span,
            format!("{second} has {}", later.value),
        )
        .label(earlier.span, format!("{first} has {}", earlier.value))
        .help(
            "The install would wait at `Address networks are overlapping`. Bond the two, or take the address off one.",
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::links::fixtures::*;

    fn with_card(family: &str, address: &str) -> crate::testing::Lab {
        let card = format!(
            "    - {{name: eno3, {family}: {{enabled: true, address: [{{ip: '{address}', prefix-length: 24}}]}}}}"
        );
        jumbo().replace(HOSTS, "    routes: &routes", &format!("{card}\n    routes: &routes"))
    }

    #[test]
    fn a_second_card_needs_a_subnet_of_its_own() {
        with_card("ipv4", "10.70.0.77").errs(RULE.id, &["bond0.70 and eno3", "10.70.0.77/24"]);
        with_card("ipv4", "10.70.0.77").finds_only(&[RULE.id]);
        with_card("ipv4", "10.71.0.77").is_clean();
        with_card("ipv6", "fd00::77").is_quiet(RULE.id);
    }

    #[test]
    fn one_interface_may_have_two_addresses() {
        jumbo().replace(HOSTS, "address: [", "address: [{ip: 10.70.0.77, prefix-length: 24}, ").is_quiet(RULE.id);
    }
}
