use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/master-not-a-node",
    severity: Severity::Error,
    summary: "A master is not in the group `nodes`.",
    explanation: "From 3.9 the console runs on the masters, and from 3.10 the control plane itself runs as static \
        pods, so a master needs the node service. No check of the playbook covers this: it waits for pods \
        that never appear.",
    follows_from: &["inventory/missing-group"],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    ansible.require_hosts()?;
    let Some(severity) = ansible.severity_for(POLICY.releases.sanity_checks, Severity::Error) else { return Ok(()) };
    let apart: Vec<_> = ansible.masters().filter(|host| !ansible.is_in(host, &["nodes", "new_nodes"])).collect();
    let Some(first) = apart.first().filter(|_| ansible.nodes().next().is_some()) else { return Ok(()) };
    let names = spelling::and_list(apart.iter().map(|host| &host.name.value));
    let message = format!("{names} {} in `masters` but not in `nodes`", agreeing(&apart, "is", "are"));
    findings.push(
        Finding::new(severity, message, first.name.span, "a master")
            .label(ansible.inventory.group("nodes").map(|group| group.name.span), "it is not listed here")
            .help("The playbook would wait for the control plane's pods until it times out. List every master under [nodes] too, under the same name."),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::lab;

    #[test]
    fn a_master_must_be_a_node() {
        lab().drop_lines("inventory", "node-config-master").errs(RULE.id, &["master1.okd.example.test"]);
        lab().is_quiet(RULE.id);
    }

    #[test]
    fn a_placeholder_may_become_any_hosts() {
        let lab = lab().drop_lines("inventory", "node-config-master").append("inventory", "${more_nodes}\n");
        lab.is_clean();
        lab.skips(RULE.id, "left for later");
    }
}
