use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/removed-variable",
    severity: Severity::Error,
    summary: "A variable is set that this release no longer takes.",
    explanation: "From 3.10 the playbook stops if any host has a removed variable, whatever its value. The lists of \
        3.10 and 3.11 differ. Variables that are only deprecated, or silently ignored, are a warning. \
        `openshift_kubelet_name_override` is for upgrades, and is refused on a new install outside Azure.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

/// Refused variables in one finding.
const TOGETHER: usize = 4;

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let definitions = ansible.definitions();
    let removed = definitions.iter().filter_map(|set| {
        let listing = POLICY.removed.iter().filter_map(|list| {
            let replacement = list.variables.get(set.name.value)?;
            Some((ansible.severity_for(list.releases, list.severity)?, list, replacement))
        });
        let (severity, list, replacement) = listing.rev().max_by_key(|(severity, ..)| *severity)?;
        Some((set.name.value, (set.name.span, severity, list, replacement)))
    });
    let removed = grouped(removed);
    let alike = grouped(removed.iter().map(|(&name, places)| {
        let (_, severity, list, _) = places[0];
        ((severity, &list.symptom), (name, places))
    }));
    for (&(severity, symptom), variables) in &alike {
        // Each error is an edit that must be made, and so must be in sight; deprecations are one piece of news.
        for variables in variables.chunks(if severity == Severity::Error { TOGETHER } else { variables.len() }) {
            let names = spelling::and_list(variables.iter().map(|(name, _)| name));
            let (span, _, list, _) = variables[0].1[0];
            let state = if list.severity == Severity::Error { "not accepted" } else { "obsolete" };
            let message = format!("{names} {} {state} in {}", agreeing(variables, "is", "are"), list.releases);
            let firsts = variables.iter().map(|(_, places)| &places[0]);
            let labels: Vec<_> = firsts
                .chain(variables.iter().flat_map(|(_, places)| &places[1..]))
                .map(|&(span, .., new)| {
                    (span, if new.is_empty() { "remove this".to_owned() } else { format!("use {new}") })
                })
                .collect();
            findings.push(Finding::new(severity, message, span, labels[0].1.clone()).labels(labels).help(symptom));
        }
    }
    findings.extend(name_override(ansible));
    Ok(())
}

fn name_override(ansible: &AnsibleInstall<'_, '_>) -> Option<Finding> {
    let set = *ansible.settings("openshift_kubelet_name_override").first()?;
    let cloud = ansible.setting("openshift_cloudprovider_kind").map(|kind| kind.value);
    if ansible.install.is_running() || cloud.is_some_and(|kind| kind.is_unknown() || kind.as_str() == Some("azure")) {
        return None;
    }
    let severity = ansible.severity_for(POLICY.releases.node_groups, Severity::Error)?;
    Some(
        Finding::new(severity, "openshift_kubelet_name_override is not accepted on a new install", set.name.span, "remove this")
            .help("The playbook would stop with `Cannot be defined for new hosts`. Set the host's own name instead. For an upgrade, pass `--phase running`."),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::{lab, with};

    use crate::settings::Phase;

    #[test]
    fn each_release_has_its_own_list() {
        let lab = with("openshift_metrics_image_version=v3.10");
        lab.is_clean();
        lab.release("3.10").errs(RULE.id, &["openshift_metrics_image_version", "3.10"]);
        with("openshift_hosted_metrics_deploy=true").errs(RULE.id, &["use openshift_metrics_install_metrics"]);
        with("openshift_hosted_metrics_deploy=true").release("3.9").warns(RULE.id, &["obsolete"]);
    }

    #[test]
    fn a_fault_of_one_release_is_no_error_while_another_fits() {
        with("oreg_url_node=x").drop_lines("inventory", "openshift_release").warns(RULE.id, &["oreg_url_node"]);
    }

    #[test]
    fn the_name_override_is_for_upgrades() {
        let lab =
            lab().replace("inventory", "node-config-infra", "node-config-infra openshift_kubelet_name_override=a");
        lab.errs(RULE.id, &["new install"]);
        lab.phase(Phase::Running).is_clean();
    }

    #[test]
    fn several_are_one_finding_that_labels_each() {
        let lab = with("oreg_url_node=x\noreg_url_master=x\nopenshift_hosted_metrics_deploy=true");
        lab.finds_only(&[RULE.id]);
        assert_eq!(lab.errs(RULE.id, &["oreg_url_node", "oreg_url_master", "metrics_deploy"]).labels.len(), 3);
    }
}
