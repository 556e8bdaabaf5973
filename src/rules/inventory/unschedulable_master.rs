use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "inventory/unschedulable-master",
    severity: Severity::Error,
    summary: "A master has `openshift_schedulable=false`.",
    explanation: "From 3.9 the console runs on the masters. The playbook's message suggests that one schedulable \
        master would be enough, but it stops if any master is unschedulable.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(severity) = ansible.severity_for(POLICY.releases.sanity_checks, Severity::Error) else { return Ok(()) };
    let barred: Vec<_> = ansible.masters().filter_map(|host| Some((host, ansible.unschedulable(host)?))).collect();
    if let Some((host, span)) = barred.first() {
        findings.push(
            Finding::new(severity, format!("the master {} is not schedulable", host.name.value), *span, "set here")
                .labels(barred.iter().map(|(_, span)| (*span, "and here")))
                .help("From 3.9 the playbook stops with `No schedulable masters found`. Remove openshift_schedulable from every master; the default node selector keeps applications off them."),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::lab;

    #[test]
    fn only_masters_must_be_schedulable() {
        let barring = |group: &str| lab().replace("inventory", group, &format!("{group} openshift_schedulable=false"));
        barring("node-config-master").errs(RULE.id, &["master1.okd.example.test"]);
        barring("node-config-master").release("3.7").is_quiet(RULE.id);
        barring("node-config-compute").is_quiet(RULE.id);
    }
}
