use super::openshift_ansible::{AnsibleInstall, is_blank};
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::release::ReleaseHint;

pub const RULE: Rule = Rule {
    id: "inventory/no-cluster-hostname",
    severity: Severity::Error,
    summary: "There are several masters, and `openshift_master_cluster_hostname` is not set.",
    explanation: "Without `openshift_master_cluster_hostname` the nodes talk to one master only, and the load balancer \
        is never used. 3.11 refuses this; on earlier releases, and with an early tag of 3.11 pinned, it \
        is a warning.",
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
        let is_early = |hint: &&&ReleaseHint| {
            hint.named
                .and_then(|release| release.patch)
                .is_some_and(|patch| patch < POLICY.releases.cluster_hostname_from_patch)
        };
        let pin = ansible.install.site.release_hints.iter().find(is_early);
        let severity = Severity::error_if(pin.is_none() && ansible.holds(POLICY.releases.cluster_hostname).always());
        let finding = Finding::new(severity, format!("there are {count} masters, and {VARIABLE} is not set"), group.name.span, "these need one name")
            .label(set.map(|set| set.name.span), "this is empty")
            .label(pin.map(|pin| pin.span), "this installer does not yet stop for it")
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
        let pinned =
            |tag: &str| lab.clone().write("requirements.yml", format!("- version: openshift-ansible-{tag}-1\n"));
        pinned("3.11.154").warns(RULE.id, &["requirements.yml:1"]);
        pinned("3.11.155").errs(RULE.id, &["3 masters"]);
        lab.clone().release("3.10").warns(RULE.id, &["3 masters"]);
        lab.append("inventory", "[OSEv3:vars]\nopenshift_master_cluster_hostname=lb.example.test\n").is_quiet(RULE.id);
    }
}
