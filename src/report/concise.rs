//! One line for each finding, as editors and `grep` expect.

use std::io::{self, Write};

use super::text::inert;
use crate::check::Report;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    report.findings.iter().try_for_each(|finding| {
        let place = finding.primary();
        let (path, message) = (inert(&place.path), inert(&finding.message));
        writeln!(
            out,
            "{path}:{}:{}: {}[{}]: {message}",
            place.line,
            place.column,
            finding.severity.name(),
            finding.rule
        )
    })
}
