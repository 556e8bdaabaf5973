use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::inventory::{Data, Value};
use crate::site::openshift_ansible::{INFRA_LABEL, MASTER_LABEL};

pub const RULE: Rule = Rule {
    id: "inventory/invalid-node-groups",
    severity: Severity::Error,
    summary: "`openshift_node_groups` is not a list that the playbook accepts.",
    explanation: "Each group needs a unique `name` and a list of `labels`. Some group must have the master label, and \
        some group the infra label, each as an item of its own.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(severity) = ansible.severity_for(POLICY.releases.node_groups, Severity::Error) else { return Ok(()) };
    let Some(set) = ansible.setting("openshift_node_groups") else { return Ok(()) };
    let Value::List(groups) = &set.value.value else { return Ok(()) };
    let mut fault = |what: String, span, symptom: &str| {
        let finding =
            Finding::new(severity, format!("openshift_node_groups {what}"), span, "the groups are defined here");
        findings.push(finding.help(format!("The playbook would stop with `{symptom}`.")));
    };
    let mut names = rustc_hash::FxHashSet::default();
    let mut labels: Vec<&Data> = Vec::new();
    let mut is_whole = true;
    for group in groups {
        let listed = group.get("labels");
        is_whole &= listed.is_some_and(|listed| matches!(listed.value, Value::List(_)));
        match (group.get("name"), listed) {
            _ if group.is_unknown() => {}
            (None, _) => fault("has a group without a `name`".to_owned(), group.span, "must have name key"),
            (_, None) => fault("has a group without `labels`".to_owned(), group.span, "must have labels key"),
            (_, Some(listed)) if !listed.is_unknown() && !matches!(listed.value, Value::List(_)) => {
                fault("has `labels` that are not a list".to_owned(), listed.span, "must be a list");
            }
            (Some(name), Some(listed)) => {
                labels.extend(listed.items());
                if let Some(repeated) = name.text().value.filter(|name| !names.insert(name.clone())) {
                    fault(format!("defines `{repeated}` twice"), name.span, "Duplicate definition of group");
                }
            }
        }
    }
    let is_absent = |wanted: &&str| labels.iter().all(|label| !label.is_unknown() && label.as_str() != Some(wanted));
    for label in [MASTER_LABEL, INFRA_LABEL].into_iter().filter(|wanted| is_whole && is_absent(wanted)) {
        fault(
            format!("has no group with the label {label}"),
            set.name.span,
            "At least one group in openshift_node_groups requires",
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::lab;

    const GROUPS: &str = "openshift_node_groups:
- {name: node-config-master, labels: [node-role.kubernetes.io/master=true]}
- {name: node-config-infra, labels: [node-role.kubernetes.io/infra=true]}
- {name: node-config-compute, labels: [node-role.kubernetes.io/compute=true]}
";

    #[test]
    fn groups_need_unique_names_and_lists_of_labels() {
        let changed = |old, new| lab().write("group_vars/OSEv3.yml", GROUPS.replace(old, new));
        lab().write("group_vars/OSEv3.yml", GROUPS).is_clean();
        changed("config-infra", "config-master").errs(RULE.id, &["twice"]);
        changed("infra=true", "router=true").errs(RULE.id, &["infra=true"]);
        changed("[node-role.kubernetes.io/compute=true]", "a=b").errs(RULE.id, &["not a list"]);
        changed("name: node-config-compute,", "").errs(RULE.id, &["`name`"]);
        changed(", labels: [node-role.kubernetes.io/compute=true]", "").errs(RULE.id, &["without `labels`"]);
    }
}
