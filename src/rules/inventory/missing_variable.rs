use super::openshift_ansible::{AnsibleInstall, DEPLOYMENT_TYPES};
use crate::finding::{Finding, Severity};
use crate::rules::{Check, Checked, Rule};
use crate::site::inventory::VariableScope;
use crate::site::openshift_ansible::PARENT;

pub const RULE: Rule = Rule {
    id: "inventory/missing-variable",
    severity: Severity::Error,
    summary: "A variable that the playbook requires is not set.",
    explanation: "Every install needs `openshift_deployment_type`, and each cloud provider needs its own settings. \
        While a variable file is vaulted or unreadable, nothing is reported as missing.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    ansible.require_variables()?;
    findings.extend(deployment_type(ansible));
    Ok(())
}

fn deployment_type(ansible: &AnsibleInstall<'_, '_>) -> Option<Finding> {
    const NAME: &str = DEPLOYMENT_TYPES[0];
    let given: Vec<_> =
        ansible.inventory.definitions().filter(|set| DEPLOYMENT_TYPES.contains(&set.name.value)).collect();
    let finding = match given.first() {
        None => {
            // With no variable of the cluster in sight, they may all be kept where we do not see them.
            let has_others = ansible
                .definitions()
                .iter()
                .any(|set| set.name.value.starts_with("openshift_") && *set.scope != VariableScope::Host);
            Finding::new(
                Severity::error_if(has_others),
                format!("{NAME} is not set"),
                ansible.span(),
                "no variable of this group gives it",
            )
        }
        // A host that lacks it then is outside that group, which is another rule's finding.
        Some(_) if given.iter().any(|set| matches!(set.scope, VariableScope::Group(group) if group == PARENT)) => {
            return None;
        }
        Some(set) => {
            let lacking = ansible
                .hosts()
                .find(|host| DEPLOYMENT_TYPES.iter().all(|name| ansible.inventory.variable(host, name).is_none()))?;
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
    Some(ansible.with_near_miss(finding.help(help), NAME))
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
