use std::net::IpAddr;

use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/repeated-address",
    severity: Severity::Warning,
    summary: "Two hosts have the same `openshift_ip`.",
    explanation: "Both would register and bind with one address, usually because a line was copied. It is a \
        warning because late 3.11 playbooks ignore the variable.",
    follows_from: &["inventory/misplaced-variable"],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let pinned = ansible.hosts().filter_map(|host| {
        let set = ansible.inventory.variable(host, "openshift_ip")?;
        Some((set.value.as_str()?.parse::<IpAddr>().ok()?, (&host.name.value, set.value.span)))
    });
    for (address, hosts) in grouped(pinned).into_iter().filter(|(_, hosts)| hosts.len() > 1) {
        let message =
            format!("{} share the openshift_ip {address}", spelling::and_list(hosts.iter().map(|(name, _)| name)));
        findings.push(
            Finding::warning(message, hosts[1].1, format!("this is {}", hosts[1].0))
                .labels(hosts.iter().map(|(name, span)| (*span, format!("this is {name}"))))
                .help("Only one of them can hold it. Give each host its own address."),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::lab;

    #[test]
    fn each_host_has_its_own() {
        let with = |second| {
            let hosts = format!(
                "[nodes]\napp1.okd.example.test openshift_ip=10.30.0.31\napp2.okd.example.test openshift_ip={second}\n"
            );
            lab().append("inventory", &hosts)
        };
        with("10.30.0.31").warns(RULE.id, &["app1", "app2"]);
        with("10.30.0.32").is_quiet(RULE.id);
    }
}
