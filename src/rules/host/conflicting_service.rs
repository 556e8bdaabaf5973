use super::system::ansible_nodes;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::system::POLICY;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "host/conflicting-service",
    severity: Severity::Warning,
    summary: "An enabled systemd unit takes ports that OpenShift 3 needs.",
    explanation: "From 3.10 a master runs etcd as a static pod, so an `etcd.service` beside it makes the container \
        exit again and again. That service is correct only on a separate etcd host. Every node runs dnsmasq, so none \
        may run another name server.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for host in ansible_nodes(install) {
        for conflict in POLICY.conflicts.iter().filter(|conflict| install.is_release(conflict.releases).ever()) {
            let applies = conflict.roles.is_empty() || conflict.roles.iter().any(|&role| host.is(role));
            let Some(unit) = host.system.units.iter().find(|unit| applies && unit.value == conflict.unit) else {
                continue;
            };
            let folder = host.system.etcd.as_ref().and_then(|etcd| etcd.data_folder.as_ref());
            let packaged =
                folder.filter(|folder| unit.value.starts_with("etcd") && folder.value.contains("default.etcd"));
            findings.push(
                Finding::warning(
                    format!("{} is enabled on {host}, beside {}", unit.value, conflict.with),
                    unit.span,
                    "this starts at boot",
                )
                .label(packaged.map(|folder| folder.span), "default.etcd is the package's folder, not the playbook's")
                .help(format!("{} Run `systemctl disable --now {}`.", conflict.symptom, unit.value)),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn etcd_is_a_service_only_before_static_pods() {
        let lab = with(MASTER, "systemd/system/multi-user.target.wants/etcd.service", "[Unit]\n");
        lab.warns(RULE.id, &["etcd.service", "static pod"]);
        lab.release("3.9").is_quiet(RULE.id);
        snapshot("node", json!({ "enabled_units": ["named.service"] })).warns(RULE.id, &["port 53"]);
    }
}
