use super::subject::Subject;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Checked, Rule};
use crate::site::inventory::Scope;
use crate::site::openshift_ansible::PARENT;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/missing-variable",
    severity: Severity::Error,
    summary: "A variable that the playbook requires is not set.",
    explanation: "Every install needs `openshift_deployment_type`, and each cloud provider needs its own settings. \
        While a variable file is vaulted or unreadable, nothing is reported as missing.",
    follows_from: &[],
    check: Check::Site(|install, findings| Subject::judge(install, findings, check)),
};

fn check(subject: &Subject<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    subject.require_variables()?;
    findings.extend(deployment_type(subject));
    for required in &POLICY.required {
        let Some(cause) = subject
            .setting(&required.variable)
            .filter(|set| super::openshift_ansible::has_value(set.value, &required.value))
        else {
            continue;
        };
        let missing: Vec<_> = required.needs.iter().filter(|name| subject.setting(name).is_none()).collect();
        let Some(severity) = subject.severity_for(required.releases, Severity::Error).filter(|_| !missing.is_empty())
        else {
            continue;
        };
        let message = format!("{} {} not set", spelling::and_list(&missing), agreeing(&missing, "is", "are"));
        let label = format!("`{}` needs {}", required.value, agreeing(&missing, "it", "them"));
        let finding = Finding::new(severity, message, cause.value.span, label).help(&required.symptom);
        findings.push(missing.iter().fold(finding, |finding, name| subject.with_near_miss(finding, name)));
    }
    findings.extend(containerized_release(subject));
    Ok(())
}

fn deployment_type(subject: &Subject<'_, '_>) -> Option<Finding> {
    const NAME: &str = super::openshift_ansible::DEPLOYMENT_TYPES[0];
    let given: Vec<_> = subject
        .inventory
        .definitions()
        .filter(|set| super::openshift_ansible::DEPLOYMENT_TYPES.contains(&set.name.value))
        .collect();
    let finding = match given.first() {
        None => {
            // With no variable of the cluster in sight, they may all be kept where we do not see them.
            let has_others = subject
                .definitions()
                .iter()
                .any(|set| set.name.value.starts_with("openshift_") && *set.scope != Scope::Host);
            Finding::new(
                Severity::error_if(has_others),
                format!("{NAME} is not set"),
                subject.span(),
                "no variable of this group gives it",
            )
        }
        // A host that lacks it then is outside that group, which is another rule's finding.
        Some(_) if given.iter().any(|set| matches!(set.scope, Scope::Group(group) if group == PARENT)) => return None,
        Some(set) => {
            let lacking = subject.hosts().find(|host| {
                super::openshift_ansible::DEPLOYMENT_TYPES
                    .iter()
                    .all(|name| subject.inventory.variable(host, name).is_none())
            })?;
            Finding::error(
                format!("{NAME} is not set for {}", lacking.name.value),
                set.name.span,
                "this reaches only some hosts",
            )
            .label(lacking.name.span, "and not this one")
        }
    };
    let help = format!(
        "The playbook would stop with `{NAME} must be defined`. Set it to `origin` or `openshift-enterprise` under [OSEv3:vars]."
    );
    Some(subject.with_near_miss(finding.help(help), NAME))
}

fn containerized_release(subject: &Subject<'_, '_>) -> Option<Finding> {
    let set = subject.setting("containerized").filter(|set| set.value.as_bool() == Some(true))?;
    let is_named = ["openshift_release", "openshift_image_tag"].iter().any(|name| subject.setting(name).is_some());
    let is_origin = subject.deployment_type()?.value.as_str() == Some("origin");
    let severity = subject
        .severity_for(POLICY.releases.containerized_release, Severity::Error)
        .filter(|_| is_origin && !is_named)?;
    Some(
        Finding::new(
            severity,
            "neither openshift_release nor openshift_image_tag is set",
            set.name.span,
            "this needs one of them",
        )
        .help("The playbook would stop with `To install a containerized Origin release`."),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::{lab, legacy, with};

    #[test]
    fn the_deployment_type_is_required_under_either_name() {
        let misspelt = lab().replace("inventory", "deployment_type", "deploymnet_type");
        misspelt.errs(RULE.id, &["openshift_deploymnet_type"]);
        misspelt.finds_only(&[RULE.id]);
        lab().replace("inventory", "openshift_deployment_type", "deployment_type").is_clean();
    }

    #[test]
    fn a_vaulted_file_may_hold_what_is_missing() {
        let lab = with("openshift_cloudprovider_kind=aws");
        lab.errs(RULE.id, &["openshift_clusterid"]);
        lab.write("group_vars/all.yml", "$ANSIBLE_VAULT;1.1;AES256\n3635\n").is_clean();
    }

    #[test]
    fn containers_need_a_release_on_3_9() {
        let lab = legacy().replace("inventory", "openshift_release=\"3.9\"", "containerized=true");
        lab.release("3.9").errs(RULE.id, &["openshift_image_tag"]);
    }

    #[test]
    fn every_host_needs_the_deployment_type() {
        let moved = |group: &str| {
            let section = format!("[{group}:vars]\nopenshift_deployment_type=origin\n");
            lab().drop_lines("inventory", "deployment_type").append("inventory", &section)
        };
        moved("masters").errs(RULE.id, &["not set for infra1"]);
        moved("all").is_clean();
    }
}
