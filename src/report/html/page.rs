//! The page from top to bottom.

use std::io::{self, Write};

use time::UtcOffset;

use super::entry::{self, Entry, SHORT_LIST, Standing};
use super::finding::{self, prose};
use super::{index, site};
use crate::check::Report;
use crate::report::{Style, summary};
use crate::source::spelling::count;

pub fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let entries = entry::all(report, style);
    writeln!(
        out,
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>preshift report: {}</title>
<style>{}</style>
</head>
<body>"#,
        if report.fails(report.fail_on) { "failed" } else { "passed" },
        include_str!("page.css")
    )?;
    write_header(report, &entries, style, out)?;
    if entries.len() > 1 {
        index::write(&entries, style, out)?;
    }
    let (failed, others) = entries.split_at(entries.partition_point(|entry| entry.standing == Standing::Failed));
    failed.iter().try_for_each(|entry| site::write(entry, report, style, out))?;
    write_unread(report, style, out)?;
    others.iter().try_for_each(|entry| site::write(entry, report, style, out))?;
    writeln!(out, "<footer>A pass covers only what the files show.</footer>\n</body>\n</html>")
}

fn write_header(report: &Report, entries: &[Entry<'_>], style: Style, out: &mut dyn Write) -> io::Result<()> {
    let sites = || entries.iter().filter(|entry| entry.site.is_some());
    let failed = sites().filter(|entry| entry.standing == Standing::Failed).count();
    let verdict = match (failed, sites().count()) {
        (_, 0 | 1) => String::new(),
        (0, all) => format!("<b>All {all} sites passed.</b> "),
        (_, all) => format!("<b>{failed} of {all} sites failed.</b> "),
    };
    let findings = Vec::from_iter(&report.findings);
    let date = report.now.checked_to_offset(UtcOffset::UTC).unwrap_or(report.now).date();
    writeln!(
        out,
        r#"<header>
<h1>preshift report {}</h1>
<p>{verdict}preshift {} found {} on <time>{date}</time> (UTC).</p>"#,
        Standing::of(&findings, report).badge(),
        env!("CARGO_PKG_VERSION"),
        summary::found(&findings, style)
    )?;
    if !report.unread.is_empty() {
        writeln!(
            out,
            r##"<p>It did not understand <a href="#unread">{}</a>.</p>"##,
            count(report.unread.len(), "file")
        )?;
    }
    summary::remarks(report).iter().try_for_each(|line| writeln!(out, "<p><small>{}</small></p>", prose(line)))?;
    writeln!(out, "</header>")
}

fn write_unread(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let findings: Vec<_> = style.shown(report).filter(|finding| summary::is_of_no_site(finding)).collect();
    if report.unread.is_empty() && findings.is_empty() {
        return Ok(());
    }
    let has_failed = Standing::of(&findings, report) == Standing::Failed;
    writeln!(
        out,
        r#"<section id="unread">
<h2>{} Files that were not understood</h2>
<details{}><summary>preshift could not read {}, wholly or in part, and a pass says nothing about what it missed.</summary><ul>"#,
        if has_failed { Standing::Failed.badge() } else { "" },
        if has_failed || report.unread.len() <= SHORT_LIST { " open" } else { "" },
        count(report.unread.len(), "file")
    )?;
    report
        .unread
        .iter()
        .try_for_each(|own| writeln!(out, "<li>{} {}</li>", site::path(&own.path), prose(&own.reason)))?;
    writeln!(out, "</ul>")?;
    findings.iter().try_for_each(|own| finding::write(own, out))?;
    writeln!(out, "</details>\n</section>")
}
