use super::system::{Host, ansible_nodes};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::system::POLICY;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::Name;
use crate::site::machine::Witness;
use crate::site::system::is_stock_hostname;
use crate::source::spelling::and_list;
use crate::source::{Span, Spanned};

pub const RULE: Rule = Rule {
    id: "host/wrong-hostname",
    severity: Severity::Error,
    summary: "A host's own host name differs from its name in the inventory and in DNS.",
    explanation: "The inventory's name is only for SSH. Nodes, certificates and etcd's URLs are named after the host \
        itself, and with `localhost` or `localdomain` the playbook silently uses the address instead. It then stops \
        with `Could not find csr for nodes`. It is an error if the files show that the host name does not resolve. A \
        host name that resolves to the host is accepted.",
    follows_from: &["dns/duplicate-hostname", "dns/invalid-hostname"],
    check: Check::Site(check),
};

struct Misnamed {
    own: Spanned<Name>,
    listed: Option<Span>,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for ((severity, fault), hosts) in grouped(ansible_nodes(install).filter_map(judge)) {
        let names = and_list(hosts.iter().map(|host| &host.own.value));
        findings.push(
            Finding::new(severity, format!("the host name {names} {fault}"), hosts[0].own.span, "the node is named after this")
                .label(hosts[0].listed, "the inventory's name")
                .labels(hosts.iter().map(|host| (host.own.span, "and here")))
                .help("The playbook would stop with `Could not find csr for nodes`. Give the host its full name in DNS, with `hostnamectl set-hostname`."),
        );
    }
    Ok(())
}

fn judge(host: Host<'_, '_>) -> Option<((Severity, String), Misnamed)> {
    let install = host.install;
    let machine = install.site.machines.iter().find(|machine| machine.span == host.system.span)?;
    let own = machine.hostname.as_ref()?.known()?.map(|name| Name::new(name));
    if host.variable("openshift_hostname").or(host.variable("openshift_kubelet_name_override")).is_some() {
        return None;
    }
    let listed = host.node.and_then(|node| node.machine(Witness::Inventory)?.reached_as.as_ref());
    let listed_name = listed.and_then(|listed| listed.value.name());
    let names_node = install.is_release(POLICY.plain_node_names);
    let fault = if is_stock_hostname(&own.value) {
        (
            Severity::error_if(own.value.starts_with("localhost")),
            "is one that the playbook replaces with an address".to_owned(),
        )
    } else {
        let (node, listed) = (host.node?, listed_name.filter(|name| **name != own.value)?);
        let searched = node.search_domains().map(|domain| domain.value.child(&own.value));
        let mut answers = searched.chain([own.value.clone()]).map(|name| install.dns.addresses(&name));
        let severity = match own.value.parent() {
            _ if answers.any(|answer| answer.addresses().any(|address| node.has_address(address.value))) => {
                return None;
            }
            None if *own.value == *listed.first_label() => names_node.severity_for(Severity::Warning)?,
            None => Severity::Warning,
            Some(_) => Severity::error_if(install.dns.addresses(&own.value).absence().is_some()),
        };
        (severity, format!("differs from the inventory's, {listed}"))
    };
    Some((fault, Misnamed { own, listed: listed.map(|listed| listed.span) }))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn another_name_must_lead_to_the_host() {
        let renamed = with(APP, "hostname", "web.okd.example.test\n");
        renamed.errs(RULE.id, &["web.okd.example.test", "app1.okd.example.test"]);
        renamed.append("dnsmasq.conf", "cname=web.okd.example.test,app1.okd.example.test\n").is_quiet(RULE.id);
        with(APP, "hostname", "app1.localdomain\n").warns(RULE.id, &["replaces with an address"]);
    }

    #[test]
    fn a_short_name_needs_a_search_domain() {
        let short = with(APP, "hostname", "app1\n");
        short.warns(RULE.id, &["app1 differs"]);
        short.write(&format!("{APP}/resolv.conf"), "search okd.example.test\n").is_quiet(RULE.id);
    }
}
