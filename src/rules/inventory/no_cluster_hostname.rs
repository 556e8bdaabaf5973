use super::openshift_ansible::{AnsibleInstall, is_blank};
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "inventory/no-cluster-hostname",
    severity: Severity::Error,
    summary: "There are several masters, and no name for them all.",
    explanation: "Without `openshift_master_cluster_hostname` the nodes talk to one master only, and the load balancer \
        is never used. 3.11 refuses this; on earlier releases it is a warning.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

const VARIABLE: &str = "openshift_master_cluster_hostname";

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let count = ansible.masters().count();
    let Some(group) = ansible.inventory.group("masters").filter(|_| count > 1) else { return Ok(()) };
    ansible.require_variables()?;
    let set = ansible.setting(VARIABLE);
    if set.is_none_or(|set| is_blank(set.value)) {
        let severity = Severity::error_if(ansible.holds(POLICY.releases.cluster_hostname).always());
        let finding = Finding::new(severity, format!("there are {count} masters, and {VARIABLE} is not set"), group.name.span, "these need one name")
            .label(set.map(|set| set.name.span), "this is empty")
            .help("3.11 stops with `must be set when deploying multiple masters`, and earlier releases depend on one master. Set it to the name of the load balancer.");
        findings.push(ansible.with_near_miss(finding, VARIABLE));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::lab;

    #[test]
    fn several_masters_need_one_name() {
        let lab = lab().replace("inventory", "[masters]\n", "[masters]\napp[1:2].okd.example.test\n");
        lab.errs(RULE.id, &["3 masters"]);
        lab.clone().release("3.10").warns(RULE.id, &["3 masters"]);
        lab.append("inventory", "[OSEv3:vars]\nopenshift_master_cluster_hostname=lb.example.test\n").is_quiet(RULE.id);
    }
}
