//! The form of a row. `docs/data.md` says what each key means.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use regex::Regex;
use serde::Deserialize;

use crate::finding::Severity;
use crate::policy::installer::Allowed;
use crate::site::cluster::Method;
use crate::site::install_config::syntax::Format;
use crate::site::release::ReleaseRange;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[cfg_attr(
    not(test),
    expect(dead_code, reason = "the table finds `rule` and `for` in the text, and tests read `name`")
)]
pub struct Constraint {
    /// Names its test case.
    pub name: String,
    pub rule: String,
    /// What a site must have for the row to be read at all.
    #[serde(rename = "for")]
    pub topic: Option<String>,
    pub each: Option<Paths>,
    pub field: Option<Paths>,
    /// Where the value comes from if the place has none.
    pub default: Option<String>,
    #[serde(default)]
    pub when: Precondition,
    pub check: Condition,
    pub except: Option<Condition>,
    #[serde(default)]
    pub even_if_absent: bool,
    /// Quiet where an earlier row of the rule reported the field.
    #[serde(default)]
    pub otherwise: bool,
    pub severity: Option<Severity>,
    /// Elsewhere it is a warning.
    pub error_when: Option<Precondition>,
    pub message: String,
    pub label: Option<String>,
    #[serde(default)]
    pub on_key: bool,
    /// Further places, by their paths.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// What would happen, if the installer does not simply refuse the file.
    pub outcome: Option<String>,
    pub help: String,
    pub merge: Option<Merge>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Paths {
    One(String),
    Several(Vec<String>),
}

impl Paths {
    pub fn list(&self) -> &[String] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Several(paths) => paths,
        }
    }
}

/// All of it must provably hold.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Precondition {
    pub releases: ReleaseRange,
    pub methods: Vec<Method>,
    pub platforms: Vec<String>,
    pub agent: Option<bool>,
    pub capability: Option<String>,
    pub fields: BTreeMap<String, Condition>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Condition {
    Set,
    Absent,
    Requires(Vec<String>),
    Together(Vec<String>),
    Excludes(Vec<String>),
    OnlyOn(Allowed),
    FeatureGate(String),
    Unique,
    OneOf(Vec<String>),
    Truth(bool),
    Contains(String),
    Pattern(Pattern),
    Format(Format),
    Mac,
    BmcDriver(BmcFeature),
    Capability(String),
    Length(Bounds),
    LengthWith { path: String, max: usize },
    Range(Bounds),
    Count(Bounds),
    SameAs(String),
    StartsWith(String),
    Among(String),
    Not(Box<Condition>),
    AnyOf(Vec<Condition>),
    AllOf(Vec<Condition>),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BmcFeature {
    Known,
    VirtualMedia,
    SecureBoot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Merge {
    /// Findings with the same message become one.
    Alike,
    /// The row makes one finding, which names every field.
    All,
}

/// Both are included.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bounds {
    pub min: Option<i64>,
    pub max: Option<i64>,
}

impl Bounds {
    pub fn contains(self, number: i64) -> bool {
        self.min.is_none_or(|min| min <= number) && self.max.is_none_or(|max| number <= max)
    }
}

/// A regular expression for a whole value. It is compiled when it first meets one.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub struct Pattern {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        let compile = || Regex::new(&format!("(?s)^(?:{})$", self.source)).expect("a built-in pattern is valid");
        self.compiled.get_or_init(compile).is_match(text)
    }
}
