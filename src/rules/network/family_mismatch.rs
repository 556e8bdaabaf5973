use crate::finding::{Finding, Severity};
use crate::infer::Node;
use crate::rules::config::validator::Validator;
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Rule};
use crate::site::cluster::{Cluster, Method, Purpose, Subnet};
use crate::site::machine::Witness;
use crate::source::Span;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "network/family-mismatch",
    severity: Severity::Error,
    summary: "The machine, pod and service networks, or the hosts, are of different IP families.",
    explanation: "In a single-stack cluster the installer looks only at the service network. The network operator then \
        refuses a pod network of the other family, and bootstrap finds no address in a machine network that lacks \
        the family. In dual stack, lists that begin with different families are a warning. Every host then \
        needs an address of each family; that is an error where the agent installer checks it, with VIPs or on a \
        single node.",
    follows_from: &["config/ip-stack"],
    check: Check::Site(|install, findings| Validator::any_cluster(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, cluster: &Cluster) {
    let Some(services) = cluster.subnets_for(Purpose::Services).next() else { return };
    let differs = |subnet: &Subnet| subnet.network.is_ipv4() != services.network.is_ipv4();
    for purpose in [Purpose::Machines, Purpose::Pods] {
        let mut own = cluster.subnets_for(purpose);
        let stray = match purpose {
            _ if cluster.is_dual_stack() => own.next().filter(differs),
            Purpose::Machines => own.clone().next().filter(|_| own.all(|subnet| differs(&subnet))),
            _ => own.find(differs),
        };
        let Some(stray) = stray else { continue };
        let (is_proven, help) = match cluster.is_dual_stack() {
            true => (
                false,
                "Nodes, pods and services would disagree on the primary family. Put the same one first in every list.",
            ),
            false => (
                purpose == Purpose::Pods || !stray.is_default,
                "The file loads, and the cluster's network never comes up. Use one family throughout, or both in every list.",
            ),
        };
        let message = format!("{stray} is not of the IP family of {services}");
        let finding = Finding::new(Severity::error_if(is_proven), message, stray.span, stray.caption());
        validator.report(finding.label(services.span, services.caption()).help(help));
    }
    if cluster.is_dual_stack() {
        [true, false].into_iter().for_each(|is_ipv4| check_hosts(validator, cluster, is_ipv4));
    }
}

fn check_hosts(validator: &mut Validator<'_>, cluster: &Cluster, is_ipv4: bool) {
    let Some(network) = cluster.stated_machine_networks().find(|network| network.value.is_ipv4() == is_ipv4) else {
        return;
    };
    let install = validator.install;
    let lacking: Vec<_> = install.nodes.iter().filter_map(|node| Some((node, lacks(node, is_ipv4)?))).collect();
    let Some(&(_, span)) = lacking.first() else { return };
    let family = if is_ipv4 { "IPv4" } else { "IPv6" };
    let names = and_list(lacking.iter().map(|(node, _)| node));
    let message =
        format!("the cluster is dual-stack, and {names} {} no {family} address", agreeing(&lacking, "has", "have"));
    let severity = Severity::error_if(matches!(install.method, Method::AgentVip | Method::SingleNode));
    validator.report(
        Finding::new(severity, message, span, "this is the host's only family")
            .label(network.span, format!("the {family} machine network"))
            .labels(lacking.iter().map(|&(_, span)| (span, "and here")))
            .help(format!("The cluster's network needs both on every node. Give each host an address in {}, or take {family} out of the cluster's networks.", network.value)),
    );
}

/// The first address of a host whose addresses are all static, known and of the other family.
fn lacks(node: &Node<'_>, is_ipv4: bool) -> Option<Span> {
    let networking = node.machine(Witness::Installer)?.networking.as_ref().filter(|networking| networking.complete)?;
    let mut addresses = networking.interfaces.iter().flat_map(|interface| &interface.addresses);
    let first = addresses.clone().next()?;
    addresses.all(|address| address.value.is_some_and(|own| own.is_ipv4() != is_ipv4)).then_some(first.span)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited};
    use crate::testing::Lab;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "172.30.0.0/16", "fd00:200::/112").errs(RULE.id, &["IP family"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("ipv6-only", "4.18", "", "").is_quiet(RULE.id);
    }

    #[test]
    fn a_static_host_of_a_dual_stack_cluster_needs_both_families() {
        let lab = Lab::example("agent-vip")
            .release("4.18")
            .replace("install-config.yaml", "10.44.0.0/24\n", "10.44.0.0/24\n  - cidr: fd00:44::/64\n")
            .replace("install-config.yaml", "23\n", "23\n  - {cidr: 'fd01::/48', hostPrefix: 64}\n")
            .replace("install-config.yaml", "172.30.0.0/16\n", "172.30.0.0/16\n  - fd02::/112\n");
        lab.errs(RULE.id, &["cp1, cp2 and cp3 have no IPv6", "fd00:44::/64"]);
        let with = |block: &str| {
            lab.clone().replace_all(
                "agent-config.yaml",
                "ipv4:",
                &format!("ipv6: {{enabled: true, {block}}}\n      ipv4:"),
            )
        };
        with("autoconf: true, dhcp: true").is_quiet(RULE.id);
        with("address: [{ip: 'fd00:44::11', prefix-length: 64}]").is_quiet(RULE.id);
    }

    #[test]
    fn dual_stack_lists_begin_with_one_family() {
        assert_pairs(
            RULE.id,
            "none 4.21",
            Severity::Warning,
            &[[
                r#"networking.machineNetwork.1.cidr=fd00:1::/64 networking.serviceNetwork=["172.30.0.0/16","fd02::/112"] networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":23} networking.clusterNetwork.1={"cidr":"fd01::/48","hostPrefix":64} networking.serviceNetwork=["fd02::/112","172.30.0.0/16"]"#,
                r#"networking.machineNetwork.1.cidr=fd00:1::/64 networking.serviceNetwork=["172.30.0.0/16","fd02::/112"] networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":23} networking.clusterNetwork.1={"cidr":"fd01::/48","hostPrefix":64}"#,
                "disagree on the primary family",
            ]],
        );
    }
}
