//! GitLab's Code Quality report.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::text::inert;
use super::{Style, write_json};
use crate::check::{Report, ReportedFinding};
use crate::finding::Severity;

pub(super) fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    write_json(&style.shown(report).map(issue).collect::<Vec<_>>(), out)
}

fn issue(finding: &ReportedFinding) -> Value {
    json!({
        // GitLab does not display `check_name`.
        "description": format!("{}: {}", finding.rule, inert(&finding.message)),
        "check_name": finding.rule,
        "fingerprint": finding.fingerprint,
        "severity": match finding.severity {
            Severity::Error => "critical",
            Severity::Warning => "minor",
            Severity::Note => "info",
        },
        "location": { "path": finding.primary().path, "lines": { "begin": finding.primary().line } },
    })
}
