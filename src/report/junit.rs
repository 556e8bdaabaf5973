//! JUnit XML: a suite for each site, and a case for each finding and each rule that could not run.

use std::io::{self, Write};

use super::Style;
use super::text::{markup, markup_lines, spelt_out};
use crate::check::Report;
use crate::finding::Severity;

#[derive(Clone, Default)]
struct Suite {
    cases: Vec<String>,
    failures: usize,
    skipped: usize,
}

pub(super) fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let mut suites = vec![Suite::default(); report.sites.len()];
    for finding in style.shown(report) {
        let (suite, place, text) =
            (&mut suites[finding.site_index], finding.primary(), markup_lines(&spelt_out(finding)));
        let (rule, message, file) = (markup(&finding.rule), markup(&finding.message), markup(&place.path));
        let body = if finding.severity == Severity::Error {
            suite.failures += 1;
            format!(r#"<failure type="{rule}" message="{message}">{text}</failure>"#)
        } else {
            format!("<system-out>{}: {text}</system-out>", finding.severity.name())
        };
        suite.cases.push(format!(
            r#"<testcase classname="{}" name="{rule}: {message}" file="{file}" line="{}">{body}</testcase>"#,
            markup(&finding.site),
            place.line
        ));
    }
    for (suite, site) in suites.iter_mut().zip(&report.sites).filter(|(suite, _)| suite.failures == 0) {
        suite.cases.push(format!(r#"<testcase classname="{}" name="no errors"/>"#, markup(&site.name)));
    }
    for skipped in &report.not_checked {
        let suite = &mut suites[skipped.site_index];
        suite.skipped += 1;
        let (site, rule, reason) = (markup(&skipped.site), markup(&skipped.rule), markup(&skipped.reason));
        suite
            .cases
            .push(format!(r#"<testcase classname="{site}" name="{rule}"><skipped message="{reason}"/></testcase>"#));
    }
    let total = |count: fn(&Suite) -> usize| suites.iter().map(count).sum::<usize>();
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<testsuites name="preshift" tests="{}" failures="{}">"#,
        total(|suite| suite.cases.len()),
        total(|suite| suite.failures)
    )?;
    for (Suite { cases, failures, skipped }, site) in suites.iter().zip(&report.sites) {
        writeln!(
            out,
            r#"  <testsuite name="{}" tests="{}" failures="{failures}" errors="0" skipped="{skipped}">"#,
            markup(&site.name),
            cases.len()
        )?;
        cases.iter().try_for_each(|case| writeln!(out, "    {case}"))?;
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}
