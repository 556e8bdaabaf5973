use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::config::network_overlap::overlaps;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Method;

pub const RULE: Rule = Rule {
    id: "network/overlap",
    severity: Severity::Error,
    summary: "The pod and service networks of an OpenShift 3 cluster overlap.",
    explanation: "An address would be both a pod and a service, and the SDN does not start. For OpenShift 4 the installer \
        itself refuses this, and `config/network-overlap` reports it.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(cluster) = install.cluster.filter(|_| install.method == Method::OpenshiftAnsible) else { return Ok(()) };
    for (edit, other) in overlaps(cluster) {
        let finding = Finding::error(format!("{edit} overlaps {other}"), edit.span, edit.caption());
        findings.push(
            finding
                .label(other.span, other.caption())
                .help("The SDN would not start. Move one of them to a free range."),
        );
    }
    Ok(())
}
