use std::net::IpAddr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::prerequisites::require_addresses;
use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node, role_named};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::{Method, Role};
use crate::site::dns::Record;
use crate::site::plan::PlanRow;
use crate::source::{Span, Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "address/duplicate",
    severity: Severity::Error,
    summary: "A node shares its address with another machine.",
    explanation: "Two machines have the same static address, DHCP reservation or DNS record, usually because a block \
        was copied, or a node has the address of its own router. Connections then reach one machine or the other at \
        random. Give each its own address.",
    follows_from: &[],
    check: Check::Site(check),
};

struct Claim {
    span: Span,
    by: String,
    is_node: bool,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let held = install.nodes.iter().flat_map(|node| node.assigned.iter().map(move |own| (own.value, (own.span, node))));
    let held = grouped(held);
    let mut strangers = grouped(other_claims(install, |address| held.get(&address).map_or(&[], Vec::as_slice)));
    for (address, holders) in &held {
        let strangers = strangers.swap_remove(address).unwrap_or_default();
        let is_one_node = holders.iter().all(|&(_, node)| std::ptr::eq(node, holders[0].1));
        if !is_one_node || !strangers.is_empty() {
            let claims = holders.iter().map(|&(span, node)| Claim { span, by: node.name.clone(), is_node: true });
            findings.push(describe(*address, &claims.chain(strangers).collect::<Vec<_>>()));
        }
    }
    findings.extend(install.nodes.iter().filter_map(|node| twin_records(node).or_else(|| two_roles(install, node))));
    require_addresses(install)
}

/// The routers and the other reserved or planned machines that have a node's address.
fn other_claims<'h>(
    install: &Install<'_>,
    holders: impl Fn(IpAddr) -> &'h [(Span, &'h Node<'h>)],
) -> Vec<(IpAddr, Claim)> {
    let of_nodes: FxHashSet<Span> =
        install.nodes.iter().filter_map(|node| node.reservation).map(|(_, own)| own.span).collect();
    let others = install.site.reservations().filter(|other| other.flaw.is_none() && !of_nodes.contains(&other.span));
    let machines = others.filter_map(|other| {
        let address = other.fixed_address()?;
        // One machine may be declared twice, as it is for each of two boot modes or servers.
        let is_this_one = |(_, node): &(Span, &Node<'_>)| {
            other.macs.iter().any(|mac| mac.value.is_none_or(|mac| node.macs.iter().any(|own| own.value == mac)))
        };
        let holders = holders(address.value);
        (!holders.is_empty() && !holders.iter().any(is_this_one)).then(|| (address, other.title()))
    });
    let mut seen = FxHashSet::default();
    let routers = install.nodes.iter().filter_map(Node::lease_options).flat_map(|options| options.routers.addresses());
    let routers = routers.filter(|router| !holders(router.value).is_empty() && seen.insert(router.value));
    // The row of a node that has its address from elsewhere is a claim only against another row.
    let planned = install.nodes.iter().flat_map(|node| node.plan.iter().map(move |row| (row.span, node)));
    let planned: FxHashMap<Span, &Node<'_>> = planned.collect();
    let rows = install.plan.iter().filter(|row| row.entrances().is_empty()).filter_map(|row| {
        let (address, name, owner) = (*row.addresses.first()?, row.label()?, planned.get(&row.span));
        let is_listed = |addresses: &[Spanned<IpAddr>]| addresses.iter().any(|own| own.value == address.value);
        let is_rival = |own: &&PlanRow| {
            own.label() != Some(name)
                && owner.is_none_or(|node| !is_listed(&node.assigned) && is_listed(&own.addresses))
        };
        let is_another = |(_, node): &(Span, &Node<'_>)| node.plan.first().is_some_and(is_rival);
        holders(address.value).iter().any(is_another).then(|| (address, name.to_owned()))
    });
    let claims = machines.chain(rows).chain(routers.map(|router| (router, "the router".to_owned())));
    claims.map(|(address, by)| (address.value, Claim { span: address.span, by, is_node: false })).collect()
}

fn describe(address: IpAddr, claims: &[Claim]) -> Finding {
    let machines = match claims.iter().all(|claim| claim.by == claims[0].by) {
        true if claims.len() == 2 => "two machines".to_owned(),
        true => spelling::count(claims.len(), "machine"),
        false => spelling::and_list(claims.iter().map(|claim| &claim.by)),
    };
    let message = format!("{machines} are {} given {address}", if claims.len() > 2 { "all" } else { "both" });
    let label = |claim: &Claim| (claim.span, format!("this is {}", claim.by));
    let (span, text) = label(claims.iter().rfind(|claim| claim.is_node).unwrap_or(&claims[0]));
    Finding::error(message, span, text)
        .labels(claims.iter().map(label))
        .help("Connections would reach one or the other at random. Give each an address of its own.")
}

/// Where only DNS speaks of the nodes, `master1` and `master2` on one address look like one node.
fn twin_records(node: &Node<'_>) -> Option<Finding> {
    let stem = |record: &&Record| {
        let label = record.name.first_label();
        let stem = label.trim_end_matches(|c: char| c.is_ascii_digit());
        Some((stem.to_owned(), label[stem.len()..].parse::<u32>().ok()?))
    };
    let first = node.records.first()?;
    let is_twin = |other: &&&Record| {
        other.data == first.data && stem(other).zip(stem(first)).is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
    };
    let twin = node.records[1..].iter().find(is_twin)?;
    describe_records(first, twin)
}

/// So do `master1` and `worker1`. The bootstrap machine is often used again as a worker, and a compact
/// cluster's nodes may go by both names.
fn two_roles(install: &Install<'_>, node: &Node<'_>) -> Option<Finding> {
    let domain = install.domain.as_ref().filter(|_| install.method == Method::Upi && node.assigned.is_empty())?;
    let named =
        |role| node.records.iter().find(|own| own.name.is_within(&domain.value) && role_named(&own.name) == Some(role));
    let master = named(Role::ControlPlane)?;
    let has_workers = || install.nodes.iter().any(|other| other.role() == Role::Worker);
    let other = named(Role::Bootstrap).or_else(|| named(Role::Worker).filter(|_| has_workers()))?;
    let finding = describe_records(master, other).filter(|_| master.data == other.data)?;
    let is_proven =
        named(Role::Bootstrap).is_some() && install.nodes_in(Role::ControlPlane).count() > 0 && !install.is_running();
    Some(Finding { severity: Severity::error_if(is_proven), ..finding }.explaining(&["address/replica-count"]))
}

fn describe_records(first: &Record, second: &Record) -> Option<Finding> {
    let claim = |record: &Record| Claim { span: record.data_span, by: record.name.to_string(), is_node: true };
    Some(describe(first.address()?, &[claim(first), claim(second)]))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const DHCP: &str = "dhcp/dhcpd.conf";

    #[test]
    fn a_copied_reservation_is_one_finding() {
        let lab = Lab::bind().replace(DHCP, "10.30.0.33", "10.30.0.32");
        lab.errs(RULE.id, &["are both given 10.30.0.32"]);
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn other_machines_count_too() {
        let printer =
            |mac| format!("host printer {{ hardware ethernet 52:54:00:1e:00:{mac}; fixed-address 10.30.0.41; }}\n");
        Lab::bind().append(DHCP, &printer(99)).errs(RULE.id, &["app1 and printer"]);
        Lab::bind().append(DHCP, &printer(41)).is_quiet(RULE.id);
        Lab::bind().replace(DHCP, "routers 10.30.0.1", "routers 10.30.0.41").errs(RULE.id, &["the router"]);
    }

    #[test]
    fn records_alone_can_show_it() {
        let lab = Lab::bind().remove("dhcp").remove("haproxy");
        lab.clone()
            .replace("named/acme.test.zone", "10.30.0.33", "10.30.0.32")
            .errs(RULE.id, &["cp2.prod.acme.test and cp3.prod.acme.test"]);
        lab.append("named/acme.test.zone", "rack7.prod A 10.30.0.32\n")
            .abstains(RULE.id, "no DHCP files or static addresses");
    }

    #[test]
    fn records_of_two_roles_show_it_too() {
        let moved = |from, to| Lab::bind().remove("dhcp").replace("named/acme.test.zone", from, to);
        moved("10.30.0.42", "10.30.0.31").warns(RULE.id, &["cp1.prod.acme.test and app2"]);
        moved("10.30.0.30", "10.30.0.31").errs(RULE.id, &["cp1.prod.acme.test and boot"]);
        moved("10.30.0.30", "10.30.0.42").abstains(RULE.id, "no DHCP files or static addresses");
    }
}
