//! The names, records and ports that an install needs.

use std::sync::LazyLock;

use serde::Deserialize;

use super::When;
use super::certificates::CertificateNeed;
use crate::site::cluster::Role;
use crate::source::{built_in, embedded};

/// The built-in needs of every series of releases.
pub static BUILT_IN: LazyLock<Vec<Needs>> = LazyLock::new(|| {
    [embedded!("policies/openshift-4.toml"), embedded!("policies/openshift-3.toml")].map(built_in).into()
});

#[derive(Debug, Default, Deserialize)]
pub struct Needs {
    #[serde(default, rename = "name")]
    pub names: Vec<NameNeed>,
    #[serde(default, rename = "node-record")]
    pub node_records: Vec<NodeRecordNeed>,
    #[serde(default, rename = "service")]
    pub services: Vec<ServiceNeed>,
    /// Beyond those of `policies/certificates.toml`.
    #[serde(default, rename = "certificate")]
    pub certificates: Vec<CertificateNeed>,
}

/// The two addresses at which a cluster is reached. They may be the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Front {
    Api,
    Ingress,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct NameNeed {
    /// With `{placeholders}`; a leading `*.` asks for a wildcard.
    pub name: String,
    /// None if any address will do.
    pub leads_to: Option<Front>,
    /// Only the nodes use it.
    #[serde(default)]
    pub internal: bool,
    /// A label that clients really ask for under a wildcard.
    pub sample: Option<String>,
    /// Further labels that the install asks for under a wildcard.
    #[serde(default)]
    pub also_asked: Vec<String>,
    /// The install finishes without it, so its absence is a warning.
    #[serde(default)]
    pub advisory: bool,
    #[serde(default)]
    pub symptom: String,
    #[serde(default)]
    pub when: When,
    /// It comes from the team's own policy.
    #[serde(skip)]
    pub is_further: bool,
}

/// A numbered name for each node of a role, and an SRV record that lists those names.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct NodeRecordNeed {
    pub role: Role,
    /// `{index}` counts from 0.
    pub name: String,
    pub service: String,
    pub port: u16,
    #[serde(default)]
    pub symptom: String,
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct ServiceNeed {
    pub id: String,
    pub port: u16,
    pub front: Front,
    /// Only the nodes use it, through the internal name.
    #[serde(default)]
    pub internal: bool,
    /// Clients speak TLS, which must reach the members untouched.
    #[serde(default = "yes")]
    pub tls: bool,
    pub members: Vec<Members>,
    #[serde(default)]
    pub members_while_installing: Vec<Members>,
    /// What a health check should ask for.
    pub health_path: Option<String>,
    #[serde(default)]
    pub symptom: String,
    #[serde(default)]
    pub when: When,
    /// It comes from the team's own policy.
    #[serde(skip)]
    pub is_further: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Members {
    /// Whichever nodes may run a router.
    Router,
    #[serde(untagged)]
    Role(Role),
}

fn yes() -> bool {
    true
}
