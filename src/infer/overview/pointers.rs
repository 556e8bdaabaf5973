//! By JSON pointer into an overview: where each value is written, and which are not to be relied on.

use super::machines::Link;
use super::trust;
use crate::infer::{Hostname, Install, Node, Service};
use crate::network::resolve::Outcome;
use crate::site::balancer::Pool;
use crate::site::cluster::Cluster;
use crate::site::proxy::Purpose;
use crate::source::{Maybe, Span};

/// The line that gives a value, such as `/nodes/2/address`, or else the thing that it belongs to.
pub fn place_of(install: &Install<'_>, pointer: &str) -> Option<Span> {
    let steps: Vec<&str> = pointer.split('/').skip(1).collect();
    let index = |step: &str| step.parse::<usize>().ok();
    let written =
        |key| install.site.install_configs.first().map(|config| config.at(key)).filter(|field| field.is_written());
    match steps[..] {
        ["name" | "domain"] => Some(install.span),
        ["cluster", "fips"] => written("fips").map(|field| field.span()).or(Some(install.span)),
        ["cluster", field] => Some(in_cluster(install.cluster?, field).unwrap_or(install.span)),
        ["proxy", field] => {
            let purpose = match field {
                "http" => Purpose::Http,
                "https" => Purpose::Https,
                _ => Purpose::Exceptions,
            };
            let setting = trust::proxy_setting(install, purpose).map(|variable| variable.value.span);
            setting.or(written("proxy").map(|field| field.key)).or(Some(install.span))
        }
        ["nodes", at, ref rest @ ..] => {
            let node = install.nodes.get(index(at)?)?;
            Some(rest.first().and_then(|field| in_node(node, field)).unwrap_or(node.span))
        }
        ["machines", at, ..] => install.servers.get(index(at)?)?.span(),
        ["time_sources", ..] => Some(install.site.time_sources().first().map_or(install.span, |own| own.host.span)),
        ["names", at, ..] => {
            let name = install.names.get(index(at)?)?;
            Some(name.answer.records().first().map_or(name.span, |record| record.span))
        }
        ["services", at, ref rest @ ..] => in_service(install.services.get(index(at)?)?, rest),
        ["certificates", at, ..] => trust::certificates(install).nth(index(at)?).map(|certificate| certificate.span),
        _ => None,
    }
}

fn in_cluster(cluster: &Cluster, field: &str) -> Option<Span> {
    Some(match field {
        "base_domain" => cluster.base_domain.as_ref()?.span,
        "platform" => cluster.platform.as_ref()?.span,
        "architecture" => cluster.architecture.as_ref()?.span,
        "network_type" => cluster.network_type.as_ref()?.span,
        "control_plane_replicas" => cluster.control_plane?.span,
        "worker_replicas" => cluster.workers?.span,
        "machine_networks" => cluster.machine_networks.first()?.span,
        "pod_networks" => cluster.pod_networks.first()?.network.span,
        "service_networks" => cluster.service_networks.first()?.span,
        "api_vips" => cluster.api_vips.first()?.span,
        "ingress_vips" => cluster.ingress_vips.first()?.span,
        "mirrors" => cluster.mirrors.first()?.mirrors.first()?.span,
        _ => return None,
    })
}

fn in_node(node: &Node<'_>, field: &str) -> Option<Span> {
    Some(match (field, &node.hostname) {
        ("address" | "address_source", _) => node.address?.span,
        ("role" | "roles", _) => node.role_source.span,
        ("macs", _) => node.macs.first()?.span,
        ("hostname" | "hostname_source", Hostname::Known { name, .. }) => name.span,
        ("gateway", _) => Link::of(node).gateway?.span,
        ("prefix_length", _) => Link::of(node).prefix_length?.span,
        ("name_servers", _) => node.name_servers().first()?.span,
        ("vlan", _) => Link::of(node).vlan?.span,
        ("mtu", _) => Link::of(node).mtu?.span,
        ("bmc", _) => Link::of(node).bmc?.span,
        ("dns_names", _) => node.records.first()?.span,
        ("ptr", _) => node.pointers.records().first()?.span,
        _ => return None,
    })
}

fn in_service(service: &Service<'_>, steps: &[&str]) -> Option<Span> {
    let pools = service.pools();
    let ["pools", at, rest @ ..] = steps else { return pools.first().map(|(_, pool)| pool.span) };
    let (_, pool) = pools.get(at.parse::<usize>().ok()?)?;
    let ["members", at, ..] = rest else { return Some(pool.span) };
    pool.members.get(at.parse::<usize>().ok()?).map(|member| member.span)
}

/// The lists that may lack entries, and the flags that are false only for want of a value.
pub(super) fn unknown(install: &Install<'_>) -> Vec<String> {
    let site = &install.site;
    let has_hidden_members = site.balancers.iter().any(|balancer| {
        let is_partial = |pool: &Pool| !pool.gaps.is_empty();
        !balancer.gaps.is_empty() || balancer.pools.iter().any(is_partial)
    });
    let lacks_pools = install.needs_balancer() && (site.balancers.is_empty() || has_hidden_members);
    let has_hidden_leases = site.dhcp_servers.iter().any(|server| !server.gaps.is_empty());
    let trusted = install.cluster.and_then(|cluster| cluster.trust_bundle.as_ref());
    let has_hidden_certificates = site.bundles.iter().any(|bundle| bundle.has_placeholder())
        || trusted.is_some_and(|bundle| bundle.value.as_ref().is_none_or(|bundle| bundle.has_placeholder()));

    let mut unknown = Vec::new();
    let mut note = |owner: std::fmt::Arguments<'_>, fields: &[(&str, bool)]| {
        unknown
            .extend(fields.iter().filter(|(_, is_unknown)| *is_unknown).map(|(field, _)| format!("{owner}/{field}")));
    };
    note(
        format_args!(""),
        &[
            ("nodes", install.nodes.is_empty() || has_hidden_members || has_hidden_leases),
            ("machines", install.servers.is_empty()),
            ("time_sources", site.time_sources().iter().any(|source| source.host.value.is_none())),
            ("names", install.domain.is_none()),
            ("certificates", trust::certificates(install).next().is_none() || has_hidden_certificates),
        ],
    );
    if let Some(cluster) = install.cluster {
        let is_read = |key| site.install_configs.first().is_some_and(|config| !config.at(key).is_unknown());
        let has_blank = |vips: &[Maybe<std::net::IpAddr>]| vips.iter().any(|vip| vip.value.is_none());
        let has_blank_mirror =
            cluster.mirrors.iter().flat_map(|mirror| &mirror.mirrors).any(|mirror| mirror.value.is_none());
        let are_mirrors_read = is_read("imageDigestSources") && is_read("imageContentSources");
        note(
            format_args!("/cluster"),
            &[
                ("fips", cluster.fips.is_none() && !is_read("fips")),
                ("machine_networks", cluster.machine_networks.is_empty()),
                ("pod_networks", cluster.pod_networks.is_empty()),
                ("service_networks", cluster.service_networks.is_empty()),
                ("api_vips", has_blank(&cluster.api_vips)),
                ("ingress_vips", has_blank(&cluster.ingress_vips)),
                ("mirrors", has_blank_mirror || (cluster.mirrors.is_empty() && !are_mirrors_read)),
            ],
        );
    }
    for (index, node) in install.nodes.iter().enumerate() {
        note(
            format_args!("/nodes/{index}"),
            &[
                ("macs", node.macs.is_empty()),
                ("dns_names", node.records.is_empty() && node.pointers.doubt().is_some()),
                ("ptr", node.pointers.doubt().is_some()),
                ("pools", lacks_pools),
                ("name_servers", node.name_servers().is_empty()),
            ],
        );
    }
    for (index, name) in install.names.iter().enumerate() {
        let is_open = !matches!(name.answer.outcome, Outcome::Found(_) | Outcome::Absent(_));
        note(format_args!("/names/{index}"), &[("status", is_open), ("addresses", is_open)]);
    }
    let services = if install.needs_balancer() { install.services.len() } else { 0 };
    (0..services).for_each(|index| note(format_args!("/services/{index}"), &[("pools", lacks_pools)]));
    unknown
}
