use super::openshift_ansible::{AnsibleInstall, is_blank, stands_for_any};
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::inventory::Value;
use crate::site::openshift_ansible::{BUILT_IN_NODE_GROUPS, MASTER_LABEL, selects};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/no-node-group",
    severity: Severity::Error,
    summary: "A node has no node group, or one that is not defined.",
    explanation: "From 3.10 every host in `nodes` needs `openshift_node_group_name`, and the name must be among \
        `openshift_node_groups`. Setting that variable replaces the built-in groups; it does not add to \
        them. A master in a group without the master label is a warning.",
    follows_from: &["inventory/outside-parent-group", "inventory/invalid-node-groups"],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

const VARIABLE: &str = "openshift_node_group_name";

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(severity) = ansible.severity_for(POLICY.releases.node_groups, Severity::Error) else { return Ok(()) };
    let group_of = |host| ansible.inventory.variable(host, VARIABLE);
    ansible.require_variables()?;
    let lacking: Vec<_> = ansible
        .nodes()
        .filter(|host| !stands_for_any(host))
        .filter(|host| group_of(host).is_none_or(|set| is_blank(set.value)))
        .collect();
    if let Some(first) = lacking.first() {
        let names = spelling::and_list(lacking.iter().map(|host| &host.name.value));
        let finding = Finding::new(severity, format!("{VARIABLE} is not set for {names}"), ansible.listing(first), "it has no node group")
            .labels(lacking.iter().map(|host| (ansible.listing(host), "nor has this")))
            .help("From 3.10 the playbook stops with `must be defined for all nodes`. Set it to node-config-master, node-config-infra, node-config-compute or a group of your own.");
        findings.push(ansible.with_near_miss(finding, VARIABLE));
    }

    let custom = ansible.setting("openshift_node_groups");
    let Some(defined) = custom.map_or_else(|| Some(built_in()), |set| names_in(&set.value.value)) else {
        return Ok(());
    };
    let used = ansible.nodes().filter_map(|host| group_of(host)?.value.text().into_known());
    let undefined = used.filter(|name| !name.value.is_empty() && !defined.contains(&name.value));
    for (name, places) in grouped(undefined.map(|name| (name.value, name.span))) {
        let advice = match spelling::nearest(&name, defined.iter().map(String::as_str)) {
            Some(meant) => format!("Did you mean `{meant}`?"),
            None => format!("Define it in openshift_node_groups, or use {}.", spelling::or_list(&defined)),
        };
        findings.push(
            Finding::new(severity, format!("the node group `{name}` is not defined"), places[0], "it is used here")
                .label(custom.map(|set| set.name.span), "this list replaces the built-in groups")
                .help(format!("The playbook would stop with `not found in openshift_node_groups`. {advice}")),
        );
    }

    let is_unlabelled = |&host: &_| ansible.group_labels(host).is_some_and(|labels| !selects(MASTER_LABEL, &labels));
    if let Some((host, set)) = ansible.masters().filter(is_unlabelled).find_map(|host| Some((host, group_of(host)?))) {
        let message = format!("the master {} is in a node group without the master label", host.name.value);
        findings.push(
            Finding::warning(message, set.value.span, format!("this does not set {MASTER_LABEL}")).help(
                "The console and the service catalog would stay Pending. Use a group such as node-config-master.",
            ),
        );
    }
    Ok(())
}

fn built_in() -> Vec<String> {
    let with = |suffix| BUILT_IN_NODE_GROUPS.iter().map(move |(name, _)| format!("{name}{suffix}"));
    with("").chain(with("-crio")).collect()
}

/// None unless every name is known.
fn names_in(groups: &Value) -> Option<Vec<String>> {
    let Value::List(groups) = groups else { return None };
    groups.iter().map(|group| group.get("name")?.text().value).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::{lab, legacy};

    #[test]
    fn every_node_needs_a_group_from_3_10() {
        let lab = lab().replace("inventory", "group_name=node-config-compute", "groupname=node-config-compute");
        lab.errs(RULE.id, &["app1.okd.example.test and app2", "openshift_node_groupname"]);
        lab.finds_only(&[RULE.id]);
        legacy().is_clean();
    }

    #[test]
    fn the_group_must_be_defined_unless_it_is_unknown() {
        let named = |name| lab().replace("inventory", "node-config-compute", name);
        named("node-config-compte").errs(RULE.id, &["`node-config-compute`"]);
        named("node-config-compute-crio").is_clean();
        named("\"{{ elsewhere }}\"").is_clean();
    }

    #[test]
    fn a_master_needs_its_label() {
        lab().replace("inventory", "node-config-master", "node-config-compute").warns(RULE.id, &["master label"]);
    }
}
