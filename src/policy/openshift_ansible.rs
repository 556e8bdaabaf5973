//! What each release of openshift-ansible demands of its inventory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use ipnetwork::IpNetwork;
use serde::Deserialize;

use crate::finding::Severity;
use crate::site::openshift_ansible::VersionNumber;
use crate::site::release::ReleaseRange;
use crate::source::{built_in, embedded};

pub static POLICY: LazyLock<Policy> = LazyLock::new(|| built_in(embedded!("policies/openshift-ansible.toml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Policy {
    pub per_host: Vec<String>,
    pub structured: Vec<String>,
    pub selectors: Vec<String>,
    pub allow_listed: Vec<String>,
    pub provider_kinds: Vec<String>,
    pub health_checks: Vec<String>,
    pub defaults: Defaults,
    pub releases: Ranges,
    /// The variable that turns each on.
    pub network_plugins: BTreeMap<String, ReleaseRange>,
    pub ansible: Vec<UnfitAnsible>,
    pub removed: Vec<Removed>,
    known: Known,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Defaults {
    pub api_port: u16,
    pub pod_network: IpNetwork,
    pub service_network: IpNetwork,
}

/// The releases in which each check holds; the policy's comments describe them.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Ranges {
    pub sanity_checks: ReleaseRange,
    pub node_groups: ReleaseRange,
    pub node_labels: ReleaseRange,
    pub versions_agree: ReleaseRange,
    pub session_secrets: ReleaseRange,
    pub fixed_htpasswd_file: ReleaseRange,
    pub json_checked: ReleaseRange,
    pub registry_checks: ReleaseRange,
    pub cluster_hostname: ReleaseRange,
    pub cluster_hostname_from_patch: u16,
    pub named_ca_file: ReleaseRange,
}

/// Versions of Ansible that some releases do not run on.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UnfitAnsible {
    pub releases: ReleaseRange,
    #[serde(default)]
    pub from: VersionNumber,
    pub below: Option<VersionNumber>,
    pub severity: Severity,
    pub help: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Removed {
    pub releases: ReleaseRange,
    pub severity: Severity,
    pub symptom: String,
    /// Each with its replacement, which may be empty.
    pub variables: BTreeMap<String, String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Known {
    /// Between white space: those in common use, and the rarer ones that are spelt almost like them.
    variables: String,
}

/// The variable that `name` is a typo for, if the playbooks read none of that name.
pub fn meant_variable(name: &str) -> Option<&'static str> {
    const MOST_EDITS: usize = 2;
    static KNOWN: LazyLock<BTreeSet<&str>> = LazyLock::new(|| POLICY.known.variables.split_whitespace().collect());
    if KNOWN.contains(name) || POLICY.removed.iter().any(|list| list.variables.contains_key(name)) {
        return None;
    }
    // In a short name, two letters make another word.
    let allowed = if name.len() < 20 { 1 } else { MOST_EDITS };
    let alike = KNOWN.iter().filter(|known| known.len().abs_diff(name.len()) <= allowed);
    let (distance, meant) = alike.map(|&known| (strsim::osa_distance(name, known), known)).min()?;
    (distance <= allowed).then_some(meant)
}
