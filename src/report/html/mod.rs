//! One self-contained page: for each site its picture, its findings and its nodes. It runs no script.

mod picture;

use std::io::{self, Write};

use super::text::{markup, markup_lines};
use super::{Style, overview, summary};
use crate::check::{Report, ReportedFinding, ReportedLabel};

/// Characters shown on each side of a label.
const CONTEXT: usize = 100;

pub(super) fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>preshift report</title>
<style>{}</style>
</head>
<body>
<h1>preshift report</h1>"#,
        include_str!("page.css")
    )?;
    summary::lines(report, Style { verbose: false, ..style })
        .iter()
        .try_for_each(|line| writeln!(out, r#"<p class="summary">{}</p>"#, markup(line)))?;
    let mut findings = vec![Vec::new(); report.sites.len()];
    style.shown(report).for_each(|finding| findings[finding.site_index].push(finding));
    for (index, (site, findings)) in report.overviews.iter().zip(&findings).enumerate() {
        writeln!(out, "<section>\n<h2>{}</h2>", markup(&site.name))?;
        picture::write(site, findings, out)?;
        findings.iter().try_for_each(|finding| write_finding(finding, out))?;
        write_table(overview::NODE_HEADINGS, site.nodes.iter().map(overview::node_row).collect(), out)?;
        write_table(overview::MACHINE_HEADINGS, site.machines.iter().map(overview::machine_row).collect(), out)?;
        write_not_checked(report, index, out)?;
        writeln!(out, "</section>")?;
    }
    writeln!(
        out,
        "<footer>preshift {}. A pass covers only what the files show.</footer>\n</body>\n</html>",
        env!("CARGO_PKG_VERSION")
    )
}

fn write_finding(finding: &ReportedFinding, out: &mut dyn Write) -> io::Result<()> {
    let severity = finding.severity.name();
    writeln!(
        out,
        r#"<article class="{severity}">
<p class="rule"><b>{severity}</b> {}</p>
<h3>{}</h3>"#,
        markup(&finding.rule),
        markup(&finding.message)
    )?;
    for label in &finding.labels {
        writeln!(
            out,
            r#"<p class="place"><code>{}:{}</code> {}</p>
<pre>{}</pre>"#,
            markup(&label.path),
            label.line,
            markup(&label.text),
            excerpt(label)
        )?;
    }
    if let Some(help) = &finding.help {
        writeln!(out, r#"<p class="help">{}</p>"#, markup_lines(help))?;
    }
    writeln!(out, "</article>")
}

fn excerpt(label: &ReportedLabel) -> String {
    let (line, marked) = (&label.excerpt.line, &label.excerpt.marked);
    let opening = |text: &str| {
        markup(&text.chars().take(CONTEXT).collect::<String>())
            + if text.chars().count() > CONTEXT { "…" } else { "" }
    };
    let before = &line[..marked.start];
    let before = before
        .char_indices()
        .rev()
        .nth(CONTEXT)
        .map_or_else(|| markup(before), |(at, _)| format!("…{}", markup(&before[at..])));
    format!("{before}<mark>{}</mark>{}", opening(&line[marked.clone()]), opening(&line[marked.end..]))
}

fn write_table<const N: usize>(headings: [&str; N], rows: Vec<[String; N]>, out: &mut dyn Write) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let row = |tag: &str, cells: &mut dyn Iterator<Item = &str>| {
        cells.map(|cell| format!("<{tag}>{}</{tag}>", markup(cell))).collect::<String>()
    };
    writeln!(
        out,
        r#"<div class="wide"><table>
<tr>{}</tr>"#,
        row("th", &mut headings.into_iter())
    )?;
    rows.iter().try_for_each(|cells| writeln!(out, "<tr>{}</tr>", row("td", &mut cells.iter().map(String::as_str))))?;
    writeln!(out, "</table></div>")
}

fn write_not_checked(report: &Report, site: usize, out: &mut dyn Write) -> io::Result<()> {
    let skipped = &report.not_checked[report.not_checked.partition_point(|skipped| skipped.site_index < site)..];
    let skipped: Vec<_> = skipped.iter().take_while(|skipped| skipped.site_index == site).collect();
    if skipped.is_empty() {
        return Ok(());
    }
    writeln!(out, "<details><summary>Not checked ({})</summary><ul>", skipped.len())?;
    skipped.iter().try_for_each(|skipped| {
        writeln!(out, "<li><code>{}</code> {}</li>", markup(&skipped.rule), markup(&skipped.reason))
    })?;
    writeln!(out, "</ul></details>")
}
