//! The known lines of failed installs, and what causes them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::When;
use crate::source::{built_in, embedded};

macro_rules! files {
    ($($name:literal),*) => { [$(embedded!("policies/signatures/", $name, ".toml")),*] };
}

pub static SIGNATURES: LazyLock<Signatures> = LazyLock::new(|| {
    let files = files![
        "assisted-service",
        "bootstrap",
        "causes",
        "clouds",
        "cluster",
        "connections",
        "coreos",
        "daemons",
        "errors",
        "install-config",
        "installer",
        "ironic",
        "machine-config",
        "oc-mirror",
        "openshift-ansible",
        "registries",
        "state",
        "vsphere"
    ];
    files.into_iter().map(built_in).fold(Signatures::default(), Signatures::and)
});

/// How many bytes a `…` may stand for.
const LONGEST_GAP: usize = 400;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Signatures {
    #[serde(rename = "signature")]
    pub all: Vec<Signature>,
    #[serde(rename = "cause")]
    pub causes: BTreeMap<String, Cause>,
    /// The lines that show a milestone to be reached.
    pub milestones: BTreeMap<Milestone, Vec<Pattern>>,
    /// Regular expressions that several signatures use for their `detail`, by name.
    pub details: BTreeMap<String, String>,
}

impl Signatures {
    fn and(mut self, other: Self) -> Self {
        debug_assert!(other.causes.keys().all(|id| !self.causes.contains_key(id)), "a cause is defined twice");
        self.all.extend(other.all);
        self.causes.extend(other.causes);
        self.details.extend(other.details);
        for (milestone, lines) in other.milestones {
            self.milestones.entry(milestone).or_default().extend(lines);
        }
        self
    }
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, serde(deny_unknown_fields))]
pub struct Signature {
    pub id: String,
    /// Any one of them is enough.
    pub lines: Vec<Pattern>,
    /// A whole line, where the patterns alone do not show what one looks like.
    #[cfg(test)]
    pub sample: Option<String>,
    /// Where it is printed.
    pub source: String,
    pub meaning: String,
    /// The likeliest first.
    #[serde(default)]
    pub causes: Vec<String>,
    /// The causes that it disproves, whatever else suggests them.
    #[serde(default)]
    pub rules_out: Vec<String>,
    #[serde(default)]
    pub weight: Weight,
    /// It counts only on a line that no other signature fits.
    #[serde(default)]
    pub fallback: bool,
    /// It counts only on a line that its program marks as an error.
    #[serde(default)]
    pub errors_only: bool,
    /// Once the install has got so far, the fault is over.
    #[serde(default)]
    pub until: Milestone,
    /// What it is about: the name of one of the `details`, or a regular expression whose groups find it.
    pub detail: Option<String>,
}

/// How much a line says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weight {
    /// It proves its first cause.
    Proof,
    #[default]
    Strong,
    /// Many faults lead to it, or healthy installs log it at first.
    Weak,
    /// Healthy installs log it for long.
    Inconclusive,
    /// It suggests nothing, and its causes count only where the files prove them.
    Context,
}

/// How far an install has got. Each implies those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Milestone {
    /// The hosts have passed the assisted installer's validations.
    Validated,
    /// The installer has accepted its files and made the machines.
    Started,
    /// The bootstrap machine has the release image.
    Pulled,
    /// The bootstrap machine reaches its own API server.
    LocalApi,
    /// The installer reaches the API.
    Api,
    Bootstrapped,
    #[default]
    Installed,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cause {
    pub text: String,
    /// What to do.
    pub advice: String,
    /// The command that would confirm it, in which `<domain>` is the cluster's.
    pub confirm: String,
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
    /// In lower case.
    pub text: String,
    /// Never empty.
    fragments: Vec<Finder<'static>>,
}

impl From<String> for Pattern {
    fn from(mut text: String) -> Self {
        text.make_ascii_lowercase();
        Self { fragments: text.split('…').map(|fragment| Finder::new(fragment).into_owned()).collect(), text }
    }
}

impl Pattern {
    /// Where it first lies in a text that is in lower case.
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        let ((first, rest), text) = (self.fragments.split_first()?, text.as_bytes());
        first.find_iter(text).find_map(|start| {
            let end = rest.iter().try_fold(start + first.needle().len(), |at, fragment| {
                let length = fragment.needle().len();
                Some(at + fragment.find(&text[at..text.len().min(at + LONGEST_GAP + length)])? + length)
            })?;
            Some(start..end)
        })
    }
}
