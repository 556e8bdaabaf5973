use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::config::network_overlap::overlaps;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Method;

pub const RULE: Rule = Rule {
    id: "network/overlap",
    severity: Severity::Error,
    summary: "The networks of an OpenShift 3 cluster or of a hosted cluster overlap.",
    explanation: "An address would be both a pod and a service, and the cluster does not start. Where openshift-install \
        is used, it refuses this itself, and `config/network-overlap` reports it.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let (cluster, symptom) = match (install.cluster, install.method) {
        (Some(cluster), Method::OpenshiftAnsible) => (cluster, "The SDN would not start."),
        (Some(cluster), Method::Hosted) => (cluster, "The hub marks the HostedCluster as invalid, and starts nothing."),
        _ => return Ok(()),
    };
    for (edit, other) in overlaps(cluster) {
        let finding = Finding::error(format!("{edit} overlaps {other}"), edit.span, edit.caption());
        findings.push(
            finding.label(other.span, other.caption()).help(format!("{symptom} Move one of them to a free range.")),
        );
    }
    Ok(())
}
