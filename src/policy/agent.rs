//! What the agent-based installer and a fleet's hub check, and in which releases.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::site::release::ReleaseRange;
use crate::source::{built_in, embedded};

pub static AGENT: LazyLock<Agent> = LazyLock::new(|| built_in(embedded!("policies/agent.toml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Agent {
    pub releases: ReleaseRange,
    predictable_name_letters: String,
    pub checks: Checks,
    pub fleet: Fleet,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Checks {
    pub host_count: ReleaseRange,
    pub worker_rendezvous: ReleaseRange,
    pub colon_macs: ReleaseRange,
    pub baremetal_hosts: ReleaseRange,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Fleet {
    pub releases: ReleaseRange,
    pub without_site_config: ReleaseRange,
    pub lenient_nmstate: ReleaseRange,
    pub templates: Vec<String>,
    pub further_bmc_schemes: Vec<String>,
    /// By the block of install-config that holds them.
    pub override_keys: BTreeMap<String, Vec<String>>,
}

impl Agent {
    /// Whether systemd could have given a card this name.
    pub fn is_predictable(&self, name: &str) -> bool {
        name.strip_prefix("en").is_some_and(|rest| rest.starts_with(|c| self.predictable_name_letters.contains(c)))
    }
}
