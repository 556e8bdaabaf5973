use rustc_hash::FxHashSet;

use super::prerequisites::{has_dns, require_nodes};
use crate::finding::{Finding, NewRecord, Repair, Severity};
use crate::infer::{Hostname, Install, Node};
use crate::network::resolve::Outcome;
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Checked, Rule};
use crate::site::Name;
use crate::site::cluster::Method;
use crate::site::dns::Part;
use crate::source::{Span, Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "dns/unresolved-node",
    severity: Severity::Error,
    summary: "A node has no address record.",
    explanation: "Without VIPs, every node's name should resolve from every other node; pod logs and `oc exec` can \
        fail otherwise. That is a warning, since such clusters do install. It is an error for a host of an \
        openshift-ansible inventory, because the playbooks and the other hosts connect to it by that name.",
    follows_from: &["dns/not-served", "dns/other-domain", "lb/unresolved-member"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if !matches!(install.method, Method::Upi | Method::AgentNone | Method::OpenshiftAnsible) || !has_dns(install)? {
        return Ok(());
    }
    require_nodes(install)?;
    let beside = install.nodes.iter().rev().find_map(|node| node.records.first());
    let meant: FxHashSet<&Name> =
        install.site.records().filter_map(|it| Some(&it.typo_in(Part::Owner)?.meant)).collect();
    let mut unknown = None;
    let mut unresolved: Vec<(&Node<'_>, Spanned<Name>, bool)> = Vec::new();
    for node in install.present_nodes() {
        let Some((name, is_connected_to)) = expected_name(install, node) else { continue };
        let answer = install.dns.addresses(&name.value);
        let is_private = || {
            install.site.private_hosts.iter().flat_map(|hosts| &hosts.records).any(|record| record.name == name.value)
        };
        match answer.outcome {
            Outcome::Absent(_) => unresolved.push((node, name.clone(), is_connected_to && !is_private())),
            Outcome::Forwarded(_) if beside.is_some() || meant.contains(&name.value) => {
                unresolved.push((node, name, false))
            }
            _ => unknown = unknown.or(answer.doubt()),
        }
    }
    if let Some((_, first, _)) = unresolved.first() {
        let names = spelling::and_list(unresolved.iter().map(|(_, name, _)| &name.value));
        let severity = Severity::error_if(unresolved.iter().any(|&(.., proven)| proven));
        let mut finding = Finding::new(
            severity,
            format!("{names} {} not resolve", agreeing(&unresolved, "does", "do")),
            first.span,
            "this node has no address record",
        )
        .help("The nodes could not reach each other by name.");
        for (node, name, _) in &unresolved {
            let mistyped = install.site.records().find_map(|record| {
                Some((record.span, record.typo_in(Part::Owner).filter(|typo| typo.meant == name.value)?))
            });
            finding = match mistyped {
                Some((span, typo)) => finding.label(span, typo.flaw.reason.clone()).repair(typo.flaw.repair.clone()),
                None => finding.repair(beside.and_then(|beside| addition(install, node, name, beside.span))),
            };
            finding = finding.label(name.span, "nor has this one");
        }
        findings.push(finding.label(beside.map(|record| record.span), "other nodes' records are here"));
    }
    unknown.map_or(Ok(()), |reason| Err(reason.into()))
}

fn addition(install: &Install<'_>, node: &Node<'_>, name: &Spanned<Name>, beside: Span) -> Option<Repair> {
    let address = node.assigned.first()?;
    // A record that has the address under another name shows that one of the two is mistyped.
    let is_sure = node.records.is_empty()
        && node.pointers.records().iter().all(|pointer| pointer.target() == Some(&name.value))
        && !install.site.records().any(|record| record.address() == Some(address.value));
    let record = NewRecord::Address { name: name.value.to_string(), address: address.value };
    Some(Repair::AddRecord { beside, record }.inferred([name.span, address.span], is_sure))
}

/// The name that should resolve, and whether others connect by it. None if the node has a record.
fn expected_name(install: &Install<'_>, node: &Node<'_>) -> Option<(Spanned<Name>, bool)> {
    let reached_as = node.machines.iter().filter_map(|machine| machine.reached_as.as_ref());
    if let Some(name) = reached_as.filter_map(|host| Some(host.span.holding(host.value.name()?.clone()))).next() {
        let is_qualified = name.value.parent().is_some();
        return Some((name, is_qualified)).filter(|_| is_qualified || node.records.is_empty());
    }
    let name = match &node.hostname {
        _ if !node.records.is_empty() || install.method == Method::OpenshiftAnsible => return None,
        Hostname::Known { name, .. } => name.as_ref().map(|name| Name::new(name)),
        // A member's label is too loose to ask a record for.
        _ if node.assigned.is_empty() || node.name.parse::<std::net::IpAddr>().is_ok() => return None,
        _ => node.planned_name().cloned().unwrap_or_else(|| node.span.holding(Name::new(&node.name))),
    };
    let domain = install.domain.as_ref()?;
    Some((name.map(|name| if name.parent().is_some() { name } else { domain.value.child(&name) }), false))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_node_without_a_record_gets_one() {
        let lab = Lab::bind().remove("haproxy").drop_lines("named/acme.test.zone", "cp2");
        lab.warns(RULE.id, &["cp2.prod.acme.test does not resolve"]);
        lab.repaired().is_clean();
    }

    #[test]
    fn a_name_that_comes_with_the_lease_is_enough() {
        Lab::dnsmasq().drop_lines("cluster.hosts", "master1").is_clean();
    }
}
