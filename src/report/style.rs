use crate::check::{Report, ReportedFinding};
use crate::finding::Severity;

/// How much to show, and for what kind of screen.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub colour: bool,
    pub width: usize,
    /// Show notes too. JSON always has them.
    pub notes: bool,
    /// List each file, and each rule that was not checked.
    pub verbose: bool,
}

impl Style {
    pub(super) fn shown<'r>(&self, report: &'r Report) -> impl Iterator<Item = &'r ReportedFinding> {
        report.findings.iter().filter(|finding| self.shows(finding))
    }

    pub(super) fn shows(&self, finding: &ReportedFinding) -> bool {
        self.notes || finding.severity > Severity::Note
    }
}
