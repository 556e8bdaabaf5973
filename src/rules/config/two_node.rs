use super::judge::{Judge, listing};
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::policy::releases::Holds;
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;

pub const RULE: Rule = Rule {
    id: "config/two-node",
    severity: Severity::Error,
    summary: "A two-node control plane lacks its arbiter or fencing, or has them wrong.",
    explanation: "From 4.19 two control plane replicas need either an arbiter with at least one replica, or fencing \
        credentials for exactly two nodes. Both exist only on some platforms.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let (replicas, arbiter) = (config.at("controlPlane.replicas"), config.at("arbiter"));
    let credentials = config.at("controlPlane.fencing.credentials");
    let (platforms, releases) = (&INSTALLER.platforms, &INSTALLER.releases);
    let nodes = judge.cluster.control_plane.map(|replicas| replicas.value);

    if nodes == Some(2) && arbiter.is_missing() && credentials.is_whole() && credentials.items().len() != 2 {
        let message = "2 control plane replicas need an arbiter, or fencing credentials for both";
        judge.refuse_if(
            judge.during(releases.two_control_plane_nodes),
            replicas,
            message,
            "Add one of them, or use 3.",
        );
    }
    if arbiter.is_set() {
        if judge.lacks(&platforms.arbiter).ever() {
            let remedy = format!("It is for {}.", listing(&platforms.arbiter));
            judge.refuse_if(judge.lacks(&platforms.arbiter), arbiter, "this platform has no arbiter nodes", remedy);
        }
        if arbiter.at("replicas").integer_or(0) == Some(0) {
            judge.refuse(arbiter.at("replicas"), "the arbiter has 0 replicas", "Write `replicas: 1`.");
        }
        if nodes == Some(1) {
            judge.refuse(arbiter, "an arbiter needs at least 2 control plane replicas", "Remove it, or add a node.");
        }
    }
    for fencing in config.at("compute").items().chain([arbiter]).map(|pool| pool.at("fencing")) {
        if fencing.is_set() {
            judge.refuse(fencing, "only the control plane can have `fencing`", "Remove it.");
        }
    }
    if !credentials.is_set() {
        return;
    }
    let remedy = format!("It is for {}.", listing(&platforms.fencing));
    judge.refuse_if(judge.lacks(&platforms.fencing), credentials, "this platform has no fencing", remedy);
    if nodes.is_some_and(|nodes| nodes != 2) && arbiter.is_missing() {
        judge.refuse(credentials, "fencing is only for 2 control plane replicas", "Remove the credentials.");
    }
    for key in ["address", "hostName"] {
        judge.require_unique(Holds::Always, key, credentials.items().map(|node| node.at(key)));
    }
    for node in credentials.items() {
        if node.at("address").text().is_some_and(|address| !address.contains("redfish")) {
            let holds = judge.during(releases.fencing_by_redfish);
            judge.refuse_if(
                holds,
                node.at("address"),
                "fencing works only through Redfish",
                "Give the BMC's Redfish URL.",
            );
        }
        if node.at("macAddress").is_missing() {
            judge.require_if(judge.during(releases.fencing_names_node), node, "a fencing credential", &["hostName"]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.19", "replicas: 3", "replicas: 2").errs(RULE.id, &["arbiter"]);
        edited("upi-bind", "4.21", "replicas: 3", "replicas: 2\narbiter: {replicas: 1}").errs(RULE.id, &["platform"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "replicas: 3", "replicas: 2").is_quiet(RULE.id);
        edited("upi-bind", "4.22", "replicas: 3", "replicas: 2\narbiter: {replicas: 1}").is_quiet(RULE.id);
    }
}
