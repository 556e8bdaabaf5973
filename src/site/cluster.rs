//! The cluster that is to be installed, whichever file declares it.

use std::fmt::{self, Display};
use std::net::IpAddr;

use ipnetwork::IpNetwork;
use serde::{Deserialize, Serialize};

use super::certificate::Bundle;
use super::{Host, Name};
use crate::source::{Maybe, Span, Spanned};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Bootstrap,
    #[serde(alias = "master")]
    ControlPlane,
    Arbiter,
    Worker,
    /// A node set aside for the routers.
    Infra,
    /// OpenShift 3 may run etcd on machines of its own.
    Etcd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// The user supplies machines, DNS and the load balancer.
    Upi,
    /// On premises, with virtual addresses that the cluster holds itself.
    Ipi,
    /// The installer makes its own DNS and load balancer.
    Cloud,
    AgentVip,
    AgentNone,
    SingleNode,
    /// The control plane runs on a hub, and every machine is a worker.
    Hosted,
    /// OpenShift 3.
    OpenshiftAnsible,
}

#[derive(Clone, Debug)]
pub struct Cluster {
    /// The cluster's name, or else the head of its declaration.
    pub span: Span,
    pub name: Option<Spanned<String>>,
    pub base_domain: Option<Spanned<Name>>,
    /// As the installer spells it: `none`, `baremetal`, `aws`.
    pub platform: Option<Spanned<String>>,
    /// The declaration itself settles the method; otherwise it is inferred.
    pub method: Option<Spanned<Method>>,
    pub control_plane: Option<Setting<u32>>,
    pub workers: Option<Setting<u32>>,
    pub arbiters: Option<Setting<u32>>,
    pub architecture: Option<Spanned<String>>,
    pub network_type: Option<Spanned<String>>,
    /// Each list is empty if any of its entries is unknown.
    pub machine_networks: Vec<Setting<IpNetwork>>,
    pub pod_networks: Vec<PodNetwork>,
    pub service_networks: Vec<Setting<IpNetwork>>,
    pub api_vips: Vec<Maybe<IpAddr>>,
    pub ingress_vips: Vec<Maybe<IpAddr>>,
    /// The VIPs are those of the user's own load balancer.
    pub user_managed_balancer: Option<Span>,
    pub fips: Option<Span>,
    pub mirrors: Vec<Mirror>,
    /// The `host[:port][/path]` keys of the pull secret. Its span must never be quoted.
    pub registry_logins: Option<Maybe<Vec<String>>>,
    pub trust_bundle: Option<Maybe<Bundle>>,
    /// vCenters, BMCs and the like, which the installer or the cluster connects to.
    pub endpoints: Vec<Endpoint>,
    pub time_sources: Vec<Maybe<Host>>,
    /// Names that a policy's `{placeholders}` stand for, beyond `{domain}`.
    pub names: Vec<(&'static str, Spanned<Name>)>,
    /// Ports that differ from the policy's, by service id.
    pub ports: Vec<(&'static str, Spanned<u16>)>,
}

/// A value that is written down, or that takes effect because none is.
#[derive(Clone, Copy, Debug)]
pub struct Setting<T> {
    pub value: T,
    /// For a default, the place where it would be written.
    pub span: Span,
    pub is_default: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct PodNetwork {
    pub network: Setting<IpNetwork>,
    pub host_prefix: Option<Spanned<u8>>,
}

#[derive(Clone, Debug)]
pub struct Mirror {
    pub source: Maybe<String>,
    /// Each is `host[:port]/path`.
    pub mirrors: Vec<Maybe<String>>,
}

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub kind: EndpointKind,
    pub host: Spanned<Host>,
    /// None where it speaks no TCP, as with IPMI.
    pub port: Option<u16>,
    pub tls: bool,
    pub verifies_certificate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndpointKind {
    VCenter,
    PrismCentral,
    Bmc,
}

/// The manifest that says whether ordinary pods, routers among them, may run on the control plane.
#[derive(Clone, Debug)]
pub struct Scheduler {
    pub masters_schedulable: Spanned<bool>,
}

impl Cluster {
    /// A cluster of which nothing is known yet.
    pub fn at(span: Span) -> Self {
        Self {
            span,
            name: None,
            base_domain: None,
            platform: None,
            method: None,
            control_plane: None,
            workers: None,
            arbiters: None,
            architecture: None,
            network_type: None,
            machine_networks: Vec::new(),
            pod_networks: Vec::new(),
            service_networks: Vec::new(),
            api_vips: Vec::new(),
            ingress_vips: Vec::new(),
            user_managed_balancer: None,
            fips: None,
            mirrors: Vec::new(),
            registry_logins: None,
            trust_bundle: None,
            endpoints: Vec::new(),
            time_sources: Vec::new(),
            names: Vec::new(),
            ports: Vec::new(),
        }
    }

    /// `<name>.<base domain>`.
    pub fn domain(&self) -> Option<Spanned<Name>> {
        let (name, base) = (self.name.as_ref()?, self.base_domain.as_ref()?);
        Some(name.span.holding(base.value.child(&name.value)))
    }

    /// The API and ingress VIPs that are known.
    pub fn vips(&self) -> impl Iterator<Item = Spanned<IpAddr>> {
        self.api_vips.iter().chain(&self.ingress_vips).filter_map(|vip| vip.into_known())
    }

    /// Machine, service and pod networks, in the order in which the installer checks them.
    pub fn subnets(&self) -> impl Iterator<Item = Subnet> + Clone {
        let subnet = |purpose, setting: &Setting<IpNetwork>| Subnet {
            purpose,
            network: setting.value,
            span: setting.span,
            is_default: setting.is_default,
        };
        let machines = self.machine_networks.iter().map(move |network| subnet(Purpose::Machines, network));
        let services = self.service_networks.iter().map(move |network| subnet(Purpose::Services, network));
        machines.chain(services).chain(self.pod_networks.iter().map(move |pods| subnet(Purpose::Pods, &pods.network)))
    }

    pub fn subnets_for(&self, purpose: Purpose) -> impl Iterator<Item = Subnet> + Clone {
        self.subnets().filter(move |subnet| subnet.purpose == purpose)
    }

    pub fn platform_name(&self) -> Option<&str> {
        self.platform.as_ref().map(|platform| platform.value.as_str())
    }

    /// The service networks alone decide this.
    pub fn is_dual_stack(&self) -> bool {
        let has = |is_ipv4| self.service_networks.iter().any(|network| network.value.is_ipv4() == is_ipv4);
        has(true) && has(false)
    }

    /// The machine networks that the user wrote down.
    pub fn stated_machine_networks(&self) -> impl Iterator<Item = &Setting<IpNetwork>> {
        self.machine_networks.iter().filter(|network| !network.is_default)
    }
}

/// One of the cluster's subnets, with what it is for.
#[derive(Clone, Copy, Debug)]
pub struct Subnet {
    pub purpose: Purpose,
    pub network: IpNetwork,
    pub span: Span,
    pub is_default: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Machines,
    Services,
    Pods,
}

impl PodNetwork {
    /// How many nodes get a subnet from it; None if its host prefix is unknown or unusable.
    pub fn capacity(&self) -> Option<u64> {
        let bits = self.host_prefix?.value.checked_sub(self.network.value.prefix())?;
        Some(1u64.checked_shl(bits.into()).unwrap_or(u64::MAX))
    }
}

impl Subnet {
    pub fn overlaps(&self, other: IpNetwork) -> bool {
        self.network.contains(other.network()) || other.contains(self.network.network())
    }

    /// What a label on its place says.
    pub fn caption(&self) -> String {
        if self.is_default {
            format!("no {} is given, so it is {}", self.purpose, self.network)
        } else {
            self.to_string()
        }
    }
}

impl Display for Subnet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {}{} {}", if self.is_default { "default " } else { "" }, self.purpose, self.network)
    }
}

impl Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Machines => "machine network",
            Self::Services => "service network",
            Self::Pods => "pod (cluster) network",
        })
    }
}

impl Method {
    pub fn is_agent(self) -> bool {
        matches!(self, Self::AgentVip | Self::AgentNone)
    }
}

impl Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bootstrap => "bootstrap",
            Self::ControlPlane => "control plane",
            Self::Arbiter => "arbiter",
            Self::Worker => "worker",
            Self::Infra => "infra",
            Self::Etcd => "etcd",
        })
    }
}

impl Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Upi => "user-provisioned",
            Self::Ipi => "installer-provisioned",
            Self::Cloud => "installer-provisioned in a cloud",
            Self::AgentVip => "agent-based with VIPs",
            Self::AgentNone => "agent-based",
            Self::SingleNode => "single-node",
            Self::Hosted => "hosted control plane",
            Self::OpenshiftAnsible => "openshift-ansible",
        })
    }
}

impl Display for EndpointKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::VCenter => "vCenter",
            Self::PrismCentral => "Prism Central",
            Self::Bmc => "BMC",
        })
    }
}
