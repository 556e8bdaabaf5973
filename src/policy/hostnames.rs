//! The releases on which naming and resolving have quirks.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::site::release::ReleaseRange;
use crate::source::{built_in, embedded};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Quirks {
    pub multicast_dns: ReleaseRange,
    pub unreliable_pointer: ReleaseRange,
}

pub static QUIRKS: LazyLock<Quirks> = LazyLock::new(|| built_in(embedded!("policies/hostnames.toml")));
