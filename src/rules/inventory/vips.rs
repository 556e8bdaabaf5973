//! Whether the cluster may have VIPs, or must.

use std::net::IpAddr;

use super::fleet::fleet;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::fleet::{Form, Front};
use crate::site::machine::Machine;
use crate::source::Spanned;
use crate::source::{Span, placeholder};

pub const RULE: Rule = Rule {
    id: "inventory/vips",
    severity: Severity::Error,
    summary: "A cluster has VIPs that it cannot hold, or lacks those that it needs.",
    explanation: "A single node, platform `None` and `userManagedNetworking: true` all leave the network to the user, and \
        the hub then refuses VIPs. Any other cluster waits until it has both an API and an ingress VIP, in a \
        subnet of its hosts.",
    follows_from: &["inventory/control-plane-size"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(fleet) = fleet(install).filter(|fleet| fleet.form != Form::Hosted) else { return Ok(()) };
    let front = fleet.front.ok_or("the number of nodes, or how the resources expand, is not known")?;
    // What a template could not work out may be empty.
    let is_given = |span: &Span| placeholder::hole(install.sources.text(*span).trim_matches(['"', '\''])).is_none();
    let given: Vec<Span> = fleet.vips.iter().copied().filter(is_given).collect();
    let refused = |message: &str, cause: &str, advice: &str| {
        let finding = Finding::error(message, *given.first()?, "VIPs cannot be set with user-managed networking");
        let others = given.iter().map(|&span| (span, "nor can this"));
        Some(
            finding
                .labels(others)
                .label(front.span, cause)
                .help(format!("The hub refuses the AgentClusterInstall. {advice}")),
        )
    };
    findings.extend(match front.value {
        Front::SingleNode => refused("a single-node cluster has VIPs", "there is one control plane node", "Remove them, and let DNS lead to the node."),
        Front::OwnBalancer => refused("a cluster with its own load balancer has VIPs", "this leaves the network to the user", "Remove the VIPs, or this setting."),
        Front::SingleNodeWithVips => Some(
            Finding::error("a single-node cluster has `userManagedNetworking: false`", front.span, "one node cannot hold VIPs")
                .help("The hub refuses the AgentClusterInstall. Write `true`, or remove the setting."),
        ),
        Front::Vips => install.cluster.filter(|_| fleet.vips.len() < 2).map(|cluster| {
            let missing = match (cluster.api_vips.is_empty(), cluster.ingress_vips.is_empty()) {
                (true, true) => "`apiVIPs` and `ingressVIPs`",
                (true, false) => "`apiVIPs`",
                (false, _) => "`ingressVIPs`",
            };
            Finding::error(format!("{} has several nodes and lacks {missing}", install.name), front.span, "these nodes need VIPs")
                .help("The install waits for ever with `virtual IPs are undefined`. Add them, or write `platformType: None` and bring a load balancer.")
        }),
    });
    findings.extend(outside_every_subnet(install).filter(|_| matches!(front.value, Front::Vips)));
    Ok(())
}

/// Without a machine network, the hub takes the subnet of the hosts in which the VIPs lie.
fn outside_every_subnet(install: &Install<'_>) -> Option<Finding> {
    let cluster =
        install.cluster.filter(|cluster| cluster.machine_networks.iter().all(|network| network.is_default))?;
    let machines = || install.nodes.iter().flat_map(|node| &node.machines);
    let is_known = |machine: &&Machine| {
        let mut addresses = machine.interfaces().iter().flat_map(|interface| &interface.addresses);
        machine.networking.as_ref().is_some_and(|own| own.complete)
            && machine.dhcp().is_none()
            && addresses.all(|own| own.value.is_some())
    };
    let subnets: Vec<_> = machines().flat_map(|machine| machine.addresses()).collect();
    let is_outside = |vip: &Spanned<IpAddr>| !subnets.iter().any(|subnet| subnet.value.contains(vip.value));
    let vip = cluster.vips().find(is_outside).filter(|_| machines().all(is_known))?;
    let own = subnets.iter().find(|subnet| subnet.value.is_ipv4() == vip.value.is_ipv4())?;
    Some(
        Finding::error(format!("the VIP {} lies in no host's subnet", vip.value), vip.span, "no node could hold this")
            .label(own.span, format!("a host is {}", own.value))
            .help("The hub finds no machine network for the VIPs, and the install does not start. Move the VIP into the hosts' subnet."),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const TOWER: &str = "clusters/tower.yaml";
    const DOCK: &str = "clusters/dock.yaml";
    const CLUSTER: &str = "clusters/yard/cluster.yaml";

    #[test]
    fn without_a_machine_network_a_vip_lies_in_a_hosts_subnet() {
        let lab = crate::testing::Lab::example("fleet").drop_lines("clusters/dock.yaml", "machineNetwork");
        lab.is_quiet(RULE.id);
        lab.replace("clusters/dock.yaml", "[10.50.0.16]", "[10.5.0.16]").errs(RULE.id, &["10.5.0.16 lies in no host"]);
    }

    #[test]
    fn one_node_holds_no_vips() {
        let lab = Lab::example("fleet").replace(
            TOWER,
            "  nodes:",
            "  apiVIPs: [10.51.0.5]\n  ingressVIPs: [10.51.0.6]\n  nodes:",
        );
        lab.finds_only(&[RULE.id]);
        lab.errs(RULE.id, &["single-node"]);
    }

    #[test]
    fn user_managed_networking_decides() {
        let managed = |value: &str| {
            Lab::example("fleet").replace(
                CLUSTER,
                "  networking:\n",
                &format!("  networking:\n    userManagedNetworking: {value}\n"),
            )
        };
        managed("true").errs(RULE.id, &["own load balancer"]);
        managed("false").is_clean();
        managed("false")
            .replace(CLUSTER, "controlPlaneAgents: 3", "controlPlaneAgents: 1")
            .errs(RULE.id, &["`userManagedNetworking: false`"]);
    }

    #[test]
    fn several_nodes_need_both_unless_the_templates_are_unknown() {
        let lab = Lab::example("fleet").drop_lines(DOCK, "ingressVIPs");
        lab.errs(RULE.id, &["lacks `ingressVIPs`"]);
        lab.clone().drop_lines(DOCK, "apiVIPs").errs(RULE.id, &["lacks `apiVIPs` and `ingressVIPs`"]);
        lab.clone().replace(DOCK, "ai-cluster-templates-v1", "ours").skips(RULE.id, "expand");
        lab.drop_lines(DOCK, "apiVIPs").replace(DOCK, "  nodes:", "  platformType: None\n  nodes:").is_quiet(RULE.id);
    }
}
