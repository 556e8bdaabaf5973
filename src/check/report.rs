//! The result of a run, with secrets already masked. `schemas/report.schema.json` describes its JSON.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Serialize;
use time::OffsetDateTime;

use crate::dialects::repair::Proposal;
use crate::finding::{Severity, Subject};
use crate::infer::overview::SiteOverview;
use crate::rules;
use crate::settings::Area;
use crate::site::cluster::Method;
use crate::source::{SortOn, secrets, words};

/// In characters; no name in DNS is longer.
pub(super) const LONGEST_NAME: usize = 253;
/// In characters; only text quoted from a damaged file comes near it.
pub const LONGEST_SENTENCE: usize = 1200;

#[derive(Debug, Serialize)]
pub struct Report {
    pub schema_version: u32,
    pub files: Vec<ReportedFile>,
    pub sites: Vec<ReportedSite>,
    /// By site, then by place.
    pub findings: Vec<ReportedFinding>,
    pub excused: Vec<Excused>,
    pub not_checked: Vec<NotCheckedRule>,
    pub passed_over: Vec<PassedOver>,
    /// Variables that templates lacked, and that `-e` could supply.
    pub missing_variables: Vec<String>,
    pub unread: Vec<Unread>,
    /// How many rules were tried on each site.
    #[serde(skip)]
    pub rules: usize,
    /// One for each site, if the options ask for them.
    #[serde(skip)]
    pub overviews: Vec<SiteOverview>,
    /// The run's clock.
    #[serde(skip)]
    pub now: OffsetDateTime,
    /// The least severity that fails the run.
    #[serde(skip)]
    pub fail_on: Severity,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ReportedFile {
    pub path: String,
    pub kind: &'static str,
}

#[derive(Debug, Serialize)]
pub struct ReportedSite {
    pub name: String,
    /// One release, or in words the range that the files fit.
    pub release: String,
    pub release_inferred: bool,
    /// None for files that are part of no install.
    #[serde(serialize_with = "or_unknown")]
    pub method: Option<Method>,
    pub files: Vec<String>,
    pub coverage: Coverage,
    #[serde(skip)]
    pub nodes: usize,
    #[serde(skip)]
    pub variant: Option<String>,
}

pub type Coverage = BTreeMap<Area, Covered>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extent {
    Full,
    Partial,
    None,
    NotNeeded,
}

#[derive(Clone, Debug, Serialize)]
#[serde(into = "Extent")]
pub struct Covered {
    pub extent: Extent,
    /// The paths of the files that show it.
    pub files: Vec<String>,
    /// A clause that says what is lacking, unless it is covered in full or not needed.
    pub lack: Option<String>,
}

impl From<Covered> for Extent {
    fn from(covered: Covered) -> Self {
        covered.extent
    }
}

#[derive(Debug, Serialize)]
pub struct ReportedFinding {
    pub rule: String,
    /// That of the reader's defect that it reports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<&'static str>,
    pub severity: Severity,
    pub site: String,
    pub message: String,
    pub help: Option<String>,
    /// Never empty; the first is the primary one.
    pub labels: Vec<ReportedLabel>,
    /// The label by which baselines know it: the primary one, or for a generated file that of the template.
    #[serde(skip)]
    pub(super) anchor: usize,
    /// The same from run to run while that line's text is, wherever that line moves.
    pub fingerprint: String,
    /// GitHub's hash of the primary line, taken after masking.
    #[serde(skip)]
    pub line_hash: Option<String>,
    #[serde(skip)]
    pub documentation: Documentation,
    /// An index into the report's sites, whose names need not differ.
    #[serde(skip)]
    pub site_index: usize,
    #[serde(skip)]
    pub subjects: Vec<Subject>,
    /// None if it has no repair, or only advice.
    #[serde(skip)]
    pub proposal: Option<Box<Proposal>>,
}

/// What a finding's rule says of itself.
#[derive(Debug)]
pub struct Documentation {
    pub severity: Severity,
    pub summary: String,
    pub explanation: String,
}

#[derive(Debug, Serialize)]
pub struct ReportedLabel {
    pub path: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    pub text: String,
    #[serde(skip)]
    pub excerpt: Excerpt,
}

/// The first line of a label, with secrets masked.
#[derive(Debug)]
pub struct Excerpt {
    pub line: String,
    /// The labelled bytes of `line`.
    pub marked: Range<usize>,
}

#[derive(Debug, Serialize)]
pub struct NotCheckedRule {
    pub rule: String,
    pub site: String,
    pub reason: String,
    #[serde(skip)]
    pub site_index: usize,
}

/// A finding that a comment, a waiver or the baseline excuses.
#[derive(Debug, Serialize)]
pub struct Excused {
    pub rule: String,
    pub site: String,
    pub path: String,
    pub line: usize,
    pub message: String,
    pub reason: String,
}

/// What looks like part of an install and was not understood, wholly or in part.
#[derive(Debug, Serialize)]
pub struct Unread {
    /// That of a folder ends in `/`.
    pub path: String,
    pub reason: String,
}

fn or_unknown<S: serde::Serializer>(method: &Option<Method>, serializer: S) -> Result<S::Ok, S::Error> {
    match method {
        Some(method) => method.serialize(serializer),
        None => serializer.serialize_str("unknown"),
    }
}

/// A backup or variant that was recognised and not checked.
#[derive(Debug, Serialize)]
pub struct PassedOver {
    pub path: String,
    pub in_favour_of: String,
}

impl Excused {
    pub(super) fn new(finding: &ReportedFinding, reason: &str) -> Self {
        let (site, message, place) = (finding.site.clone(), finding.message.clone(), finding.primary());
        Self {
            rule: finding.rule.clone(),
            site,
            path: place.path.clone(),
            line: place.line,
            message,
            reason: secrets::scrub(reason),
        }
    }
}

impl NotCheckedRule {
    pub(super) fn new(rule: &str, site_index: usize, site: &str, reason: &str) -> Self {
        Self {
            rule: rule.to_owned(),
            site: site.to_owned(),
            reason: words::clipped(secrets::scrub(reason), LONGEST_SENTENCE),
            site_index,
        }
    }
}

impl Report {
    pub fn fails(&self, threshold: Severity) -> bool {
        self.findings.iter().any(|finding| finding.severity >= threshold)
    }
}

impl ReportedFinding {
    pub fn primary(&self) -> &ReportedLabel {
        &self.labels[0]
    }

    /// All that selects it.
    pub(super) fn names(&self) -> Vec<&str> {
        rules::names(&self.rule, self.code)
    }

    /// The primary line, masked, with its white space folded.
    pub(super) fn folded_line(&self) -> String {
        const LONGEST: usize = 200;
        self.labels[self.anchor]
            .excerpt
            .line
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .chars()
            .take(LONGEST)
            .collect()
    }

    /// Identifies a finding to a code host, wherever its line moves. `repeat` tells twins apart.
    fn identity(&self, repeat: usize) -> String {
        let identity = format!("{}\0{}\0{}\0{repeat}", self.rule, self.labels[self.anchor].path, self.folded_line());
        let digest = ring::digest::digest(&ring::digest::SHA256, identity.as_bytes());
        digest.as_ref()[..16].iter().fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        })
    }

    fn order(&self) -> impl Ord {
        let primary = self.primary();
        (self.site_index, &primary.path, primary.line, primary.column, &self.rule, &self.message)
    }
}

/// Puts findings in their order, which also decides the fingerprints of twins.
pub(super) fn sort(findings: &mut [ReportedFinding]) {
    findings.sort_with(|a, b| a.order().cmp(&b.order()));
    let mut repeats = FxHashMap::<String, usize>::default();
    for finding in findings {
        let repeat = repeats.entry(finding.identity(0)).or_default();
        finding.fingerprint = finding.identity(*repeat);
        *repeat += 1;
    }
}
