//! What a machine's own system must provide.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::site::cluster::Role;
use crate::site::release::ReleaseRange;
use crate::site::system::snapshot::Purpose;
use crate::source::{built_in, embedded};

pub static POLICY: LazyLock<Policy> = LazyLock::new(|| built_in(embedded!("policies/system.toml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Policy {
    pub forwarding_file: String,
    pub plain_node_names: ReleaseRange,
    pub fips_host_enforced: ReleaseRange,
    pub node_ports: Vec<u16>,
    pub haproxy_ports: Vec<u16>,
    pub daemons: Daemons,
    #[serde(rename = "conflict")]
    pub conflicts: Vec<Conflict>,
    #[serde(rename = "minimum")]
    pub minimums: Vec<Minimum>,
    #[serde(rename = "cpu-level")]
    pub cpu_levels: Vec<CpuLevel>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Daemons {
    pub clock: Vec<String>,
    pub balancer: Vec<String>,
    pub cluster: Vec<String>,
    other: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Conflict {
    pub unit: String,
    #[serde(default)]
    pub roles: Vec<Role>,
    #[serde(default)]
    pub releases: ReleaseRange,
    pub with: String,
    pub symptom: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Minimum {
    pub purpose: Purpose,
    pub role: Option<Role>,
    #[serde(default)]
    pub cpus: u64,
    pub memory_gib: u64,
    pub free_gb: u64,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct CpuLevel {
    pub flags: Vec<String>,
    pub short_like: String,
}

impl Daemons {
    pub fn includes(&self, name: &str) -> bool {
        [&self.clock, &self.balancer, &self.cluster, &self.other].into_iter().flatten().any(|daemon| daemon == name)
    }
}
