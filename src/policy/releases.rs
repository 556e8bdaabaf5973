//! The releases that a site may be for, and what holds for all, some or none of them.

use std::fmt::{self, Display};
use std::ops::Not;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::finding::Severity;
use crate::site::release::{Distribution, Release, ReleaseRange, Version};
use crate::source::{built_in, embedded};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Known {
    pub openshift_3: ReleaseRange,
    /// With all that follow it.
    pub openshift_4: ReleaseRange,
    ends: Vec<Version>,
}

pub static KNOWN: LazyLock<Known> = LazyLock::new(|| built_in(embedded!("policies/releases.toml")));

impl Known {
    /// The known release that stands in for this one.
    pub fn nearest(&self, version: Version) -> Version {
        let series = if version.major < self.openshift_4.first.major { self.openshift_3 } else { self.openshift_4 };
        let end = self.ends.iter().find(|end| end.major == version.major);
        version.clamp(series.first, *end.unwrap_or(&series.last))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    Never,
    Sometimes,
    Always,
}

impl Holds {
    pub fn ever(self) -> bool {
        self != Self::Never
    }

    pub fn always(self) -> bool {
        self == Self::Always
    }

    /// The severity of a fault that has `worst` where it holds: one step less if that is uncertain.
    pub fn severity_for(self, worst: Severity) -> Option<Severity> {
        match (self, worst) {
            (Self::Never, _) => None,
            (Self::Always, _) => Some(worst),
            (Self::Sometimes, Severity::Error) => Some(Severity::Warning),
            (Self::Sometimes, _) => Some(Severity::Note),
        }
    }
}

impl Not for Holds {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Never => Self::Always,
            Self::Sometimes => Self::Sometimes,
            Self::Always => Self::Never,
        }
    }
}

/// Every release that the files and the user's word allow.
#[derive(Clone, Copy, Debug)]
pub struct Releases {
    pub range: ReleaseRange,
    /// The release, if the user or a file names it.
    pub named: Option<Release>,
}

impl Releases {
    pub fn exactly(release: Release) -> Self {
        // A newer release keeps its number, so that files which name it still fit.
        let version = KNOWN.nearest(release.version).max(release.version);
        let range = ReleaseRange { distribution: Some(release.distribution), ..ReleaseRange::only(version) };
        Self { range, named: Some(release) }
    }

    pub fn any_of(range: ReleaseRange) -> Self {
        Self { range, named: None }
    }

    pub fn within(&self, range: ReleaseRange) -> Holds {
        let ours = self.range;
        // What holds for the newest known release holds for those after it.
        let contains = |version| range.contains(version) || range.contains(KNOWN.nearest(version).min(version));
        let by_version = match (contains(ours.first), contains(ours.last)) {
            (true, true) => Holds::Always,
            _ if range.first <= ours.last && ours.first <= range.last => Holds::Sometimes,
            _ => Holds::Never,
        };
        let by_distribution = match (range.distribution, ours.distribution) {
            (Some(_), None) => Holds::Sometimes,
            (Some(wanted), Some(known)) if wanted != known => Holds::Never,
            _ => Holds::Always,
        };
        by_version.min(by_distribution)
    }

    /// Keeps only the releases in `range`, unless none would be left.
    pub fn narrow(&mut self, range: ReleaseRange) {
        if self.within(range).ever() {
            self.range = self.range.shared_with(range).unwrap_or(self.range);
        }
    }

    pub fn is_okd(&self) -> bool {
        self.range.distribution == Some(Distribution::Okd)
    }
}

impl Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.named {
            Some(release) => release.fmt(f),
            None => self.range.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_of_some_releases_is_no_error_until_the_release_is_known() {
        let removed: ReleaseRange = ">=4.15".parse().unwrap();
        let severity = |releases: Releases| releases.within(removed).severity_for(Severity::Error);
        assert_eq!(severity(Releases::any_of(KNOWN.openshift_4)), Some(Severity::Warning));
        assert_eq!(severity(Releases::exactly("4.15".parse().unwrap())), Some(Severity::Error));
        assert_eq!(severity(Releases::exactly("5.3".parse().unwrap())), Some(Severity::Error));
        assert_eq!(severity(Releases::exactly("4.14".parse().unwrap())), None);
    }

    #[test]
    fn a_newer_release_is_judged_as_the_newest_of_its_major_version() {
        let holds = |release: &str, range: &str| {
            Releases::exactly(release.parse().unwrap()).within(range.parse().unwrap()).always()
        };
        assert!(holds("5.3", "4.19-5.0") && holds("6.0", "5.0") && holds("5.3", "5.3"));
        assert!(holds("4.30", "4.23") && !holds("4.30", ">=5.0") && !holds("5.3", "<=4.23"));
    }
}
