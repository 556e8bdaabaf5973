use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::openshift_ansible::is_for_workers;

pub const RULE: Rule = Rule {
    id: "inventory/rhel-workers",
    severity: Severity::Error,
    summary: "An inventory that adds RHEL workers to OpenShift 4 cannot do so.",
    explanation: "Such an inventory has the group `new_workers`, or `workers` and `openshift_kubeconfig_path`. It is \
        not judged as OpenShift 3. It must set `openshift_kubeconfig_path`. A host that is still in `new_workers` \
        after it has joined stops the next scale-up.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for inventory in install.site.inventories.iter().filter(|inventory| is_for_workers(inventory)) {
        let Some(group) = inventory.group("new_workers") else { continue };
        if let Some(host) = inventory.hosts_of("new_workers").find(|host| inventory.is_in(host, "workers")) {
            findings.push(
                Finding::warning(format!("{} is in both `workers` and `new_workers`", host.name.value), group.name.span, "hosts that have yet to join")
                    .label(host.name.span, "this host is in both")
                    .help("If it has joined, the scale-up stops with `Detected active nodes in [new_workers] group`. List it in one of them."),
            );
        }
        if let Some(gap) = inventory.gaps.iter().chain(&inventory.variable_gaps).next() {
            return Err(gap.reason.clone().into());
        }
        if !group.hosts.is_empty() && inventory.definitions().all(|set| set.name.value != "openshift_kubeconfig_path") {
            findings.push(
                Finding::error("openshift_kubeconfig_path is not set", group.name.span, "adding these workers needs it")
                    .help("The scale-up could not reach the cluster. Set it under [all:vars] to an administrator's kubeconfig."),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const INVENTORY: &str = "[all:vars]\nansible_user=root\nopenshift_kubeconfig_path=~/.kube/config\n\n[new_workers]\nrhel1.example.test\n";

    #[test]
    fn only_its_own_checks_apply() {
        let lab = Lab::empty().write("inventory", INVENTORY);
        lab.is_clean();
        lab.clone().replace("inventory", "kubeconfig_path", "kubeconfig").errs(RULE.id, &["openshift_kubeconfig_path"]);
        lab.append("inventory", "[workers]\nrhel1.example.test\n").warns(RULE.id, &["both"]);
    }
}
