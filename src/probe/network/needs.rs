//! The plan for everything that an install needs. It holds no host that the files do not name.

use std::net::IpAddr;

use indexmap::IndexMap;

use super::{Plan, Talk, Target, connect, sntp};
use crate::formats::url::Url;
use crate::infer::{Hostname, HostnameSource, Install, Node, Service};
use crate::network::proxy::{Client, Environment, Way, url_fault};
use crate::network::registries::{Registry, registries};
use crate::policy::live::POLICY;
use crate::policy::needs::Members;
use crate::site::balancer::MemberState;
use crate::site::cluster::Method;
use crate::site::observed::{OUTSIDE_NAME, Party, Suffix, Topic};
use crate::site::proxy::{ProxyScope, Purpose};
use crate::site::{Host, Name};
use crate::source::{Span, Spanned};

const HTTP: u16 = 80;
const HTTPS: u16 = 443;

impl Plan {
    pub fn of(install: &Install<'_>) -> Self {
        let mut plan = Self::default();
        plan.add_names(install);
        plan.add_numbered_names(install);
        for (index, service) in install.services.iter().enumerate() {
            plan.add_service(install, index, service);
        }
        plan.add_proxies_and_mirrors(install);
        for endpoint in install.cluster.iter().flat_map(|cluster| &cluster.endpoints) {
            let party = Party::Endpoint { kind: endpoint.kind, verifies_certificate: endpoint.verifies_certificate };
            let talk = Talk { tls: endpoint.tls, requests: Vec::new() };
            match (endpoint.port, endpoint.host.value.name()) {
                (Some(port), _) => plan.visit_once(Target::new(install, party, endpoint.host.clone(), port, talk)),
                (None, Some(name)) if name.parent().is_some() => {
                    plan.ask(endpoint.host.span.holding(name.clone()), Topic::Host(party));
                }
                (None, _) => {}
            }
        }
        for host in install.site.time_sources().into_iter().filter_map(|source| source.host.into_known()) {
            // The cluster's own nodes serve the time only once they run.
            let is_a_node = |address: &IpAddr| address.is_loopback() || install.node_at(*address).is_some();
            if !install.dns.addresses_of(&host.value).iter().any(is_a_node) {
                plan.visit_once(Target::new(install, Party::TimeSource, host, sntp::PORT, Talk::default()));
            }
        }
        plan.add_outsiders(install);
        plan
    }

    fn add_outsiders(&mut self, install: &Install<'_>) {
        if install.method == Method::Cloud {
            return;
        }
        let searched =
            install.nodes.iter().flat_map(Node::search_domains).map(|domain| (domain.clone(), Suffix::Searched));
        let own = install.domain.iter().map(|domain| (domain.clone(), Suffix::ClusterDomain));
        let base = install.expand("{base-domain}").map(|domain| (domain, Suffix::BaseDomain));
        let implied = own.chain(base).filter(|_| install.method != Method::OpenshiftAnsible);
        for (domain, suffix) in searched.chain(implied) {
            if !domain.value.is_empty() {
                self.ask(domain.map(|domain| domain.child(OUTSIDE_NAME)), Topic::Outsider(suffix));
            }
        }
    }

    fn visit_once(&mut self, target: Target) {
        let is_same = |other: &Target| {
            (other.party, &other.host.value, other.port) == (target.party, &target.host.value, target.port)
        };
        if !self.targets.iter().any(is_same) {
            self.visit(target);
        }
    }

    fn add_names(&mut self, install: &Install<'_>) {
        for (index, needed) in install.names.iter().enumerate() {
            let any_name = needed.wildcard.then(|| needed.name.child("any-route"));
            for name in any_name.into_iter().chain([needed.sample.clone()]) {
                self.ask(needed.span.holding(name), Topic::Needed(index));
            }
        }
        for node in install.present_nodes() {
            names_of(install, node).into_iter().for_each(|name| self.ask(name, Topic::Node));
            if let Some(address) = node.address {
                self.ask(address.map(Name::reverse), Topic::Pointer(address.value));
            }
        }
    }

    fn add_numbered_names(&mut self, install: &Install<'_>) {
        let needs = install.needs.iter().flat_map(|needs| &needs.node_records);
        for need in needs.filter(|need| install.holds(&need.when).always()) {
            let patterns = (0..install.nodes_in(need.role).count())
                .map(|index| (need.name.replace("{index}", &index.to_string()), Topic::Numbered));
            for (pattern, topic) in patterns.chain([(need.service.clone(), Topic::NumberedList)]) {
                install.expand(&pattern).into_iter().for_each(|name| self.ask(name, topic));
            }
        }
    }

    fn add_service(&mut self, install: &Install<'_>, index: usize, service: &Service<'_>) {
        let talk = Talk { tls: service.need.tls, requests: POLICY.requests_for(service.need) };
        let has_internal_name = install.names_of(service.need.front).any(|name| name.need.internal);
        let names = install.names_of(service.need.front);
        let mut usual = None;
        for name in names.filter(|name| name.need.internal || !service.need.internal || !has_internal_name) {
            let host = name.span.holding(Host::Name(name.sample.clone()));
            let target = Target::new(install, Party::Front(index), host, service.port, talk.clone());
            usual.get_or_insert_with(|| target.clone());
            self.visit(target);
        }
        let Some(front) = usual else { return };
        let member = |span: Span, declared: Vec<IpAddr>, port: u16| Target {
            party: Party::Member(index),
            host: span.holding(front.host.value.clone()),
            port,
            declared,
            follows_dns: false,
            talk: talk.clone(),
        };
        for membership in
            service.memberships.iter().filter(|membership| membership.member.state != MemberState::CommentedOut)
        {
            let Some(port) = membership.member.port_for(service.port) else { continue };
            let by_its_own_name =
                membership.member.host.clone().into_known().filter(|_| membership.addresses.is_empty());
            self.visit(match by_its_own_name {
                Some(host) => Target::new(install, Party::Member(index), host, port, talk.clone()),
                None => member(membership.member.span, membership.addresses.clone(), port),
            });
        }
        if service.memberships.is_empty() {
            let roles = || service.need.members.iter().chain(&service.need.members_while_installing);
            let serves = |node: &&Node<'_>| roles().any(|role| matches!(role, Members::Role(role) if node.is(*role)));
            for address in install.present_nodes().filter(serves).filter_map(|node| node.address) {
                self.visit(member(address.span, vec![address.value], service.port));
            }
        }
    }

    /// A mirror is tried the way that the cluster would take: directly, or by a CONNECT to the proxy.
    fn add_proxies_and_mirrors(&mut self, install: &Install<'_>) {
        let Some(cluster) = install.cluster else { return };
        let environments = Environment::all(&install.site.proxies);
        let mut environment = environments.into_iter().find(|environment| *environment.scope == ProxyScope::Cluster);
        let mut proxies = IndexMap::new();
        if let Some(environment) = &mut environment {
            environment.automatic = cluster.subnets().map(|subnet| format!("{},", subnet.network)).collect();
            let urls = environment.variables.iter().filter(|variable| variable.purpose != Purpose::Exceptions);
            for target in urls.filter_map(|variable| proxy(install, variable.value.known()?)) {
                proxies.entry((target.host.value.clone(), target.port)).or_insert(target);
            }
        }
        for Registry { host, port, span, .. } in registries(cluster) {
            let port = port.unwrap_or(HTTPS);
            match environment.as_ref().map(|environment| environment.way(Client::Go, Purpose::Https, &host, port)) {
                None | Some(Way::Direct(_)) => {
                    let talk = Talk { tls: true, requests: vec![POLICY.registry_request.clone()] };
                    self.visit_once(Target::new(install, Party::Mirror, span.holding(host), port, talk));
                }
                Some(Way::Proxied { proxy: variable, .. }) => {
                    let chosen = variable.value.known().and_then(|url| proxy(install, url));
                    let chosen = chosen.and_then(|chosen| proxies.get_mut(&(chosen.host.value, chosen.port)));
                    let request = format!("CONNECT {}", connect::authority(&host, port));
                    if let Some(chosen) = chosen.filter(|chosen| !chosen.talk.requests.contains(&request)) {
                        chosen.talk.requests.push(request);
                    }
                }
                Some(Way::Unknown(_)) => {}
            }
        }
        proxies.into_values().for_each(|target| self.visit(target));
    }
}

/// None for a URL that clients misread, whose "host" may be a part of its password.
fn proxy(install: &Install<'_>, url: Spanned<&String>) -> Option<Target> {
    let parts = Url::new(url.value);
    let tls = parts.scheme_is("https");
    let is_http = tls || parts.scheme_is("http") || parts.scheme.is_none();
    if !is_http || url_fault(url.value).is_some_and(|fault| !fault.go_reads_it) {
        return None;
    }
    let (party, host) = (Party::Proxy { has_login: parts.login.is_some() }, url.span.holding(Host::new(parts.host())));
    Some(Target::new(install, party, host, parts.port_or_default().unwrap_or(HTTP), Talk { tls, requests: Vec::new() }))
}

/// The names in its records; without any, the one that it will have, if the user must provide it.
fn names_of(install: &Install<'_>, node: &Node<'_>) -> Vec<Spanned<Name>> {
    let mut names: Vec<Spanned<Name>> =
        node.records.iter().map(|record| record.span.holding(record.name.clone())).collect();
    let reached_as = node.machines.iter().filter_map(|machine| machine.reached_as.as_ref());
    names.extend(reached_as.filter_map(|host| Some(host.span.holding(host.value.name()?.clone()))));
    if let Hostname::Known { name, source: HostnameSource::Configured | HostnameSource::Dhcp } = &node.hostname
        && names.is_empty()
        && matches!(install.method, Method::Upi | Method::AgentNone)
    {
        let domain = install.domain.as_ref().filter(|_| !name.value.contains('.'));
        names.push(name.as_ref().map(|name| domain.map_or_else(|| Name::new(name), |domain| domain.value.child(name))));
    }
    names.retain(|name| name.value.parent().is_some());
    names
}

#[cfg(test)]
mod tests {
    use super::Plan;
    use crate::testing::Lab;

    #[test]
    fn the_scheme_of_a_bmc_decides_its_probe_in_any_letter_case() {
        for (scheme, wanted) in
            [("ipmi", None), ("IPMI", None), ("Redfish", Some((443, true))), ("redfish+HTTP", Some((80, false)))]
        {
            let lab = Lab::example("ipi-baremetal").replace("install-config.yaml", "redfish-virtualmedia", scheme);
            let plan = lab.install(Plan::of);
            let bmc = plan.targets.iter().find(|target| target.host.value.to_string() == "10.62.9.11");
            assert_eq!(bmc.map(|target| (target.port, target.talk.tls)), wanted, "{scheme}");
        }
    }
}
