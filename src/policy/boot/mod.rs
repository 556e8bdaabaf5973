//! What each release reads at its first boot, and what it needs of a machine.

pub mod hardware;
pub mod known_bad;

use std::sync::LazyLock;

use serde::Deserialize;

use super::releases::Releases;
use crate::site::release::{ReleaseRange, Version};
use crate::source::{built_in, embedded};

pub static BOOT: LazyLock<Boot> = LazyLock::new(|| built_in(embedded!("policies/boot.toml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Boot {
    pub live_installer: ReleaseRange,
    pub arguments: Vec<String>,
    pub certificate_hours: i64,
    pub use_within_hours: i64,
    spec: Vec<Spec>,
    butane: Vec<Butane>,
    pub overlay: Overlay,
    pub mirror: Mirror,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Spec {
    releases: ReleaseRange,
    newest: Version,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Butane {
    versions: ReleaseRange,
    writes: Version,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Overlay {
    pub ipv4_header: u32,
    pub ipv6_header: u32,
    pub margin: u32,
    pub ipsec_margin: u32,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Mirror {
    pub signatures_checked: ReleaseRange,
    pub signatures_needed: ReleaseRange,
    pub signatures_left_out_by: ReleaseRange,
    #[serde(rename = "payload")]
    pub payloads: Vec<Payload>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Payload {
    pub releases: ReleaseRange,
    pub release: String,
    pub components: String,
}

impl Boot {
    /// The newest Ignition spec that any of the releases reads.
    pub fn newest_spec(&self, releases: &Releases) -> Option<Version> {
        self.specs(releases).max()
    }

    /// The first number of the spec that all of the releases boot from, if they agree.
    pub fn spec_generation(&self, releases: &Releases) -> Option<u16> {
        let mut generations = self.specs(releases).map(|spec| spec.major);
        generations.next().filter(|&first| generations.all(|generation| generation == first))
    }

    /// The spec that Butane writes for a version of its `openshift` variant.
    pub fn butane_spec(&self, version: Version) -> Option<Version> {
        self.butane.iter().find(|entry| entry.versions.contains(version)).map(|entry| entry.writes)
    }

    /// The versions of Butane's `openshift` variant that we know.
    pub fn butane_versions(&self) -> ReleaseRange {
        let ranges = self.butane.iter().map(|entry| entry.versions);
        ranges.reduce(|all, next| ReleaseRange { last: next.last, ..all }).unwrap_or_default()
    }

    fn specs(&self, releases: &Releases) -> impl Iterator<Item = Version> {
        self.spec.iter().filter(move |spec| releases.within(spec.releases).ever()).map(|spec| spec.newest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::releases::KNOWN;

    #[test]
    fn every_release_has_a_spec() {
        let newest = |release: &str| BOOT.newest_spec(&Releases::exactly(release.parse().unwrap()));
        for minor in 1..30 {
            assert!(newest(&format!("4.{minor}")).is_some(), "4.{minor}");
        }
        assert_eq!(newest("9.0"), newest("5.0"));
        assert_eq!(BOOT.spec_generation(&Releases::any_of(KNOWN.openshift_4)), None);
    }
}
