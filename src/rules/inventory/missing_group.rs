use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::release::ReleaseRange;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/missing-group",
    severity: Severity::Error,
    summary: "The inventory has no masters, no nodes or no etcd hosts.",
    explanation: "openshift-ansible finds its hosts in the groups `masters`, `nodes` and `etcd`, spelt exactly so. An \
        inventory that lists no hosts at all is taken to get them at run time, and is not checked. Before \
        3.9 etcd could be embedded in the master.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    ansible.require_hosts()?;
    let recent = POLICY.releases.sanity_checks;
    let wanted = [
        ("masters", ReleaseRange::ALL, "The playbook would have no first master to run on."),
        ("nodes", recent, "Nothing could run a pod. List every node there, the masters too."),
        ("etcd", recent, "The masters would have no datastore, as etcd is not embedded. They may be its hosts."),
    ];
    for (group, releases, help) in wanted {
        let is_empty = ansible.inventory.hosts_of(group).next().is_none();
        let Some(severity) = ansible.severity_for(releases, Severity::Error).filter(|_| is_empty) else { continue };
        let others = ansible.inventory.groups.keys().map(String::as_str).filter(|&other| other != group);
        let meant = spelling::nearest(group, others).and_then(|other| ansible.inventory.group(other));
        let (span, label) = match (meant, ansible.inventory.group(group)) {
            (Some(meant), _) => (meant.name.span, format!("this is `{}`, not `{group}`", meant.name.value)),
            (None, Some(empty)) => (empty.name.span, "this group is empty".to_owned()),
            (None, None) => (ansible.span(), format!("there is no group `{group}`")),
        };
        findings.push(Finding::new(severity, format!("no host is in the group `{group}`"), span, label).help(help));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::{lab, legacy};

    #[test]
    fn a_misspelt_group_is_shown() {
        let lab = lab().replace_all("inventory", "masters", "master");
        lab.errs(RULE.id, &["`master`, not `masters`"]);
    }

    #[test]
    fn etcd_could_once_be_embedded() {
        let embedded = legacy().replace("inventory", "[etcd]\nmaster1.okd.example.test", "[etcd]");
        embedded.errs(RULE.id, &["`etcd`"]);
        embedded.clone().replace("inventory", "\"3.9\"", "v3.6").is_quiet(RULE.id);
        embedded.drop_lines("inventory", "openshift_release").warns(RULE.id, &["`etcd`"]);
    }

    #[test]
    fn hosts_that_are_added_at_run_time_are_not_missing() {
        lab().drop_lines("inventory", "okd.example.test").abstains(RULE.id, "at run time");
    }
}
