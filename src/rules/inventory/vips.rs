//! Whether the cluster may have VIPs, or must.

use super::fleet::fleet;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::fleet::{Form, Front};

pub const RULE: Rule = Rule {
    id: "inventory/vips",
    severity: Severity::Error,
    summary: "A cluster has VIPs that it cannot hold, or lacks those that it needs.",
    explanation: "A single node, platform `None` and `userManagedNetworking: true` all leave the network to the user, and \
        the hub then refuses VIPs. Any other cluster waits until it has both an API and an ingress VIP.",
    follows_from: &["inventory/control-plane-size"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(fleet) = fleet(install).filter(|fleet| fleet.form != Form::Hosted) else { return Ok(()) };
    let front = fleet.front.ok_or("the number of nodes, or how the resources expand, is not known")?;
    let refused = |message: &str, cause: &str, advice: &str| {
        let finding = Finding::error(message, *fleet.vips.first()?, "VIPs cannot be set with user-managed networking");
        let others = fleet.vips.iter().map(|&span| (span, "nor can this"));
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
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const TOWER: &str = "clusters/tower.yaml";
    const DOCK: &str = "clusters/dock.yaml";
    const CLUSTER: &str = "clusters/yard/cluster.yaml";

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
