use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::inventory::VariableScope;
use crate::site::openshift_ansible::{GROUPS, PARENT};
use crate::site::release::ReleaseRange;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/outside-parent-group",
    severity: Severity::Error,
    summary: "A group is not among the children of `OSEv3`, so its hosts lack the cluster's variables.",
    explanation: "Hosts get `[OSEv3:vars]` only through `[OSEv3:children]`. The playbook checks every host, and stops \
        at the first that has no deployment type. A group may be left out if all of its hosts are also in a group that \
        is listed there.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    ansible.require_hosts()?;
    let is_type = |name| super::openshift_ansible::DEPLOYMENT_TYPES.contains(&name);
    let mut definitions = ansible.inventory.definitions();
    let shared =
        definitions.find(|set| is_type(set.name.value) && *set.scope == VariableScope::Group(PARENT.to_owned()));
    let Some(shared) = shared else { return Ok(()) };
    let is_left_out = |name: &&str| {
        ansible.inventory.hosts_of(name).any(|host| {
            !ansible.inventory.is_in(host, PARENT)
                && super::openshift_ansible::DEPLOYMENT_TYPES
                    .iter()
                    .all(|name| ansible.inventory.variable(host, name).is_none())
        })
    };
    let outside: Vec<_> =
        GROUPS.into_iter().filter(is_left_out).filter_map(|name| ansible.inventory.group(name)).collect();
    let Some(first) = outside.first() else { return Ok(()) };
    let is_auxiliary = outside.iter().all(|group| matches!(&*group.name.value, "lb" | "nfs"));
    let releases = if is_auxiliary { POLICY.releases.sanity_checks } else { ReleaseRange::ALL };
    let severity = ansible.severity_for(releases, Severity::Error).unwrap_or(Severity::Warning);
    let names = spelling::and_list(outside.iter().map(|group| format!("`{}`", group.name.value)));
    findings.push(
        Finding::new(
            severity,
            format!("[OSEv3:children] lacks {names}"),
            ansible.span(),
            "its children are listed here",
        )
        .label(first.name.span, "these hosts get none of its variables")
        .label(shared.name.span, "such as this variable")
        .help(format!(
            "The playbook would stop with `openshift_deployment_type must be defined`. Add {names} to the children."
        )),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::lab;

    #[test]
    fn a_group_needs_the_parent_unless_its_hosts_have_it_otherwise() {
        let lab = lab();
        let orphans = lab.clone().replace("inventory", "etcd\nnodes\n", "etcd\n");
        orphans.errs(RULE.id, &["`nodes`"]);
        orphans.finds_only(&[RULE.id]);
        lab.replace("inventory", "masters\netcd\n", "masters\n").is_clean();
    }
}
