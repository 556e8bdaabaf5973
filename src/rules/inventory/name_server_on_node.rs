use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Role;

pub const RULE: Rule = Rule {
    id: "inventory/name-server-on-node",
    severity: Severity::Warning,
    summary: "The site's name server listens on the address of a node.",
    explanation: "The playbook runs a dnsmasq of its own on port 53 of every node, and points the node's resolv.conf \
        at it. Another name server there keeps it from starting, or is reconfigured by it.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let nodes = || ansible.install.nodes.iter().filter(|node| node.roles != [Role::Etcd]);
    // A node's own dnsmasq only forwards.
    let servers = ansible.install.site.name_servers.iter().filter(|server| server.records().next().is_some());
    for listened in servers.flat_map(|server| &server.addresses).filter(|own| !own.value.is_loopback()) {
        findings.extend(nodes().find(|node| node.has_address(listened.value)).map(|node| {
            let message = format!("the name server listens on {}, which is the node {node}", listened.value);
            Finding::warning(message, listened.span, "it takes port 53 here")
                .label(node.span, "the playbook runs its own dnsmasq here")
                .help("One of them would fail with `Address already in use`. Move the name server off the cluster.")
        }));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::lab;

    #[test]
    fn port_53_of_a_node_is_taken() {
        lab().is_quiet(RULE.id);
        lab().replace("dnsmasq.conf", "=10.30.0.2", "=10.30.0.10").warns(RULE.id, &["10.30.0.10", "master1"]);
    }
}
