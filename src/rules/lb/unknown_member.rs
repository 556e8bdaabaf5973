use std::net::IpAddr;

use super::routes::{self, ServiceRoute};
use crate::finding::{Finding, Repair, Severity, Subject};
use crate::infer::{Install, Node, PoolMembership};
use crate::policy::needs::Members;
use crate::rules::dns::grounds;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::Host;
use crate::source::{Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "lb/unknown-member",
    severity: Severity::Error,
    summary: "A pool member's address differs from the address of the node that it is meant to be.",
    explanation: "DNS, DHCP or a static address puts the node elsewhere, so the member is down for good, or is another \
        machine. It is an error when the member is named after the node and both DNS and the node's own \
        address contradict it, and a warning when less is known.",
    follows_from: &["address/dns-mismatch", "address/duplicate"],
    check: Check::Site(check),
};

struct Stray<'i, 'a> {
    port: u16,
    membership: &'i PoolMembership<'a>,
    address: IpAddr,
    node: &'i Node<'a>,
    own: Spanned<IpAddr>,
    is_proven: bool,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let routes = routes::with_roles(install)?;
    let strays =
        routes.iter().flat_map(|route| strays(install, route).into_iter().map(|stray| (route.balancer.span, stray)));
    findings.extend(grouped(strays).values().filter_map(|strays| describe(install, strays)));
    Ok(())
}

fn strays<'i, 'a>(install: &'i Install<'a>, route: &ServiceRoute<'i, 'a>) -> Vec<Stray<'i, 'a>> {
    let holds = route.holds(install);
    let is_wanted = |node: &Node<'_>| {
        let need = route.service.need;
        let while_installing = need.members_while_installing.iter().filter(|_| route.wants_bootstrap(install));
        need.members.iter().chain(while_installing).any(|members| match members {
            Members::Router => node.is(routes::router_role(install)),
            Members::Role(role) => node.is(*role),
        })
    };
    let has_line =
        |index: usize| holds[index] || route.memberships.iter().any(|membership| membership.node == Some(index));
    let mut absent = install
        .nodes
        .iter()
        .enumerate()
        .filter(|&(index, node)| !has_line(index) && routes::is_corroborated(node) && is_wanted(node));
    let stray = |membership: &'i PoolMembership<'a>| {
        let &address = membership.addresses.first().filter(|address| !address.is_loopback())?;
        let placed = routes::node_of(install, membership);
        let namesake = placed.filter(|node| !membership.addresses.iter().any(|&address| node.has_address(address)));
        // An address that only the pool knows, beside a node that the pool lacks, was meant for that node.
        let is_stranger = placed.is_none_or(|node| !routes::is_corroborated(node));
        let node = namesake.or_else(|| is_stranger.then(|| absent.next()).flatten().map(|(_, node)| node))?;
        let own = node.addresses().find(|own| own.value.is_ipv4() == address.is_ipv4())?;
        let is_proven = namesake.is_some() && !node.records.is_empty() && !node.assigned.is_empty();
        Some(Stray { port: route.service.port, membership, address, node, own, is_proven })
    };
    route.serving().filter_map(stray).collect()
}

fn describe(install: &Install<'_>, strays: &[Stray<'_, '_>]) -> Option<Finding> {
    let first = strays.first()?;
    let nodes = grouped(strays.iter().map(|stray| (&stray.node.name, ())));
    let message = match nodes.len() {
        1 => format!("the load balancer connects to {}, but {} is {}", first.address, first.node, first.own.value),
        _ => format!("the load balancer has other addresses for {} than their own", spelling::and_list(nodes.keys())),
    };
    let labels = strays.iter().flat_map(|stray| {
        let holder = install.node_at(stray.address).filter(|node| routes::is_corroborated(node));
        let whose = holder.map_or_else(|| "no node's address".to_owned(), ToString::to_string);
        [
            (stray.membership.member.host.span, format!("{} is {whose}", stray.address)),
            (stray.own.span, format!("{} is {}", stray.node, stray.own.value)),
        ]
    });
    let finding = routes::labelled(Severity::error_if(strays.iter().any(|stray| stray.is_proven)), message, labels)?
        .about(strays.iter().map(|stray| Subject::Port(stray.port)))
        .help("The member would be down for good, with `no route to host`. Make the addresses agree.");
    let repairable = strays.iter().filter(|stray| {
        stray.is_proven && matches!(stray.membership.member.host.value, Some(Host::Address(IpAddr::V4(_))))
    });
    Some(repairable.fold(finding, |finding, stray| {
        let repair = Repair::Replace { span: stray.membership.member.host.span, text: stray.own.value.to_string() };
        // With another node's address, it may be the label that is wrong.
        let is_sure = grounds::is_settled(stray.node) && install.node_at(stray.address).is_none();
        finding.repair(repair.inferred(grounds::of_node(stray.node), is_sure))
    }))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;

    #[test]
    fn a_mistyped_address_is_one_finding_and_is_repaired() {
        let lab = changed("10.10.0.11:6443", "10.10.0.111:6443");
        lab.errs(RULE.id, &["10.10.0.111", "master1 is 10.10.0.11"]);
        lab.finds_only(&[RULE.id]);
        lab.repaired().is_clean();
    }

    #[test]
    fn labels_are_free_text() {
        changed("master1 10.10.0.11:6443", "second 10.10.0.111:6443").warns(RULE.id, &["master1 is 10.10.0.11"]);
        changed("master1 10.10.0.11:6443", "second 10.10.0.11:6443").is_clean();
    }
}
