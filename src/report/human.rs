//! Findings drawn by miette on the lines that they are about, then a summary.

use std::fmt::{self, Display};
use std::io::{self, Write};

use indexmap::IndexMap;
use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, SourceCode};
use textwrap::{WordSeparator, WordSplitter};

use super::excerpts::Excerpts;
use super::text::{inert, inert_lines};
use super::{Style, summary};
use crate::check::{Report, ReportedFinding};
use crate::finding::Severity;

/// Room for the line numbers and the frame.
const GUTTER: usize = 10;
const DRAWN_PER_RULE: usize = 20;

pub(super) fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let theme = if style.colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let handler =
        GraphicalReportHandler::new_themed(theme).with_width(style.width).with_break_words(false).with_links(false);
    // Names, paths and commands are copied out of a finding, so they may not be broken.
    let handler =
        handler.with_word_separator(WordSeparator::AsciiSpace).with_word_splitter(WordSplitter::NoHyphenation);
    let mut counts = IndexMap::<&str, usize>::new();
    for finding in style.shown(report) {
        let count = counts.entry(&finding.rule).or_default();
        *count += 1;
        if *count > DRAWN_PER_RULE && !style.verbose {
            continue;
        }
        let mut drawing = String::new();
        let drawn =
            Drawn { finding, excerpts: Excerpts::of(&finding.labels, style.width.saturating_sub(GUTTER).max(40)) };
        handler.render_report(&mut drawing, &drawn).map_err(io::Error::other)?;
        drawing
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty())
            .try_for_each(|line| writeln!(out, "{line}"))?;
        writeln!(out)?;
    }
    for (rule, count) in counts.into_iter().filter(|&(_, count)| count > DRAWN_PER_RULE && !style.verbose) {
        writeln!(out, "{} more of {rule} are not drawn; see --verbose\n", count - DRAWN_PER_RULE)?;
    }
    summary::write(report, style, out)
}

struct Drawn<'r> {
    finding: &'r ReportedFinding,
    excerpts: Excerpts,
}

impl fmt::Debug for Drawn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.finding.fmt(f)
    }
}

impl Display for Drawn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&inert(&self.finding.message))
    }
}

impl std::error::Error for Drawn<'_> {}

impl Diagnostic for Drawn<'_> {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        let code = self.finding.code.map(|code| format!(" {code}")).unwrap_or_default();
        Some(Box::new(format!("{}[{}]{code}", self.finding.severity.name(), self.finding.rule)))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.finding.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
            Severity::Note => miette::Severity::Advice,
        })
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(inert_lines(self.finding.help.as_ref()?)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpts)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.excerpts.labels.iter().cloned()))
    }
}
