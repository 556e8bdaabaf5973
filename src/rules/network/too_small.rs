use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::{Cluster, Purpose, Role};
use crate::source::spelling::count;

pub const RULE: Rule = Rule {
    id: "network/too-small",
    severity: Severity::Error,
    summary: "A network has too few addresses for the cluster.",
    explanation: "Each node takes one `hostPrefix` subnet of the pod network, and a node without one never becomes \
        Ready. The agent-based installer has stricter demands, which it checks only after the hosts have booted. It \
        needs 128 addresses for each node and for services, room for four nodes, a machine network of at least a /28, \
        and no VIP on the broadcast address.",
    follows_from: &["config/agent-install", "config/invalid-subnet"],
    check: Check::Site(check),
};

/// In IPv4, the prefix that holds 128 addresses.
const AGENT_PREFIX: u8 = 25;
const AGENT_NODES: u64 = 4;
/// A node's subnet loses its network, gateway, management and broadcast addresses.
const NO_ROOM_FOR_PODS: u8 = 30;

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(cluster) = install.cluster else { return Ok(()) };
    let is_agent = !install.site.agent_configs.is_empty();
    let declared: u64 = [cluster.control_plane, cluster.arbiters, cluster.workers]
        .iter()
        .flatten()
        .map(|pool| u64::from(pool.value))
        .sum();
    let nodes = declared
        .max(install.nodes.iter().filter(|node| !node.is(Role::Bootstrap) && node.role() != Role::Etcd).count() as u64);
    let needed = if is_agent && nodes > 1 { nodes.max(AGENT_NODES) } else { nodes };
    // Another vendor's plugin may share out addresses in its own way.
    let is_built_in = cluster.network_type.as_ref().is_none_or(|kind| {
        matches!(kind.value.as_str(), "OVNKubernetes" | "OpenShiftSDN") || kind.value.starts_with("redhat/")
    });
    for is_ipv4 in [true, false].into_iter().filter(|_| is_built_in) {
        let family = || cluster.pod_networks.iter().filter(move |pods| pods.network.value.is_ipv4() == is_ipv4);
        let capacity = family().try_fold(0u64, |sum, pods| Some(sum.saturating_add(pods.capacity()?)));
        let Some((first, capacity)) = family().next().zip(capacity) else { continue };
        let Some(prefix) = first.host_prefix else { continue };
        if capacity < needed {
            let message = format!(
                "the pod network {} has subnets for {}, and {needed} are needed",
                first.network.value,
                count(capacity as usize, "node")
            );
            let finding = Finding::error(message, first.network.span, "the pod network")
                .label(prefix.span, format!("each node takes a /{}", prefix.value));
            findings.push(finding.help(
                "A node without a subnet stays NotReady. Use a larger network, or a longer prefix for each node.",
            ));
        } else if is_ipv4 && (prefix.value >= NO_ROOM_FOR_PODS || (is_agent && prefix.value > AGENT_PREFIX)) {
            let finding = Finding::error(
                format!("a /{} leaves a node too few pod addresses", prefix.value),
                prefix.span,
                "each node's share",
            );
            findings.push(finding.help("The cluster's own pods would not all start. The usual share is a /23."));
        }
    }
    if is_agent {
        for_agent(cluster, nodes, findings);
    }
    Ok(())
}

fn for_agent(cluster: &Cluster, nodes: u64, findings: &mut Vec<Finding>) {
    const STALLS: &str = "The image builds, and the install then stalls in validation.";
    let has_own_balancer = cluster.api_vips.is_empty() || cluster.user_managed_balancer.is_some();
    for subnet in cluster.subnets().filter(|subnet| subnet.network.is_ipv4()) {
        let longest = match subnet.purpose {
            Purpose::Machines if nodes == 1 => 31,
            Purpose::Machines if has_own_balancer => 30,
            Purpose::Machines => 28,
            Purpose::Services => AGENT_PREFIX,
            Purpose::Pods => continue,
        };
        if subnet.network.prefix() > longest {
            let finding =
                Finding::error(format!("{subnet} is too small for an agent install"), subnet.span, subnet.caption());
            findings.push(finding.help(format!("{STALLS} Use at least a /{longest}.")));
        } else if let Some(vip) = cluster.vips().find(|vip| vip.value == subnet.network.broadcast()) {
            let finding = Finding::error(
                format!("the VIP {} is the broadcast address of {subnet}", vip.value),
                vip.span,
                "the VIP",
            );
            findings
                .push(finding.label(subnet.span, subnet.caption()).help(format!("{STALLS} Choose a free address.")));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited, for_agent};

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "10.128.0.0/14", "10.128.0.0/22").errs(RULE.id, &["2 nodes"]);
        for_agent("upi-bind", "4.18", "172.30.0.0/16", "172.30.0.0/26").errs(RULE.id, &["/25"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "10.128.0.0/14", "10.128.0.0/21").is_quiet(RULE.id);
        edited("upi-bind", "4.18", "172.30.0.0/16", "172.30.0.0/26").is_quiet(RULE.id);
    }

    #[test]
    fn each_mistake_is_told_from_its_correction() {
        assert_pairs(
            RULE.id,
            "none 4.18",
            Severity::Error,
            &[[
                r#"networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":30}"#,
                r#"networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":23}"#,
                "too few pod addresses",
            ]],
        );
        assert_pairs(
            RULE.id,
            "baremetal 4.18 agent",
            Severity::Error,
            &[["~.apiVIP=10.30.0.255", "~.apiVIP=10.30.0.254", "broadcast address"]],
        );
    }
}
