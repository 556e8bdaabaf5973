//! What an install asks of firewalls and of hosts outside the cluster.

use std::sync::LazyLock;

use serde::Deserialize;

use super::When;
use crate::source::{built_in, embedded};

pub static FLOWS: LazyLock<Flows> = LazyLock::new(|| built_in(embedded!("policies/flows.toml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Flows {
    /// The installs whose nodes need address and PTR records from the user.
    pub node_records: When,
    /// The installs whose API names are to have PTR records too.
    pub api_pointers: When,
    #[serde(rename = "flow")]
    pub flows: Vec<Flow>,
    #[serde(rename = "outside")]
    pub outside: Vec<Outside>,
    #[serde(rename = "remark")]
    pub remarks: Vec<Remark>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Flow {
    pub from: Party,
    pub to: Party,
    pub protocol: String,
    #[serde(default)]
    pub ports: String,
    pub purpose: String,
    #[serde(default)]
    pub when: When,
    #[serde(default)]
    pub given: Vec<Condition>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Outside {
    pub hosts: Vec<String>,
    pub port: u16,
    pub purpose: String,
    #[serde(default)]
    pub when: When,
    #[serde(default)]
    pub given: Vec<Condition>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Remark {
    pub text: String,
    #[serde(default)]
    pub when: When,
    #[serde(default)]
    pub given: Vec<Condition>,
}

/// One end of a flow.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Party {
    Nodes,
    /// With the bootstrap machine, while there is one.
    ControlPlane,
    Routers,
    RendezvousHost,
    Bmcs,
    NameServers,
    TimeSources,
    /// The servers of DHCP and TFTP.
    BootServers,
    /// Machines that the files do not list, in words.
    Other(String),
}

/// What must be true of a site, beyond its release and method.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Condition {
    /// Images come from the internet, not from a mirror.
    Connected,
    Ipsec,
    SeveralNodes,
    NetworkType(String),
    Platform(String),
}
