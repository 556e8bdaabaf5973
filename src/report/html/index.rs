//! A row for each site, with its verdict and what was not covered.

use std::io::{self, Write};

use super::entry::{Entry, SHORT_LIST, Standing};
use crate::check::{Extent, ReportedSite};
use crate::report::{Style, summary};
use crate::source::spelling::{and_list, count};

pub(super) fn write(entries: &[Entry<'_>], style: Style, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<nav aria-label="Sites">"#)?;
    for group in entries.chunk_by(|a, b| a.standing == b.standing) {
        let standing = group[0].standing;
        let is_folded = standing != Standing::Failed && group.len() > SHORT_LIST;
        if is_folded {
            let sites = || group.iter().filter_map(|entry| entry.site);
            let lacking = match sites().filter(|(_, site)| shortfall(site).is_some()).count() {
                0 => String::new(),
                lacking => format!(", {lacking} of them not covered in full"),
            };
            writeln!(
                out,
                "<details><summary>{} {}{lacking}</summary>",
                standing.badge(),
                count(sites().count(), "site")
            )?;
        }
        writeln!(out, "<ul>")?;
        for entry in group {
            let name = match &entry.section {
                Some(id) => format!(r##"<a href="#{id}">{}</a>"##, entry.name),
                None => entry.name.clone(),
            };
            let coverage = match entry.site {
                Some((_, site)) => shortfall(site).unwrap_or_else(|| "covered in full".to_owned()),
                None => "checked alone".to_owned(),
            };
            writeln!(
                out,
                "<li>{}<span>{name} <small>{}</small></span><span>{}</span><small>{coverage}</small></li>",
                standing.badge(),
                entry.detail,
                summary::found(&entry.findings, style)
            )?;
        }
        writeln!(out, "</ul>{}", if is_folded { "</details>" } else { "" })?;
    }
    writeln!(out, "</nav>")
}

fn shortfall(site: &ReportedSite) -> Option<String> {
    let clause = |(extent, words): (Extent, &str)| {
        let areas = site.coverage.iter().filter(|(_, covered)| covered.extent == extent);
        let areas = and_list(areas.map(|(area, _)| area.in_words()));
        (!areas.is_empty()).then(|| format!("{words}: {areas}"))
    };
    let extents = [(Extent::None, "not covered"), (Extent::Partial, "covered in part")];
    let clauses: Vec<_> = extents.into_iter().filter_map(clause).collect();
    (!clauses.is_empty()).then(|| clauses.join("; "))
}
