//! The flows that firewalls must let through, and the hosts outside the cluster that it reaches.

use super::layout::Layout;
use super::pools;
use crate::policy::When;
use crate::policy::flows::{Condition, FLOWS, Party};
use crate::policy::needs::Members;
use crate::site::Host;
use crate::site::cluster::{Method, Role};
use crate::site::proxy::{ProxyScope, Purpose};
use crate::site::request::is_host_name;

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
            add("the load balancer".to_owned(), with_addresses(layout, &layout.roles_of(&members)));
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
    match party {
        Party::Nodes => {
            let networks = layout.install.cluster.into_iter().flat_map(|cluster| cluster.stated_machine_networks());
            match listed(networks.map(|network| network.value)) {
                networks if networks.is_empty() => "the nodes".to_owned(),
                networks => format!("the nodes ({networks})"),
            }
        }
        Party::ControlPlane => with_addresses(layout, &[Role::Bootstrap, Role::ControlPlane, Role::Arbiter]),
        Party::Routers => with_addresses(layout, &layout.roles_of(&[Members::Router])),
        Party::Other(words) => words.clone(),
    }
}

fn with_addresses(layout: &Layout<'_, '_>, roles: &[Role]) -> String {
    let present: Vec<Role> = roles.iter().copied().filter(|&role| layout.has(role)).collect();
    let addresses: Vec<_> = layout.machines_in(roles).flat_map(|machine| layout.addresses_of(machine)).collect();
    let names = listed(if present.is_empty() { roles } else { &present });
    if addresses.is_empty() || addresses.iter().any(|address| address.known().is_none()) {
        format!("{names} nodes")
    } else {
        format!("{names} nodes ({})", listed(addresses))
    }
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
        let host = OutsideHost { host: host.to_string(), port, purpose: purpose.to_owned() };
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
