use super::judge::{Judge, listing, refusal};
use crate::finding::{Finding, Severity};
use crate::policy::installer::INSTALLER;
use crate::policy::releases::Holds;
use crate::rules::{Check, Rule};
use crate::site::install_config::{Field, InstallConfig};
use crate::source::Span;
use crate::source::spelling::{count, or_list};

pub const RULE: Rule = Rule {
    id: "config/agent-install",
    severity: Severity::Error,
    summary: "install-config asks for something that the agent-based installer does not do.",
    explanation: "With an agent-config beside it, the platform and the number of control plane replicas are limited. A \
        single node needs platform none or external, OVN-Kubernetes and `replicas: 0` for compute. Settings that \
        the agent-based installer passes over are notes.",
    follows_from: &["config/two-node", "config/network-type"],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

const LONGEST_HOST_PREFIX: u8 = 25;

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let Some(platform) = config.platform().filter(|_| judge.is_agent()) else { return };
    let allowed = &INSTALLER.platforms.agent;
    if judge.lacks(allowed).ever() {
        let message = format!("the agent-based installer does not support platform {}", platform.name);
        judge.refuse_if(judge.lacks(allowed), platform, message, format!("It supports {}.", listing(allowed)));
    }
    let architecture = config.at("controlPlane.architecture");
    if let Some(name @ ("ppc64le" | "s390x")) = architecture.text().filter(|_| platform.name != "none") {
        let holds = judge.during(INSTALLER.releases.agent_architectures);
        judge.refuse_if(
            holds,
            platform,
            format!("an agent install on {name} needs platform none"),
            "Write `none: {}`.",
        );
    }
    let manager = platform.at("cloudControllerManager");
    if platform.at("platformName").is("oci") && manager.text_or("").is_some_and(|manager| manager != "External") {
        judge.refuse(
            manager,
            "platform oci needs its own cloud controller manager",
            "Set `cloudControllerManager: External`.",
        );
    }
    replicas(judge, config, platform);
    pod_networks(judge);
    for field in INSTALLER.agent.ignored.iter().map(|path| config.at(path)).filter(|field| field.is_set()) {
        let message = format!("the agent-based installer ignores `{}`", field.name);
        judge.report(Finding::note(message, field.key, "this has no effect").help("Remove it."));
    }
}

fn replicas(judge: &mut Judge<'_>, config: &InstallConfig, platform: Field<'_>) {
    let cluster = judge.cluster;
    let Some(nodes) = cluster.control_plane.filter(|nodes| nodes.value > 0) else { return };
    let in_question = || INSTALLER.agent.control_plane.iter().filter(|sizes| judge.during(sizes.releases).ever());
    if let Some(sizes) = in_question().find(|sizes| !sizes.replicas.contains(&nodes.value)) {
        let is_ever_allowed = in_question().any(|sizes| sizes.replicas.contains(&nodes.value));
        let message = format!("the agent-based installer cannot make {} control plane replicas", nodes.value);
        let finding = refusal(
            message,
            nodes.span,
            "set here",
            format!("On {} use {}.", sizes.releases, or_list(&sizes.replicas)),
        );
        judge.report_if(if is_ever_allowed { Holds::Sometimes } else { Holds::Always }, finding);
    }
    if nodes.value != 1 {
        return;
    }
    let mut refuse = |message: String, span: Span, remedy: &str| {
        judge.report(
            refusal(message, span, "not for a single node", remedy).label(nodes.span, "one control plane replica"),
        );
    };
    if let Some(workers) = cluster.workers.filter(|workers| workers.value > 0) {
        let remedy = "Give the `worker` pool `replicas: 0`; left out, it has 3.";
        refuse(
            format!("a single-node agent install has {}", count(workers.value as usize, "worker")),
            workers.span,
            remedy,
        );
    }
    if !matches!(platform.name, "none" | "external") {
        refuse(
            format!("a single-node agent install cannot use platform {}", platform.name),
            platform.key,
            "Write `none: {}`.",
        );
    }
    if let Some(kind) =
        config.at("networking.networkType").spanned().filter(|kind| !kind.value.eq_ignore_ascii_case("OVNKubernetes"))
    {
        refuse(format!("a single-node agent install cannot use {}", kind.value), kind.span, "Use OVNKubernetes.");
    }
}

fn pod_networks(judge: &mut Judge<'_>) {
    let cluster = judge.cluster;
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
        judge.report_in(
            INSTALLER.releases.agent_host_prefix,
            refusal(message, prefix.span, "each node's share", remedy),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::for_agent;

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
}
