//! What the page has a section for, and in which order.

use std::cmp::Reverse;

use crate::check::{Report, ReportedFinding, ReportedSite};
use crate::finding::Severity;
use crate::report::text::markup;
use crate::report::{Style, summary};
use crate::source::SortOn;

/// A list that is longer than this starts folded, so that it does not bury what follows.
pub(super) const SHORT_LIST: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Failed,
    Warned,
    Passed,
}

impl Standing {
    pub fn of(findings: &[&ReportedFinding], report: &Report) -> Self {
        match findings.iter().map(|finding| finding.severity).max() {
            Some(worst) if worst >= report.fail_on => Self::Failed,
            Some(worst) if worst > Severity::Note => Self::Warned,
            _ => Self::Passed,
        }
    }

    /// It differs in sign and words as well as in colour.
    pub fn badge(self) -> &'static str {
        match self {
            Self::Failed => r#"<b class="badge failed">✗ Failed</b>"#,
            Self::Warned => r#"<b class="badge warned">! Warnings</b>"#,
            Self::Passed => r#"<b class="badge passed">✓ Passed</b>"#,
        }
    }
}

/// One site, or all the files that are part of no cluster.
pub(super) struct Entry<'r> {
    /// With its index in the report.
    pub site: Option<(usize, &'r ReportedSite)>,
    /// As markup.
    pub name: String,
    /// What the summary says after the name, such as the release. As markup.
    pub detail: String,
    /// The worst first.
    pub findings: Vec<&'r ReportedFinding>,
    pub standing: Standing,
    /// The id of its section. A clean site of a large fleet has only its row of the index.
    pub section: Option<String>,
}

/// The failing ones first, and otherwise in the report's order.
pub(super) fn all(report: &Report, style: Style) -> Vec<Entry<'_>> {
    let mut findings = vec![Vec::new(); report.sites.len()];
    for finding in report.findings.iter().filter(|finding| !summary::is_of_no_site(finding)) {
        findings[finding.site_index].push(finding);
    }
    let (title, mut entries, mut loose) = (summary::titles(&report.sites), Vec::new(), None::<Vec<_>>);
    for ((index, site), findings) in report.sites.iter().enumerate().zip(findings) {
        if site.method.is_none() {
            loose.get_or_insert_default().extend(findings);
            continue;
        }
        let detail = markup(title(site).strip_prefix(&site.name).unwrap_or_default().trim_start());
        entries.push(Entry { site: Some((index, site)), detail, ..Entry::new(&site.name, findings, report) });
    }
    entries.extend(loose.map(|findings| Entry::new("Files that are part of no cluster", findings, report)));
    entries.sort_on(|entry| entry.standing);
    let has_room =
        style.verbose || entries.iter().filter(|entry| entry.standing == Standing::Passed).count() <= SHORT_LIST;
    for (index, entry) in entries.iter_mut().enumerate() {
        let has_section = has_room || entry.site.is_none() || entry.shown(style).next().is_some();
        entry.section = has_section.then(|| format!("site-{}", index + 1));
    }
    entries
}

impl<'r> Entry<'r> {
    fn new(name: &str, mut findings: Vec<&'r ReportedFinding>, report: &Report) -> Self {
        findings.sort_on(|finding| Reverse(finding.severity));
        let standing = Standing::of(&findings, report);
        Self { site: None, name: markup(name), detail: String::new(), findings, standing, section: None }
    }

    pub fn shown(&self, style: Style) -> impl Iterator<Item = &'r ReportedFinding> {
        self.findings.iter().copied().filter(move |finding| style.shows(finding))
    }
}
