//! What must not go through a proxy.

use std::sync::LazyLock;

use serde::Deserialize;

use super::When;
use crate::site::Host;
use crate::site::proxy::ProxyScope;
use crate::site::release::ReleaseRange;
use crate::source::{built_in, embedded};

pub static POLICY: LazyLock<Policy> = LazyLock::new(|| built_in(embedded!("policies/proxy.toml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Policy {
    pub rendezvous_not_exempt: ReleaseRange,
    public_registries: Vec<String>,
    pub automatic: Vec<Automatic>,
    pub direct: Vec<DirectNeed>,
}

/// Exceptions that the installer adds to the cluster's.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Automatic {
    /// With `{placeholders}`.
    pub entries: Vec<String>,
    /// Empty for every platform.
    #[serde(default)]
    pub platforms: Vec<String>,
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct DirectNeed {
    pub from: Origin,
    pub to: Vec<Destination>,
    /// In every shell of a node, a proxy in the way fails the install.
    #[serde(default)]
    pub fatal_on_nodes: bool,
    pub symptom: String,
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Cluster,
    Shell,
    Services(Vec<String>),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Destination {
    /// The needed names that outside clients use.
    ClusterNames,
    /// The needed names that only the nodes use.
    InternalNames,
    NodeNames,
    MasterNames,
    NodeAddresses,
    Mirrors,
    /// vCenters, BMCs and the like.
    Endpoints,
    Name(String),
    /// Every name under it.
    Domain(String),
}

impl Policy {
    pub fn is_public_registry(&self, host: &Host) -> bool {
        host.name().is_some_and(|name| self.public_registries.iter().any(|domain| name.is_within(domain)))
    }
}

impl Origin {
    pub fn includes(&self, scope: &ProxyScope) -> bool {
        match (self, scope) {
            (Self::Cluster, ProxyScope::Cluster) | (Self::Shell, ProxyScope::Shell { .. } | ProxyScope::Script) => true,
            (Self::Services(names), ProxyScope::Service { name, .. }) => names.contains(name),
            _ => false,
        }
    }
}
