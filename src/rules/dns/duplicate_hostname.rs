use super::prerequisites::require_nodes;
use crate::finding::{Finding, Severity};
use crate::infer::{Hostname, Install, Node};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::Name;
use crate::site::cluster::Role;
use crate::source::Span;

pub const RULE: Rule = Rule {
    id: "dns/duplicate-hostname",
    severity: Severity::Error,
    summary: "Two nodes would take the same host name.",
    explanation: "They would register as one node, so the cluster stays a node short and etcd may never form. The \
        name may come from a node's configuration, from DHCP or from a PTR record. Where the files do not show \
        which, two PTRs with one name are a warning.",
    follows_from: &[],
    check: Check::Site(check),
};

struct Naming<'i, 'a> {
    node: &'i Node<'a>,
    span: Span,
    is_certain: bool,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    require_nodes(install)?;
    let names = install.present_nodes().filter_map(|node| match &node.hostname {
        Hostname::Known { name, .. } => {
            Some((Name::new(&name.value), Naming { node, span: name.span, is_certain: !node.is(Role::Bootstrap) }))
        }
        Hostname::Missing => None,
        Hostname::Unknown => {
            let pointer = node.pointers.records().first()?;
            Some((pointer.target()?.clone(), Naming { node, span: pointer.data_span, is_certain: false }))
        }
    });
    for (name, nodes) in grouped(names) {
        if !nodes.iter().any(|other| are_apart(other.node, nodes[0].node)) {
            continue;
        }
        let label = |Naming { node, span, .. }: &Naming<'_, '_>| {
            let whom = node.address.map_or_else(|| node.to_string(), |address| address.value.to_string());
            (*span, format!("this names {whom}"))
        };
        let (labels, (span, label)) = (nodes.iter().rev().map(label), label(&nodes[nodes.len() - 1]));
        let is_proven = nodes.iter().filter(|naming| naming.is_certain).count() > 1;
        findings.push(
            Finding::new(
                Severity::error_if(is_proven),
                format!("{} nodes would have the host name {name}", nodes.len()),
                span,
                label,
            )
            .labels(labels)
            .help("They would register as one node. Give each a name of its own."),
        );
    }
    Ok(())
}

/// Nodes that share an address share its PTR too, and the address is the fault to report.
fn are_apart(a: &Node<'_>, b: &Node<'_>) -> bool {
    !std::ptr::eq(a, b) && a.address.zip(b.address).is_none_or(|(a, b)| a.value != b.value)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_copied_pointer_names_two_nodes() {
        let lab = Lab::bind().replace("named/10.30.0.zone", "PTR cp3", "PTR cp2");
        lab.errs(RULE.id, &["cp2.prod.acme.test", "10.30.0.33"]);
        lab.finds_only(&[RULE.id]);
        lab.replace("dhcp/dhcpd.conf", "subnet", "use-host-decl-names on;\nsubnet").is_quiet(RULE.id);
    }

    #[test]
    fn a_copied_reservation_does_too() {
        Lab::dnsmasq().replace("dnsmasq.conf", "master2", "master1").errs(RULE.id, &["host name master1"]);
        Lab::bind().append("dhcp/dhcpd.conf", "option host-name \"node\";\n").errs(RULE.id, &["6 nodes"]);
    }
}
