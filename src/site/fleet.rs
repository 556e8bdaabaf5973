//! What a hub's resources declare for one cluster, beyond its `Cluster` and its `Machine`s.

use super::agent::Wiring;
use super::cluster::{Endpoint, EndpointKind, Role};
use super::{Gap, Host, Mac};
use crate::formats::url::BmcAddress;
use crate::source::{FileId, Span, Spanned};

#[derive(Clone, Debug)]
pub struct FleetCluster {
    /// The `kind` of the resource that declares it.
    pub span: Span,
    pub form: Form,
    /// The outermost kustomizations that reach it. What one of them reaches goes to one hub.
    pub hubs: Vec<FileId>,
    pub namespace: Option<Spanned<String>>,
    /// `SNO`, `HighlyAvailable` and so on.
    pub cluster_type: Option<Spanned<String>>,
    /// None if the expansion or the number of nodes is unknown.
    pub front: Option<Spanned<Front>>,
    /// Where VIPs are written, even ones that the cluster cannot have.
    pub vips: Vec<Span>,
    pub hosts: Vec<FleetHost>,
    /// Each host, and its role, could be read.
    pub knows_all_hosts: bool,
    pub loose_ends: Vec<LooseEnd>,
    pub published: Vec<Published>,
    /// Why none of it could be read.
    pub gap: Option<Gap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    ClusterInstance,
    SiteConfig,
    /// A ClusterDeployment, an AgentClusterInstall and what refers to them.
    Resources,
    /// A HostedCluster and its NodePools.
    Hosted,
}

/// A service of a hosted control plane, as it is reached on the hub.
#[derive(Clone, Debug)]
pub struct Published {
    pub service: &'static str,
    /// None if the hub chooses it.
    pub host: Option<Spanned<Host>>,
    /// A TCP port or a range; empty if the hub chooses it.
    pub ports: String,
}

/// What stands in front of the nodes, with the setting that decides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Front {
    /// A lone node answers at its own address.
    SingleNode,
    /// A lone node is told to manage VIPs, which it cannot.
    SingleNodeWithVips,
    OwnBalancer,
    Vips,
}

#[derive(Clone, Debug)]
pub struct FleetHost {
    /// What messages call it.
    pub name: String,
    pub span: Span,
    pub role: Option<Spanned<Role>>,
    /// The role is the default one, and its span that of the host.
    pub role_is_default: bool,
    pub bmc: Option<Spanned<String>>,
    pub boot_mac: Option<Spanned<Mac>>,
    pub secure_boot: Option<Span>,
    pub wiring: Option<Wiring>,
}

/// A link between resources that does not hold.
#[derive(Clone, Debug)]
pub enum LooseEnd {
    /// No file has a resource of this kind and name. `likely` is the name of one that seems meant.
    Reference { kind: &'static str, name: Spanned<String>, likely: Option<Spanned<String>>, is_proven: bool },
    /// A BareMetalHost lacks the label that ties it to the InfraEnv beside it.
    UnlabelledHost { host: Spanned<String>, infra_env: Spanned<String> },
    /// An NMStateConfig that its host's image is built without.
    Unselected { config: Spanned<String>, labels: Spanned<String>, selector: Spanned<String> },
    /// A host's NMStateConfig that the kustomization leaves out.
    Unlisted { config: Spanned<String> },
}

impl FleetCluster {
    pub fn new(form: Form, span: Span, hubs: &[FileId]) -> Self {
        Self {
            span,
            form,
            hubs: hubs.to_vec(),
            namespace: None,
            cluster_type: None,
            front: None,
            vips: Vec::new(),
            hosts: Vec::new(),
            knows_all_hosts: false,
            loose_ends: Vec::new(),
            published: Vec::new(),
            gap: None,
        }
    }

    pub fn hosts_in(&self, role: Role) -> impl Iterator<Item = &FleetHost> + Clone {
        self.hosts.iter().filter(move |host| host.role.is_some_and(|own| own.value == role))
    }
}

impl Endpoint {
    /// Where a BMC address leads.
    pub fn of_bmc(address: Spanned<&str>, verifies: bool) -> Self {
        let bmc = BmcAddress::new(address.value);
        Self {
            kind: EndpointKind::Bmc,
            host: address.span.holding(Host::new(bmc.url.host())),
            port: bmc.tcp_port(),
            tls: bmc.uses_tls(),
            verifies_certificate: bmc.uses_tls() && verifies,
        }
    }
}

/// What tells one managed system from another: host, port and path, whatever the scheme.
pub fn bmc_identity(address: &str) -> String {
    let bmc = BmcAddress::new(address);
    let (host, path) = (Host::new(bmc.url.host()), bmc.url.path.trim_end_matches('/'));
    match bmc.url.port().filter(|&port| port != bmc.default_port()) {
        Some(port) => format!("{host}{path} on port {port}"),
        None => format!("{host}{path}"),
    }
}
