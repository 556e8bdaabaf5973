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

    /// The machine networks that the user wrote down.
    pub fn stated_machine_networks(&self) -> impl Iterator<Item = &Setting<IpNetwork>> {
        self.machine_networks.iter().filter(|network| !network.is_default)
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
