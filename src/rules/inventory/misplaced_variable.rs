use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/misplaced-variable",
    severity: Severity::Warning,
    summary: "A variable that describes one host is set for several.",
    explanation: "In `[OSEv3:vars]`, `openshift_public_hostname` gives every host the same name, which ends up in \
        their certificates. It belongs on a host's line. The name of the whole cluster is \
        `openshift_master_cluster_public_hostname`.",
    follows_from: &["inventory/removed-variable"],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    for name in &POLICY.per_host {
        let values = ansible.hosts().filter_map(|host| {
            let set = ansible.inventory.variable(host, name)?;
            // A template may well give each host its own value.
            let value = if set.written.is_templated() { set.value.text().value? } else { String::new() };
            Some(((set.name.span, value), &host.name.value))
        });
        for ((span, _), hosts) in grouped(values).into_iter().filter(|(_, hosts)| hosts.len() > 1) {
            let advice = match name.as_str() {
                "openshift_public_hostname" => " For the cluster's name, use openshift_master_cluster_public_hostname.",
                _ => "",
            };
            let message = format!("{name} is the same for {} hosts", hosts.len());
            findings.push(
                Finding::warning(message, span, format!("this reaches {}", spelling::and_list(hosts)))
                    .help(format!("It describes one host, and goes into that host's certificates. Move it to the host's own line.{advice}")),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::with;

    #[test]
    fn one_name_cannot_be_every_hosts() {
        with("openshift_public_hostname=master1.okd.example.test").warns(RULE.id, &["4 hosts"]);
        with("openshift_public_hostname={{ inventory_hostname }}").is_clean();
    }
}
