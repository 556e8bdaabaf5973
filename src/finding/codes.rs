//! The kinds of defect that readers record, from `policies/defects/`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Effect;

const FILES: &[&str] = &[
    include_str!("../../policies/defects/file.toml"),
    include_str!("../../policies/defects/ansible.toml"),
    include_str!("../../policies/defects/balancer.toml"),
    include_str!("../../policies/defects/boot.toml"),
    include_str!("../../policies/defects/cluster.toml"),
    include_str!("../../policies/defects/dhcp.toml"),
    include_str!("../../policies/defects/dns.toml"),
    include_str!("../../policies/defects/exports.toml"),
    include_str!("../../policies/defects/host.toml"),
    include_str!("../../policies/defects/hosted.toml"),
    include_str!("../../policies/defects/shell.toml"),
    include_str!("../../policies/defects/kustomize.toml"),
    include_str!("../../policies/defects/helm.toml"),
    include_str!("../../policies/defects/terraform.toml"),
];

/// By code: `program/what-is-wrong`. Released codes never change.
pub static CODES: LazyLock<BTreeMap<String, Code>> = LazyLock::new(|| {
    FILES.iter().flat_map(|text| toml::from_str::<BTreeMap<_, _>>(text).expect("embedded codes are valid")).collect()
});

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
