//! What probes ask of each server, and how clocks are judged.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::needs::ServiceNeed;
use crate::source::{built_in, embedded};

pub static POLICY: LazyLock<Policy> = LazyLock::new(|| built_in(embedded!("policies/live.toml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Policy {
    pub most_clock_offset_seconds: i64,
    pub registry_request: String,
    pub trace_request: String,
    requests: BTreeMap<String, Vec<String>>,
}

impl Policy {
    /// Each is a method and a path. The first shows whether the service is ready.
    pub fn requests_for(&self, service: &ServiceNeed) -> Vec<String> {
        let health = || service.health_path.iter().map(|path| format!("GET {path}")).collect();
        self.requests.get(&service.id).cloned().unwrap_or_else(health)
    }
}
