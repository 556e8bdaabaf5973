//! What was understood of a site, as plain data: for `preshift show`, and for policies to question.

mod machines;
mod pointers;
mod trust;

use std::net::IpAddr;

use serde::Serialize;

use machines::Link;
pub use machines::MachineOverview;
pub use pointers::place_of;
pub use trust::{CertificateOverview, ProxyOverview};

use super::{Hostname, HostnameSource, Install, NeededName, Node, Service};
use crate::network::resolve::Outcome;
use crate::settings::Phase;
use crate::site::balancer::MemberState;
use crate::site::cluster::{Cluster, Method, Role, Setting};
use crate::source::{SortOn, Span, secrets, spelling};

/// A `null` is a value that the files do not give. `schemas/show.schema.json` describes it.
#[derive(Debug, Serialize)]
pub struct SiteOverview {
    pub name: String,
    pub domain: Option<String>,
    pub release: String,
    pub release_evidence: Vec<String>,
    pub method: Method,
    pub method_evidence: &'static str,
    pub phase: Option<Phase>,
    pub files: Vec<FileOverview>,
    pub cluster: Option<ClusterOverview>,
    pub nodes: Vec<NodeOverview>,
    /// Those that are no nodes.
    pub machines: Vec<MachineOverview>,
    pub time_sources: Vec<String>,
    pub names: Vec<NameOverview>,
    pub services: Vec<ServiceOverview>,
    pub proxy: Option<ProxyOverview>,
    pub certificates: Vec<CertificateOverview>,
    /// JSON pointers to the values that the files give only in part, or not at all.
    pub unknown: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct FileOverview {
    pub path: String,
    /// Why it is in the site.
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct ClusterOverview {
    pub name: Option<String>,
    pub base_domain: Option<String>,
    pub platform: Option<String>,
    pub architecture: Option<String>,
    pub fips: bool,
    pub network_type: Option<String>,
    pub control_plane_replicas: Option<u32>,
    pub worker_replicas: Option<u32>,
    pub machine_networks: Vec<String>,
    pub pod_networks: Vec<String>,
    pub service_networks: Vec<String>,
    pub api_vips: Vec<IpAddr>,
    pub ingress_vips: Vec<IpAddr>,
    pub mirrors: Vec<String>,
    /// `path:line`, as is every `at`.
    pub at: String,
}

#[derive(Debug, Serialize)]
pub struct NodeOverview {
    pub name: String,
    pub role: Role,
    pub roles: Vec<Role>,
    pub role_evidence: String,
    pub address: Option<IpAddr>,
    /// `static` or `dhcp`.
    pub address_source: Option<&'static str>,
    pub macs: Vec<String>,
    pub hostname: Option<String>,
    /// `configured`, `dhcp` or `ptr`.
    pub hostname_source: Option<&'static str>,
    pub dns_names: Vec<String>,
    pub ptr: Vec<String>,
    /// The ports that lead to it.
    pub pools: Vec<u16>,
    pub gateway: Option<IpAddr>,
    pub prefix_length: Option<u8>,
    pub name_servers: Vec<IpAddr>,
    /// 0 for a static address that is on no VLAN.
    pub vlan: Option<u16>,
    pub mtu: Option<u32>,
    /// The host of its BMC.
    pub bmc: Option<String>,
    pub at: String,
    /// Where `address` is written.
    pub address_at: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct NameOverview {
    pub name: String,
    /// `answer`, `none` or `unknown`.
    pub status: &'static str,
    pub addresses: Vec<IpAddr>,
    /// Where a plan or the user says that it should lead.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stated_addresses: Vec<IpAddr>,
    pub at: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct ServiceOverview {
    pub id: String,
    pub port: u16,
    /// The entry of `names` that leads to it.
    pub name: Option<String>,
    pub pools: Vec<PoolOverview>,
}

#[derive(Debug, Serialize)]
pub struct PoolOverview {
    pub name: String,
    pub members: Vec<MemberOverview>,
    pub at: String,
}

#[derive(Debug, Serialize)]
pub struct MemberOverview {
    pub host: Option<String>,
    pub node: Option<String>,
    /// `active`, `backup`, `disabled` or `commented-out`.
    pub state: &'static str,
    pub at: String,
}

impl SiteOverview {
    pub fn of(install: &Install<'_>) -> Self {
        let at = |span: Span| install.sources.place(span);
        let mut pools = vec![Vec::new(); install.nodes.len()];
        for service in &install.services {
            let members = service
                .memberships
                .iter()
                .filter(|membership| membership.member.state.takes_traffic())
                .filter_map(|membership| membership.node);
            members.for_each(|node| pools[node].push(service.port));
        }
        Self {
            name: install.name.clone(),
            domain: install.domain.as_ref().map(|domain| domain.value.to_string()),
            release: install.releases.to_string(),
            release_evidence: install
                .release_evidence
                .iter()
                .map(|hint| format!("{} at {}", hint.evidence, at(hint.span)))
                .collect(),
            method: install.method,
            method_evidence: install.method_evidence,
            phase: install.phase,
            files: FileOverview::all(install),
            cluster: install.cluster.map(|cluster| ClusterOverview::of(cluster, at(cluster.span))),
            nodes: install
                .nodes
                .iter()
                .zip(pools)
                .map(|(node, pools)| NodeOverview::of(install, node, pools))
                .collect(),
            machines: install.servers.iter().map(|server| MachineOverview::of(install, server)).collect(),
            time_sources: {
                let known = install.site.time_sources().into_iter().filter_map(|source| source.host.value);
                known
                    .map(|host| secrets::scrub(&host.to_string()))
                    .collect::<indexmap::IndexSet<_>>()
                    .into_iter()
                    .collect()
            },
            names: install.names.iter().map(|name| NameOverview::of(install, name)).collect(),
            services: install
                .services
                .iter()
                .filter(|_| install.needs_balancer())
                .map(|service| ServiceOverview::of(install, service))
                .collect(),
            proxy: ProxyOverview::of(install),
            certificates: trust::certificates(install).map(|one| CertificateOverview::of(install, one)).collect(),
            unknown: pointers::unknown(install),
        }
    }
}

impl FileOverview {
    /// In the order of their paths.
    fn all(install: &Install<'_>) -> Vec<Self> {
        let path = |file| install.sources.file(file).path.clone();
        let placed = || install.placements.iter();
        let roots = placed().map(|it| Self { path: path(it.document.root()), reason: it.reason.to_string() });
        let included = placed().flat_map(|it| {
            let reason = format!("it is read as part of {}", path(it.document.root()));
            it.document.included().map(move |file| Self { path: path(file), reason: reason.clone() })
        });
        let mut files: Vec<Self> = roots.chain(included).collect();
        files.sort_with(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);
        files
    }
}

impl ClusterOverview {
    fn of(cluster: &Cluster, at: String) -> Self {
        let networks = |networks: &[Setting<_>]| {
            networks.iter().map(|network: &Setting<ipnetwork::IpNetwork>| network.value.to_string()).collect()
        };
        Self {
            name: cluster.name.as_ref().map(|name| name.value.clone()),
            base_domain: cluster.base_domain.as_ref().map(|domain| domain.value.to_string()),
            platform: cluster.platform.as_ref().map(|platform| platform.value.clone()),
            architecture: cluster.architecture.as_ref().map(|architecture| architecture.value.clone()),
            fips: cluster.fips.is_some(),
            network_type: cluster.network_type.as_ref().map(|kind| kind.value.clone()),
            control_plane_replicas: cluster.control_plane.map(|replicas| replicas.value),
            worker_replicas: cluster.workers.map(|replicas| replicas.value),
            machine_networks: networks(&cluster.machine_networks),
            pod_networks: cluster.pod_networks.iter().map(|pods| pods.network.value.to_string()).collect(),
            service_networks: networks(&cluster.service_networks),
            api_vips: cluster.api_vips.iter().filter_map(|vip| vip.value).collect(),
            ingress_vips: cluster.ingress_vips.iter().filter_map(|vip| vip.value).collect(),
            mirrors: (cluster.mirrors.iter().flat_map(|mirror| &mirror.mirrors))
                .filter_map(|mirror| mirror.value.as_deref().map(secrets::scrub))
                .collect(),
            at,
        }
    }
}

impl NodeOverview {
    fn of(install: &Install<'_>, node: &Node<'_>, mut pools: Vec<u16>) -> Self {
        pools.dedup();
        let (hostname, hostname_source) = match &node.hostname {
            Hostname::Known { name, source: HostnameSource::Configured } => {
                (Some(name.value.clone()), Some("configured"))
            }
            Hostname::Known { name, source: HostnameSource::Dhcp } => (Some(name.value.clone()), Some("dhcp")),
            Hostname::Known { name, source: HostnameSource::Pointer } => (Some(name.value.clone()), Some("ptr")),
            Hostname::Missing => (Some("localhost".to_owned()), None),
            Hostname::Unknown => (None, None),
        };
        let mut dns_names: Vec<String> = node.records.iter().map(|record| record.name.to_string()).collect();
        dns_names.dedup();
        let link = Link::of(node);
        Self {
            name: node.name.clone(),
            role: node.role(),
            roles: node.roles.clone(),
            role_evidence: node.role_source.value.to_string(),
            address: node.address.map(|address| address.value),
            address_source: if node.is_static() { Some("static") } else { node.reservation.map(|_| "dhcp") },
            macs: node.macs.iter().map(|mac| mac.value.to_string()).collect(),
            hostname,
            hostname_source,
            dns_names,
            ptr: node.pointers.records().iter().map(|pointer| pointer.data.to_string()).collect(),
            pools,
            gateway: link.gateway.map(|own| own.value),
            prefix_length: link.prefix_length.map(|own| own.value),
            name_servers: link.name_servers.iter().map(|own| own.value).collect(),
            vlan: link.vlan.map(|own| own.value),
            mtu: link.mtu.map(|own| own.value),
            bmc: link.bmc.map(|own| own.value.to_string()),
            at: install.sources.place(node.span),
            address_at: node.address.map(|address| install.sources.place(address.span)),
        }
    }
}

impl NameOverview {
    fn of(install: &Install<'_>, name: &NeededName<'_>) -> Self {
        let (status, span) = match &name.answer.outcome {
            Outcome::Found(records) => ("answer", Some(records[0].span)),
            Outcome::Absent(_) => ("none", None),
            _ => ("unknown", None),
        };
        let addresses = name.answer.addresses().map(|address| address.value).collect();
        let stated_addresses = name.stated.iter().map(|address| address.value).collect();
        let at = span.or(name.stated.first().map(|address| address.span)).map(|span| install.sources.place(span));
        Self { name: name.to_string(), status, addresses, stated_addresses, at }
    }
}

impl ServiceOverview {
    fn of(install: &Install<'_>, service: &Service<'_>) -> Self {
        let member = |membership: &super::PoolMembership<'_>| MemberOverview {
            host: membership.member.host.value.as_ref().map(ToString::to_string),
            node: membership.node.map(|node| install.nodes[node].name.clone()),
            state: match membership.member.state {
                MemberState::Active => "active",
                MemberState::Backup => "backup",
                MemberState::Disabled => "disabled",
                MemberState::CommentedOut => "commented-out",
            },
            at: install.sources.place(membership.member.span),
        };
        let pools = service.pools().into_iter().map(|(_, pool)| PoolOverview {
            name: pool.title.clone(),
            members: service
                .memberships
                .iter()
                .filter(|membership| std::ptr::eq(membership.pool, pool))
                .map(member)
                .collect(),
            at: install.sources.place(pool.span),
        });
        let name =
            install.names.iter().find(|name| Some(&name.sample) == service.name.as_ref()).map(ToString::to_string);
        Self { id: service.need.id.clone(), port: service.port, name, pools: pools.collect() }
    }
}

impl PoolOverview {
    /// The members that take traffic, in words.
    pub fn leads_to(&self) -> String {
        let live = self.members.iter().filter(|member| member.takes_traffic());
        spelling::and_list(live.map(|member| member.node.as_ref().or(member.host.as_ref()).map_or("?", String::as_str)))
    }
}

impl MemberOverview {
    pub fn takes_traffic(&self) -> bool {
        matches!(self.state, "active" | "backup")
    }
}
