//! Releases that are reported to fail together with something else.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::policy::built_in;
use crate::site::boot::System;
use crate::site::release::ReleaseRange;

pub static KNOWN_BAD: LazyLock<KnownBad> = LazyLock::new(|| built_in(include_str!("../../../policies/known-bad.toml")));

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownBad {
    #[serde(rename = "pair")]
    pub pairs: Vec<Pair>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub releases: ReleaseRange,
    pub with: Partner,
    pub symptom: String,
    pub remedy: String,
    pub link: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Partner {
    Agent,
    SecureBoot,
    StaticBootstrapDualStack,
    Image { system: System, from: Option<u16> },
}
