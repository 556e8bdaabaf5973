//! The flows that firewalls must let through, and the hosts outside the cluster that it reaches.

use std::net::IpAddr;

use indexmap::IndexSet;

use super::layout::{Layout, Machine};
use super::pools;
use crate::infer::{Install, Job};
use crate::policy::When;
use crate::policy::flows::{Condition, FLOWS, Party};
use crate::policy::needs::Members;
use crate::site::Host;
use crate::site::cluster::{EndpointKind, Method, Role};
use crate::site::proxy::{ProxyScope, Purpose};
use crate::site::request::{Address, is_host_name};

#[derive(Debug)]
pub struct Flow {
    pub from: String,
    pub to: String,
    pub protocol: String,
    pub ports: String,
    pub purpose: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct OutsideHost {
    pub host: String,
    /// Such as `TCP 443`; empty if the files do not say.
    pub port: String,
    pub purpose: String,
}

pub(super) fn flows(layout: &Layout<'_, '_>) -> Vec<Flow> {
    let install = layout.install;
    let mut flows = Vec::new();
    for published in install.site.fleet_clusters.iter().flat_map(|fleet| &fleet.published) {
        let nodes = describe(layout, &Party::Nodes);
        flows.push(Flow {
            from: if matches!(published.service, "APIServer" | "OAuthServer") {
                format!("clients and {nodes}")
            } else {
                nodes
            },
            to: published
                .host
                .as_ref()
                .map_or_else(|| "the hub".to_owned(), |host| format!("the hub ({})", host.value)),
            protocol: "TCP".to_owned(),
            ports: published.ports.clone(),
            purpose: published.service.to_owned(),
        });
    }
    for service in install.services.iter().filter(|_| install.method != Method::Cloud) {
        let need = service.need;
        let mut add = |from: String, to: String| {
            let (protocol, ports) = ("TCP".to_owned(), service.port.to_string());
            flows.push(Flow { from, to, protocol, ports, purpose: need.id.clone() });
        };
        let front = listed(pools::addresses(layout, service));
        let nodes = describe(layout, &Party::Nodes);
        if !need.internal {
            add(format!("clients and {nodes}"), front);
        } else if install.method != Method::SingleNode {
            add(format!("only {nodes}"), front);
        }
        if layout.has_balancer() {
            let members = [need.members_while_installing.as_slice(), &need.members].concat();
            add(named("the load balancer", balancers(install)), with_addresses(layout, &layout.roles_of(&members)));
        }
    }
    for flow in FLOWS.flows.iter().filter(|flow| layout.holds(&flow.when, &flow.given).ever()) {
        flows.push(Flow {
            from: describe(layout, &flow.from),
            to: describe(layout, &flow.to),
            protocol: flow.protocol.clone(),
            ports: flow.ports.clone(),
            purpose: qualified(layout, &flow.purpose, &flow.given),
        });
    }
    flows
}

/// Names the network type that an entry depends on, where the files leave it open.
fn qualified(layout: &Layout<'_, '_>, purpose: &str, given: &[Condition]) -> String {
    let open = given.iter().filter(|_| !layout.holds(&When::default(), given).always());
    open.fold(purpose.to_owned(), |purpose, condition| match condition {
        Condition::NetworkType(name) => format!("{purpose}, if the network type is {name}"),
        _ => purpose,
    })
}

fn describe(layout: &Layout<'_, '_>, party: &Party) -> String {
    let install = layout.install;
    match party {
        Party::Nodes => {
            let networks = install.cluster.into_iter().flat_map(|cluster| cluster.stated_machine_networks());
            match networks.map(|network| network.value).collect::<Vec<_>>() {
                networks if networks.is_empty() => named("the nodes", addresses(layout, layout.machines.iter())),
                networks => named("the nodes", networks),
            }
        }
        Party::ControlPlane => with_addresses(layout, &[Role::Bootstrap, Role::ControlPlane, Role::Arbiter]),
        Party::Routers => with_addresses(layout, &layout.roles_of(&[Members::Router])),
        Party::RendezvousHost => {
            let stated = install.site.agent_configs.iter().map(|config| config.root().at("rendezvousIP").address());
            named("the rendezvous host", stated.filter_map(|address| address.value))
        }
        Party::Bmcs => {
            let endpoints = install.cluster.into_iter().flat_map(|cluster| &cluster.endpoints);
            let bmcs = endpoints.filter(|endpoint| endpoint.kind == EndpointKind::Bmc);
            named("the BMCs", bmcs.flat_map(|bmc| install.dns.addresses_of(&bmc.host.value)))
        }
        Party::NameServers => named("the name servers", used_as(install, &[Job::NameServer])),
        Party::TimeSources => {
            let sources = install.site.time_sources().into_iter().filter_map(|source| source.host.value);
            named("the time sources", sources.flat_map(|host| install.dns.addresses_of(&host)))
        }
        Party::BootServers => named("the DHCP and TFTP servers", used_as(install, &[Job::DhcpServer, Job::BootServer])),
        Party::Other(words) => words.clone(),
    }
}

/// The addresses at which the files count on these jobs.
fn used_as(install: &Install<'_>, jobs: &[Job]) -> Vec<IpAddr> {
    let uses = install.servers.iter().flat_map(|server| &server.uses);
    uses.filter(|own| jobs.contains(&own.job)).map(|own| own.address.value).collect()
}

/// A load balancer may reach its members from any of its addresses.
fn balancers(install: &Install<'_>) -> Vec<IpAddr> {
    let servers = install.servers.iter().filter(|server| server.runs(Job::LoadBalancer));
    servers.flat_map(|server| server.addresses.iter().copied()).collect()
}

fn with_addresses(layout: &Layout<'_, '_>, roles: &[Role]) -> String {
    let present: Vec<Role> = roles.iter().copied().filter(|&role| layout.has(role)).collect();
    let names = listed(if present.is_empty() { roles } else { &present });
    named(&format!("{names} nodes"), addresses(layout, layout.machines_in(roles)))
}

/// Placeholders stand for the rest, unless no address is known at all.
fn addresses<'m>(layout: &Layout<'_, '_>, machines: impl Iterator<Item = &'m Machine>) -> Vec<Address> {
    let all: Vec<Address> = machines.flat_map(|machine| layout.addresses_of(machine)).collect();
    if all.iter().any(|address| address.known().is_some()) { all } else { Vec::new() }
}

/// The words, with the addresses in brackets if there are any.
fn named<T: ToString>(words: &str, addresses: impl IntoIterator<Item = T>) -> String {
    let addresses: IndexSet<String> = addresses.into_iter().map(|address| address.to_string()).collect();
    if addresses.is_empty() { words.to_owned() } else { format!("{words} ({})", listed(addresses)) }
}

fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub(super) fn outside_hosts(layout: &Layout<'_, '_>) -> Vec<OutsideHost> {
    let install = layout.install;
    let tcp = |port: u16| format!("TCP {port}");
    let mut hosts: Vec<OutsideHost> = Vec::new();
    let mut add = |host: &Host, port: String, purpose: &str| {
        // What is no name may be a piece of a URL's password.
        let is_sound = host.name().is_none_or(|name| is_host_name(name.trim_start_matches("*.")));
        let addresses = host.name().map(|_| install.dns.addresses_of(host)).unwrap_or_default();
        let host = OutsideHost { host: named(&host.to_string(), addresses), port, purpose: purpose.to_owned() };
        if is_sound && !hosts.contains(&host) {
            hosts.push(host);
        }
    };
    let proxies = install.site.proxies.iter().filter(|settings| settings.scope == ProxyScope::Cluster);
    let proxies = proxies.flat_map(|settings| &settings.variables).filter(|it| it.purpose != Purpose::Exceptions);
    for url in proxies.filter_map(|variable| variable.value.value.as_deref()) {
        let (host, port) = Host::of_url(url);
        add(&host, tcp(port.unwrap_or(if url.starts_with("https:") { 443 } else { 80 })), "proxy");
    }
    if let Some(cluster) = install.cluster {
        for mirror in cluster.mirrors.iter().flat_map(|mirror| &mirror.mirrors).filter_map(|to| to.value.as_deref()) {
            let (host, port) = Host::of_url(mirror);
            add(&host, tcp(port.unwrap_or(443)), "mirror registry");
        }
        for endpoint in &cluster.endpoints {
            add(&endpoint.host.value, endpoint.port.map(tcp).unwrap_or_default(), &endpoint.kind.to_string());
        }
    }
    for download in install.site.boot_entries.iter().flat_map(|entry| &entry.downloads) {
        add(&download.host, download.port.map(tcp).unwrap_or_default(), "boot images and Ignition files");
    }
    for host in install.site.time_sources().into_iter().filter_map(|source| source.host.value) {
        add(&host, "UDP 123".to_owned(), "time source");
    }
    for outside in FLOWS.outside.iter().filter(|outside| layout.holds(&outside.when, &outside.given).ever()) {
        outside.hosts.iter().for_each(|host| add(&Host::new(host), tcp(outside.port), &outside.purpose));
    }
    hosts
}
