use super::validator::{Validator, refusal};
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::policy::releases::Holds;
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;
use crate::source::spelling::{count, or_list};

pub const RULE: Rule = Rule {
    id: "config/agent-install",
    severity: Severity::Error,
    summary: "install-config asks for something that the agent-based installer does not do.",
    explanation: "The agent-based installer supports only some platforms, and only some numbers of control plane \
        replicas. A single node needs platform none or external, OVN-Kubernetes and `replicas: 0` for compute. \
        Settings that the agent-based installer ignores are notes.",
    follows_from: &["config/two-node", "config/network-type"],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

const LONGEST_HOST_PREFIX: u8 = 25;

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    if config.platform().is_some() && validator.is_agent() {
        replicas(validator);
        pod_networks(validator);
    }
}

fn replicas(validator: &mut Validator<'_>) {
    let cluster = validator.cluster;
    let Some(nodes) = cluster.control_plane.filter(|nodes| nodes.value > 0) else { return };
    let in_question = || INSTALLER.agent.control_plane.iter().filter(|sizes| validator.during(sizes.releases).ever());
    if let Some(sizes) = in_question().find(|sizes| !sizes.replicas.contains(&nodes.value)) {
        let is_ever_allowed = in_question().any(|sizes| sizes.replicas.contains(&nodes.value));
        let message = format!("the agent-based installer cannot make {} control plane replicas", nodes.value);
        let finding = refusal(
            message,
            nodes.span,
            "set here",
            format!("On {} use {}.", sizes.releases, or_list(&sizes.replicas)),
        );
        validator.report_if(if is_ever_allowed { Holds::Sometimes } else { Holds::Always }, finding);
    }
    if let Some(workers) = cluster.workers.filter(|workers| nodes.value == 1 && workers.value > 0) {
        let message = format!("a single-node agent install has {}", count(workers.value as usize, "worker"));
        let remedy = "Give the `worker` pool `replicas: 0`; if that is left out, it has 3.";
        let finding = refusal(message, workers.span, "not for a single node", remedy);
        validator.report(finding.label(nodes.span, "one control plane replica"));
    }
}

fn pod_networks(validator: &mut Validator<'_>) {
    let cluster = validator.cluster;
    let nodes: u64 = [cluster.control_plane, cluster.workers].iter().flatten().map(|pool| u64::from(pool.value)).sum();
    for pods in &cluster.pod_networks {
        let Some((prefix, capacity)) = pods.host_prefix.zip(pods.capacity()) else { continue };
        let (message, remedy) = if pods.network.value.is_ipv4() && prefix.value > LONGEST_HOST_PREFIX {
            (format!("`hostPrefix: {}` leaves a node fewer than 128 pod addresses", prefix.value), "Use 25 or less.")
        } else if capacity < nodes {
            (format!("{} has subnets for {capacity} of {nodes} nodes", pods.network.value), "Use a larger network.")
        } else {
            continue;
        };
        validator.report_in(
            INSTALLER.releases.agent_host_prefix,
            refusal(message, prefix.span, "this sets each node's share", remedy),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, for_agent};

    #[test]
    fn each_fault_is_reported() {
        for_agent("upi-bind", "4.17", "replicas: 3", "replicas: 4").errs(RULE.id, &["1 or 3"]);
        for_agent("single-node", "4.18", "replicas: 0", "replicas: 1").errs(RULE.id, &["1 worker"]);
        for_agent("cloud-aws", "4.18", "", "").errs(RULE.id, &["aws"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        for_agent("upi-bind", "4.18", "replicas: 3", "replicas: 4").is_quiet(RULE.id);
    }

    #[test]
    fn each_mistake_is_told_from_its_correction() {
        assert_pairs(
            RULE.id,
            "none 4.21 agent",
            Severity::Error,
            &[
                [
                    r#"networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":26}"#,
                    r#"networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":25}"#,
                    "fewer than 128",
                ],
                [
                    r#"networking.clusterNetwork.0={"cidr":"10.128.0.0/22","hostPrefix":23}"#,
                    r#"networking.clusterNetwork.0={"cidr":"10.128.0.0/21","hostPrefix":23}"#,
                    "subnets for 2 of 3 nodes",
                ],
            ],
        );
    }
}
