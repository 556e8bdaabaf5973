//! One line for each finding, as editors and `grep` expect.

use std::io::{self, Write};

use super::text::inert;
use super::{Style, summary};
use crate::check::Report;

pub(super) fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    for finding in style.shown(report) {
        let place = finding.primary();
        let (path, message) = (inert(&place.path), inert(&finding.message));
        writeln!(
            out,
            "{path}:{}:{}: {}[{}]: {message}",
            place.line,
            place.column,
            finding.severity.name(),
            finding.rule
        )?;
    }
    summary::lines(report, style).iter().try_for_each(|line| writeln!(out, "{}", inert(line)))
}
