//! OpenShift and OKD releases, and ranges of them.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::Deserialize;

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    OpenShift,
    Okd,
}

/// `4.16`, `4.16.3`, `okd-4.12` or `4.19.0-okd-scos.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Release {
    pub version: Version,
    pub patch: Option<u16>,
    pub distribution: Distribution,
}

/// `4.16`, `4.6-4.9`, `>=4.15`, `<=4.3` or `*`, after an optional `okd ` or `ocp `.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct ReleaseRange {
    pub first: Version,
    pub last: Version,
    pub distribution: Option<Distribution>,
}

/// Something in a file that fits only some releases.
#[derive(Clone, Debug)]
pub struct ReleaseHint {
    pub span: Span,
    pub range: ReleaseRange,
    /// The file names the release outright, rather than merely fitting it.
    pub named: Option<Release>,
    /// A noun phrase, such as "networkType OpenShiftSDN".
    pub evidence: String,
}

impl Version {
    const EARLIEST: Self = Self { major: 0, minor: 0 };
    pub const LATEST: Self = Self { major: u16::MAX, minor: u16::MAX };
}

impl Release {
    /// The tag of a release image. A digest says nothing.
    pub fn of_image(image: &str) -> Option<Self> {
        let (repository, tag) = image.rsplit_once(':').filter(|_| !image.contains('@'))?;
        let prefix = if repository.contains("/okd/") { "okd-" } else { "" };
        format!("{prefix}{tag}").parse().ok()
    }
}

impl ReleaseRange {
    pub const ALL: Self = Self { first: Version::EARLIEST, last: Version::LATEST, distribution: None };

    pub fn only(version: Version) -> Self {
        Self { first: version, last: version, distribution: None }
    }

    pub fn contains(&self, version: Version) -> bool {
        (self.first..=self.last).contains(&version)
    }

    /// The versions that are in both.
    pub fn shared_with(self, other: Self) -> Option<Self> {
        let (first, last) = (self.first.max(other.first), self.last.min(other.last));
        (first <= last).then_some(Self { first, last, distribution: self.distribution.or(other.distribution) })
    }
}

impl Default for ReleaseRange {
    fn default() -> Self {
        Self::ALL
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('.').and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?)));
        let (major, minor) = numbers.ok_or_else(|| format!("`{text}` is not a version such as 4.16"))?;
        Ok(Self { major, minor })
    }
}

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_ascii_lowercase();
        let distribution = if lower.contains("okd") { Distribution::Okd } else { Distribution::OpenShift };
        let numbers = ["okd-", "ocp-", "v"].iter().fold(lower.as_str(), |rest, prefix| rest.trim_start_matches(prefix));
        let numbers: Result<Vec<u16>, _> =
            numbers.split(['-', '+']).take(1).flat_map(|n| n.split('.')).map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[major, minor, ref patch @ ..]) if patch.len() <= 1 => {
                Ok(Self { version: Version { major, minor }, patch: patch.first().copied(), distribution })
            }
            _ => Err(format!("`{text}` is not a release such as 4.16, 4.16.3, 3.11 or okd-4.12")),
        }
    }
}

impl FromStr for ReleaseRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (distribution, bounds) = match text.split_at_checked(3) {
            Some(("okd", rest)) => (Some(Distribution::Okd), rest.trim()),
            Some(("ocp", rest)) => (Some(Distribution::OpenShift), rest.trim()),
            _ => (None, text.trim()),
        };
        let version = |bound: &str| {
            bound
                .trim()
                .parse()
                .map_err(|_| format!("`{text}` is not a range of releases such as >=4.15, <=4.3 or 4.6-4.9"))
        };
        let (first, last) = if let Some(first) = bounds.strip_prefix(">=") {
            (version(first)?, Version::LATEST)
        } else if let Some(last) = bounds.strip_prefix("<=") {
            (Version::EARLIEST, version(last)?)
        } else if matches!(bounds, "" | "*") {
            (Version::EARLIEST, Version::LATEST)
        } else {
            let (first, last) = bounds.split_once('-').unwrap_or((bounds, bounds));
            (version(first)?, version(last)?)
        };
        Ok(Self { first, last, distribution })
    }
}

macro_rules! deserialize_by_parsing {
    ($($parsed:ty),*) => {$(
        impl TryFrom<String> for $parsed {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }
    )*};
}

deserialize_by_parsing!(Version, Release, ReleaseRange);

impl Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if self.distribution == Distribution::Okd { "OKD " } else { "" };
        write!(f, "{prefix}{}", self.version)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}

/// In words: "4.15 and later".
impl Display for ReleaseRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.distribution == Some(Distribution::Okd) {
            f.write_str("OKD ")?;
        }
        match (self.first, self.last) {
            (Version::EARLIEST, Version::LATEST) => f.write_str("of any release"),
            (Version::EARLIEST, last) => write!(f, "{last} and earlier"),
            (first, Version::LATEST) => write!(f, "{first} and later"),
            (first, last) if first == last => write!(f, "{first}"),
            (first, last) => write!(f, "{first} to {last}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_are_read_as_people_and_installers_write_them() {
        for (text, shown) in
            [("4.16", "4.16"), ("v4.16.3", "4.16.3"), ("okd-4.12", "OKD 4.12"), ("4.19.0-okd-scos.0", "OKD 4.19.0")]
        {
            assert_eq!(text.parse::<Release>().unwrap().to_string(), shown);
        }
        assert!("latest".parse::<Release>().is_err());
        assert!("4".parse::<Release>().is_err());
    }

    #[test]
    fn ranges_compare_numbers_not_text() {
        let range: ReleaseRange = "4.6-4.10".parse().unwrap();
        assert!(range.contains("4.9".parse().unwrap()));
        assert!(!range.contains("4.11".parse().unwrap()));
    }
}
