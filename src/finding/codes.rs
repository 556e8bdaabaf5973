//! The kinds of defect that readers record, from `policies/defects/`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Effect;
use crate::source::{built_in, embedded};

const FILES: &[&str] = &[
    embedded!("policies/defects/file.toml"),
    embedded!("policies/defects/ansible.toml"),
    embedded!("policies/defects/balancer.toml"),
    embedded!("policies/defects/boot.toml"),
    embedded!("policies/defects/cluster.toml"),
    embedded!("policies/defects/dhcp.toml"),
    embedded!("policies/defects/dns.toml"),
    embedded!("policies/defects/exports.toml"),
    embedded!("policies/defects/host.toml"),
    embedded!("policies/defects/hosted.toml"),
    embedded!("policies/defects/shell.toml"),
    embedded!("policies/defects/kustomize.toml"),
    embedded!("policies/defects/helm.toml"),
    embedded!("policies/defects/terraform.toml"),
];

/// By code: `program/what-is-wrong`. Released codes never change.
pub static CODES: LazyLock<BTreeMap<String, Code>> =
    LazyLock::new(|| FILES.iter().flat_map(|text| built_in::<BTreeMap<_, _>>(text)).collect());

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Code {
    /// The usual one.
    pub effect: Effect,
    /// It says that a line is missing, which a later edit of the file may add.
    #[serde(default, rename = "is-lack")]
    pub is_lack: bool,
    /// One sentence that says what is wrong.
    pub summary: String,
    /// What the program does about it, and the fix.
    pub explanation: String,
}

pub(super) fn effect_of(code: &str) -> Effect {
    let known = CODES.get(code);
    debug_assert!(known.is_some(), "policies/defects/ lacks {code}");
    known.map_or(Effect::Suspect, |known| known.effect)
}
