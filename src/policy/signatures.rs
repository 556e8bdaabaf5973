//! The known lines of failed installs, and what causes them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use super::When;

pub static SIGNATURES: LazyLock<Signatures> =
    LazyLock::new(|| super::built_in(include_str!("../../policies/signatures.toml")));

/// How many bytes a `…` may stand for.
const LONGEST_GAP: usize = 400;

#[derive(Debug, Deserialize)]
pub struct Signatures {
    #[serde(rename = "signature")]
    pub all: Vec<Signature>,
    #[serde(rename = "cause")]
    pub causes: BTreeMap<String, Cause>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, serde(deny_unknown_fields))]
pub struct Signature {
    pub id: String,
    /// Any one of them is enough.
    pub lines: Vec<Pattern>,
    #[cfg(test)]
    pub sample: String,
    pub meaning: String,
    /// The likeliest first.
    #[serde(default)]
    pub causes: Vec<String>,
    /// Healthy installs log it too.
    #[serde(default)]
    pub inconclusive: bool,
    /// It counts only on a line that no other signature fits.
    #[serde(default)]
    pub fallback: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cause {
    pub text: String,
    /// What to do, or how to find out.
    pub advice: String,
    /// A finding of one of these confirms it.
    #[serde(default)]
    pub rules: Vec<String>,
    /// If given, the finding must be about one of these.
    #[serde(default)]
    pub about: Vec<About>,
    /// If given, the finding must lie in a file of one of these kinds.
    #[serde(default)]
    pub kinds: Vec<String>,
    /// What the files must hold for quiet rules to rule it out. Without any, they never do.
    #[serde(default)]
    pub evidence: Vec<Evidence>,
    #[serde(default)]
    pub when: When,
}

/// A subject of a finding.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum About {
    Port(u16),
    /// Its first labels, without the cluster's domain: `api-int`, or `*` for a wildcard.
    Name(String),
    /// Its purpose.
    Certificate(String),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Cluster,
    Dns,
    Balancer,
    Addressing,
    Boot,
    Ignition,
    InstallerState,
    Certificates,
    Proxy,
    Hardware,
    Inventory,
}

/// Text in any letter case, in which `…` stands for whatever varies.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    /// In lower case; never empty.
    pub fragments: Vec<String>,
}

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self { fragments: text.split('…').map(str::to_ascii_lowercase).collect() }
    }
}

impl Pattern {
    /// Where it first lies in a text that is in lower case.
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        let (first, rest) = self.fragments.split_first()?;
        text.match_indices(first.as_str()).find_map(|(start, _)| {
            let end = rest.iter().try_fold(start + first.len(), |at, fragment| {
                let window = &text[at..text.floor_char_boundary(at + LONGEST_GAP + fragment.len())];
                Some(at + window.find(fragment.as_str())? + fragment.len())
            })?;
            Some(start..end)
        })
    }
}
