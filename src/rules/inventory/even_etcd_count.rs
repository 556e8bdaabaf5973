use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "inventory/even-etcd-count",
    severity: Severity::Warning,
    summary: "The number of etcd hosts is even.",
    explanation: "etcd needs a majority of its members. Two members survive no failure, just as one does not, and four \
        survive only one failure, as three do. The extra member only adds a machine that can fail. Use one, three or \
        five.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    ansible.require_hosts()?;
    let count = ansible.hosts_in(&["etcd", "new_etcd"]).count();
    if let Some(group) = ansible.inventory.group("etcd").filter(|_| count > 0 && count.is_multiple_of(2)) {
        let help = format!("They survive no more failures than {} would. Use an odd number: 1, 3 or 5.", count - 1);
        let message = format!("etcd has {count} hosts, an even number");
        findings.push(Finding::warning(message, group.name.span, format!("a quorum is {}", count / 2 + 1)).help(help));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::lab;

    #[test]
    fn two_members_are_doubtful_and_three_are_not() {
        lab().replace("inventory", "[etcd]\n", "[etcd]\napp1.okd.example.test\n").warns(RULE.id, &["2 hosts"]);
        lab().replace("inventory", "[etcd]\n", "[etcd]\napp[1:2].okd.example.test\n").is_quiet(RULE.id);
    }
}
