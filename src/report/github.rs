//! GitHub workflow commands, which become annotations on a pull request.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::text::{inert, spelt_out};
use super::{Style, summary};
use crate::check::Report;
use crate::finding::Severity;
use crate::source::SortOn;

pub(super) fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let mut findings: Vec<_> = style.shown(report).collect();
    // Only about ten annotations of a step are drawn.
    findings.sort_on(|finding| Reverse(finding.severity));
    for finding in findings {
        let place = finding.primary();
        let command = if finding.severity == Severity::Note { "notice" } else { finding.severity.name() };
        // An annotation of several lines is dropped if it has columns.
        let columns = if place.line == place.end_line {
            format!(",col={},endColumn={}", place.column, place.end_column)
        } else {
            String::new()
        };
        let (title, file) = (property(&finding.rule), property(&inert(&place.path)));
        writeln!(
            out,
            "::{command} title={title},file={file},line={},endLine={}{columns}::{}",
            place.line,
            place.end_line,
            data(&spelt_out(finding))
        )?;
    }
    // The prefix keeps a site's name from opening a command.
    summary::lines(report, style)
        .iter()
        .try_for_each(|line| writeln!(out, "preshift: {}", inert(line).replace("##[", "## [")))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
