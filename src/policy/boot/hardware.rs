//! The least that a node must have.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::policy::releases::{Holds, Releases};
use crate::site::cluster::Role;
use crate::site::hardware::CpuModel;
use crate::site::install_config::InstallConfig;
use crate::site::release::ReleaseRange;
use crate::source::{built_in, embedded};

pub static HARDWARE: LazyLock<Hardware> = LazyLock::new(|| built_in(embedded!("policies/hardware.toml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Hardware {
    minimum: Vec<Minimum>,
    cpu_level: Vec<CpuLevel>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Minimum {
    roles: Vec<Role>,
    #[serde(default)]
    single_node: bool,
    #[serde(default)]
    releases: ReleaseRange,
    architecture: Option<String>,
    pub cpus: u64,
    pub memory_gb: u64,
    pub disk_gb: u64,
    pub enforced_disk_gb: Option<u64>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct CpuLevel {
    pub name: String,
    needed: Vec<ReleaseRange>,
    #[serde(default)]
    likely_needed: Vec<ReleaseRange>,
    streams: Option<Streams>,
    feature: String,
    models: Vec<String>,
}

/// The operating systems that need a level.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Streams {
    names: Vec<String>,
    chosen: ReleaseRange,
    default: ReleaseRange,
}

impl Hardware {
    pub fn minimum(
        &self,
        role: Role,
        single_node: bool,
        architecture: Option<&str>,
        releases: &Releases,
    ) -> Option<&Minimum> {
        self.minimum.iter().find(|minimum| {
            minimum.roles.contains(&role)
                && (single_node || !minimum.single_node)
                && minimum.architecture.as_deref().is_none_or(|own| Some(own) == architecture)
                && releases.within(minimum.releases).ever()
        })
    }

    /// The lowest level that a model is known to fall short of.
    pub fn level_above(&self, model: &CpuModel) -> Option<&CpuLevel> {
        let name = model.name.value.to_ascii_lowercase();
        let first = self.cpu_level.iter().position(|level| level.models.iter().any(|start| name.starts_with(start)))?;
        let is_added =
            |level: &CpuLevel| model.added_features.iter().any(|added| added.replace('_', ".") == level.feature);
        self.cpu_level[first..].iter().find(|level| !is_added(level))
    }
}

impl CpuLevel {
    pub fn is_needed(&self, releases: &Releases, config: Option<&InstallConfig>) -> Holds {
        let most =
            |ranges: &[ReleaseRange]| ranges.iter().map(|&range| releases.within(range)).max().unwrap_or(Holds::Never);
        let by_stream = |streams: &Streams| match config.and_then(|config| config.at("osImageStream").text_or("")) {
            None => releases.within(streams.default).min(Holds::Sometimes),
            Some("") => releases.within(streams.default),
            Some(stream) if streams.names.iter().any(|name| name == stream) => releases.within(streams.chosen),
            Some(_) => Holds::Never,
        };
        let by_release = most(&self.needed).max(most(&self.likely_needed).min(Holds::Sometimes));
        by_release.max(self.streams.as_ref().map_or(Holds::Never, by_stream))
    }
}
