use std::net::IpAddr;

use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::rules::{Check, Checked, Rule};
use crate::site::Host;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/ssh-address",
    severity: Severity::Warning,
    summary: "A host's `ansible_host` is close to its address in DNS, but is not the same.",
    explanation: "The playbook sets up the machine at `ansible_host`, and the cluster then looks for it by name. An \
        address in another network is taken for a public or management one. Another address in the same /24 \
        is more likely to be stale, in the inventory or in DNS.",
    follows_from: &["address/dns-mismatch"],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let astray = ansible.hosts().filter(|host| host.name.value.contains('.')).filter_map(|host| {
        let set =
            ["ansible_host", "ansible_ssh_host"].iter().find_map(|name| ansible.inventory.variable(host, name))?;
        let ssh: IpAddr = set.value.as_str()?.parse().ok()?;
        let answer = ansible.install.dns.addresses(Host::new(&host.name.value).name()?);
        let record = answer.addresses().find(|record| are_neighbours(record.value, ssh))?;
        answer.addresses().all(|record| record.value != ssh).then_some((&host.name.value, set.value.span, record))
    });
    let astray: Vec<_> = astray.collect();
    if let Some(&(_, span, _)) = astray.first() {
        let names = spelling::and_list(astray.iter().map(|(name, ..)| name));
        let labels = astray.iter().flat_map(|(name, span, record)| {
            [(*span, "and here".to_owned()), (record.span, format!("{name} resolves to {}", record.value))]
        });
        findings.push(
            Finding::warning(
                format!("ansible_host is not the address in DNS of {names}"),
                span,
                "Ansible connects here",
            )
            .labels(labels)
            .help("The playbook would set up one machine, and the cluster would look for another. Make the two agree."),
        );
    }
    Ok(())
}

fn are_neighbours(a: IpAddr, b: IpAddr) -> bool {
    matches!((a, b), (IpAddr::V4(a), IpAddr::V4(b)) if a.octets()[..3] == b.octets()[..3])
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::lab;

    #[test]
    fn only_another_network_explains_another_address() {
        let at = |address| lab().replace("inventory", "config-infra", &format!("config-infra ansible_host={address}"));
        at("10.30.0.99").warns(RULE.id, &["infra1", "10.30.0.20"]);
        at("10.30.0.20").is_clean();
        at("203.0.113.20").is_clean();
    }
}
