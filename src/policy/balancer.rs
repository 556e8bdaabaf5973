//! What a load balancer must respect: times, and what answers a health check.

use std::sync::LazyLock;

use serde::Deserialize;

use super::When;
use crate::source::{built_in, embedded};

pub static BALANCING: LazyLock<Balancing> = LazyLock::new(|| built_in(embedded!("policies/balancer.toml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Balancing {
    pub slowest_removal_ms: u64,
    pub shortest_idle_ms: u64,
    pub shortest_connect_ms: u64,
    pub shortest_check_interval_ms: u64,
    /// The first and the last.
    pub node_ports: (u16, u16),
    #[serde(rename = "endpoint")]
    pub endpoints: Vec<Endpoint>,
}

/// A port that answers on the members of some services.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Endpoint {
    pub services: Vec<String>,
    pub port: u16,
    pub tls: bool,
    /// An anonymous GET succeeds for these and for what lies under them. The best comes first.
    pub paths: Vec<String>,
    /// The answer to any other request, where it is certain.
    pub refusal: Option<String>,
    #[serde(default)]
    pub when: When,
}

impl Endpoint {
    pub fn serves(&self, path: &str) -> bool {
        let mut rests = self.paths.iter().filter_map(|served| path.strip_prefix(served));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
    }
}
