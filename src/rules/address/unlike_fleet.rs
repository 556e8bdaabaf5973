//! A cluster that breaks the pattern of its fleet.

use std::net::IpAddr;

use super::clashes::members;
use crate::finding::{Finding, Severity};
use crate::infer::{Hostname, Install, Node};
use crate::rules::grouped::grouped;
use crate::rules::peers::{Compared, Peer, Statement, Suspect};
use crate::rules::{Check, Rule};
use crate::site::Name;
use crate::source::Spanned;

pub const RULE: Rule = Rule {
    id: "address/unlike-fleet",
    severity: Severity::Warning,
    summary: "One cluster's domain, name server, time source or gateway breaks the pattern of its fleet.",
    explanation: "The clusters of a hub are copied from one another. If only one cluster has a value, and it is one \
        character away from the value that two thirds of them share, it is probably a typing error. The rule also \
        reports a host name that lies under another cluster's domain, when the other clusters use their own domains.",
    follows_from: &["address/unlike-peers", "address/unusable-gateway", "dns/wrong-server"],
    check: Check::BetweenSites(check),
};

type Reading = fn(&Install<'_>) -> Statement;

const COMPARED: &[Compared<Reading>] = &[
    Compared {
        what: "base domain",
        suspect: Suspect::Slip,
        symptom: "The cluster's names would not resolve.",
        of: |install| {
            let domain = install.cluster.and_then(|cluster| cluster.base_domain.clone());
            domain.map(|domain| domain.map(|name| name.to_string())).into_iter().collect()
        },
    },
    Compared {
        what: "name server",
        suspect: Suspect::Slip,
        symptom: "Lookups would fail, or wait for the next server.",
        // One in its own subnet is its own.
        of: |install| {
            let Some(node) = install.nodes.first() else { return Vec::new() };
            let networks = || node.machines.iter().flat_map(|machine| machine.addresses());
            let distant =
                node.name_servers().into_iter().filter(|own| !networks().any(|near| near.value.contains(own.value)));
            distant.map(|own| own.map(|address| address.to_string())).collect()
        },
    },
    Compared {
        what: "time source",
        suspect: Suspect::Slip,
        symptom: "The hosts' clocks would not be set.",
        of: |install| {
            let sources = install.cluster.into_iter().flat_map(|cluster| &cluster.time_sources);
            sources.filter_map(|source| Some(source.known()?.map(ToString::to_string))).collect()
        },
    },
    Compared {
        what: "gateway host number",
        suspect: Suspect::Slip,
        symptom: "With a wrong gateway the cluster does not reach its hub.",
        // With more nodes, those are better witnesses.
        of: |install| {
            let [node] = &install.nodes[..] else { return Vec::new() };
            let position = |gateway: Spanned<IpAddr>| {
                let mut networks = node.machines.iter().flat_map(|machine| machine.addresses());
                match (gateway.value, networks.find(|own| own.value.contains(gateway.value))?.value.network()) {
                    (IpAddr::V4(own), IpAddr::V4(first)) => {
                        Some(gateway.span.holding((own.to_bits() - first.to_bits()).to_string()))
                    }
                    _ => None,
                }
            };
            node.gateways().into_iter().filter_map(position).collect()
        },
    },
    Compared {
        what: "host name domain",
        suspect: Suspect::Any,
        symptom: "The name was probably left from the cluster that this one was copied from.",
        of: |install| {
            let (Some(domain), Some(cluster)) = (&install.domain, install.cluster) else { return Vec::new() };
            let under = |node: &Node<'_>| {
                let Hostname::Known { name, .. } = &node.hostname else { return None };
                let parent = Name::new(Name::new(&name.value).parent()?);
                let is_sibling = parent.parent() == Some(&*cluster.base_domain.as_ref()?.value);
                let shown =
                    if parent == domain.value { "the cluster's own domain".to_owned() } else { parent.to_string() };
                is_sibling.then(|| name.span.holding(shown))
            };
            install.nodes.iter().filter_map(under).collect()
        },
    },
];

fn check(installs: &[Install<'_>], findings: &mut Vec<(usize, Finding)>) {
    let members = members(installs);
    let real = members.iter().filter(|member| !member.lies_among_samples);
    for fleet in grouped(real.map(|member| (member.fleet.hubs.first(), member))).into_values() {
        for compared in COMPARED {
            let statements = |site: usize| vec![(compared.of)(&installs[site])];
            let peers: Vec<_> =
                fleet.iter().map(|own| Peer { name: &own.name.value, statements: statements(own.site) }).collect();
            let odd = compared.odd_ones(&peers, "other clusters").into_iter();
            findings.extend(odd.map(|(index, finding)| (fleet[index].site, finding)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_base_domain_one_letter_off_is_a_slip_and_another_domain_is_not() {
        let with = |domain| Lab::example("fleet").replace("clusters/dock.yaml", "baseDomain: acme.test", domain);
        with("baseDomain: acme.tset").warns(RULE.id, &["dock has the base domain acme.tset", "2 other clusters"]);
        with("baseDomain: partner.test").is_quiet(RULE.id);
    }
}
