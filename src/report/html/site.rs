//! The section of one site: its findings, its picture, its coverage and its machines.

use std::io::{self, Write};

use indexmap::IndexMap;

use super::entry::Entry;
use super::finding::{self, prose};
use super::picture;
use crate::check::{Extent, Report, ReportedSite};
use crate::report::text::markup;
use crate::report::{Style, overview};
use crate::source::spelling::{and_list, count};

pub(super) fn write(entry: &Entry<'_>, report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let Some(id) = &entry.section else { return Ok(()) };
    let Entry { name, detail, standing, .. } = entry;
    writeln!(out, "<section id=\"{id}\">\n<h2>{} {name} <small>{detail}</small></h2>", standing.badge())?;
    let findings: Vec<_> = entry.shown(style).collect();
    findings.iter().try_for_each(|own| finding::write(own, out))?;
    if let Some((index, site)) = entry.site {
        let overview = report.overviews.get(index);
        overview.iter().try_for_each(|overview| picture::write(overview, &findings, out))?;
        write_coverage(site, out)?;
        if let Some(overview) = overview {
            write_table(overview::NODE_HEADINGS, overview.nodes.iter().map(overview::node_row).collect(), out)?;
            write_table(
                overview::MACHINE_HEADINGS,
                overview.machines.iter().map(overview::machine_row).collect(),
                out,
            )?;
        }
        write_not_run(report, index, out)?;
        write_files(site.files.iter().collect(), out)?;
    } else {
        let loose = report.sites.iter().filter(|site| site.method.is_none());
        writeln!(out, "<p>Each of these files was checked alone.</p>")?;
        write_files(loose.flat_map(|site| &site.files).collect(), out)?;
    }
    writeln!(out, "</section>")
}

pub(super) fn path(path: &str) -> String {
    format!(r#"<code class="place">{}</code>"#, markup(path))
}

fn write_coverage(site: &ReportedSite, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<h4>Coverage</h4>\n<dl>")?;
    for (area, covered) in &site.coverage {
        let extent = match covered.extent {
            Extent::Full => "Covered",
            Extent::Partial => r#"<b class="lacking">Covered in part</b>"#,
            Extent::None => r#"<b class="lacking">Not covered</b>"#,
            Extent::NotNeeded => "Not needed",
        };
        let files = and_list(covered.files.iter().map(|file| path(file)));
        let by = if files.is_empty() { "" } else { " by " };
        let lack = covered.lack.as_ref().map(|lack| format!(": {}", prose(lack))).unwrap_or_default();
        writeln!(out, "<dt>{}</dt><dd>{extent}{by}{files}{lack}</dd>", area.in_words())?;
    }
    writeln!(out, "</dl>")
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

fn write_not_run(report: &Report, site: usize, out: &mut dyn Write) -> io::Result<()> {
    let skipped = &report.not_checked[report.not_checked.partition_point(|skipped| skipped.site_index < site)..];
    let skipped = &skipped[..skipped.partition_point(|skipped| skipped.site_index == site)];
    let ran = count(report.rules.saturating_sub(skipped.len()), "check");
    if skipped.is_empty() {
        return writeln!(out, "<p>{ran} ran.</p>");
    }
    let mut reasons = IndexMap::<&str, Vec<String>>::new();
    for own in skipped {
        reasons.entry(&own.reason).or_default().push(format!("<code>{}</code>", markup(&own.rule)));
    }
    writeln!(out, "<details><summary>{ran} ran, and {} could not</summary><ul>", skipped.len())?;
    reasons.iter().try_for_each(|(reason, rules)| writeln!(out, "<li>{}: {}</li>", prose(reason), rules.join(" ")))?;
    writeln!(out, "</ul></details>")
}

fn write_files(mut files: Vec<&String>, out: &mut dyn Write) -> io::Result<()> {
    files.sort_unstable();
    files.dedup();
    writeln!(out, "<details><summary>{} read</summary><ul>", count(files.len(), "file"))?;
    files.iter().try_for_each(|file| writeln!(out, "<li>{}</li>", path(file)))?;
    writeln!(out, "</ul></details>")
}
