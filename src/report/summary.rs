//! What was found, what was covered, and what was not.

use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Style;
use super::text::inert;
use crate::check::{Covered, Extent, NotCheckedRule, Report, ReportedFinding, ReportedSite};
use crate::finding::{Effect, Severity};
use crate::settings::Area;
use crate::source::spelling::{and_list, count};

/// With more installs than this, their coverage is added up.
const DETAILED_SITES: usize = 3;
/// With more than this, those that passed share one line.
const LISTED_SITES: usize = 12;
const LISTED_REASONS: usize = 3;

/// Some sites, with what was said of them.
#[derive(Default)]
struct Tally<'r> {
    sites: Vec<&'r ReportedSite>,
    findings: Vec<&'r ReportedFinding>,
    not_checked: Vec<&'r NotCheckedRule>,
}

pub(super) fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    lines(report, style).iter().try_for_each(|line| {
        let options = textwrap::Options::new(style.width).subsequent_indent("    ").break_words(false);
        let options = options
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        writeln!(out, "{}", textwrap::fill(&inert(line), options))
    })
}

pub(super) fn lines(report: &Report, style: Style) -> Vec<String> {
    let mut tallies: Vec<Tally<'_>> =
        report.sites.iter().map(|site| Tally { sites: vec![site], ..Tally::default() }).collect();
    let (of_unread, of_sites): (Vec<_>, Vec<_>) = report.findings.iter().partition(|finding| is_of_no_site(finding));
    of_sites.into_iter().for_each(|finding| tallies[finding.site_index].findings.push(finding));
    report.not_checked.iter().for_each(|skipped| tallies[skipped.site_index].not_checked.push(skipped));
    let (installs, loose): (Vec<_>, Vec<_>) = tallies.into_iter().partition(|tally| tally.sites[0].method.is_some());

    let (title, mut lines) = (titles(&report.sites), Vec::new());
    let is_detailed = style.verbose || installs.len() <= DETAILED_SITES;
    let is_listed = |tally: &&Tally<'_>| {
        is_detailed
            || installs.len() <= LISTED_SITES
            || tally.findings.iter().any(|finding| finding.severity > Severity::Note)
    };
    let (listed, passed): (Vec<_>, Vec<_>) = installs.iter().partition(is_listed);
    for tally in listed {
        lines.push(format!("{}: {}", title(tally.sites[0]), found(&tally.findings, style)));
        lines.extend(is_detailed.then(|| tally.coverage(report.rules, style)).into_iter().flatten());
    }
    if !passed.is_empty() {
        let noun = if lines.is_empty() { "site" } else { "other site" };
        lines.push(format!("{}: {}", count(passed.len(), noun), found(&Tally::of(passed).findings, style)));
    }
    lines.extend((!is_detailed).then(|| Tally::of(&installs).coverage(report.rules, style)).into_iter().flatten());
    if !loose.is_empty() {
        let tally = Tally::of(&loose);
        let files = listing(
            tally
                .sites
                .iter()
                .flat_map(|site| site.files.iter().cloned())
                .collect::<indexmap::IndexSet<_>>()
                .into_iter(),
            style,
        );
        lines.push(format!("part of no cluster, and checked alone: {files}: {}", found(&tally.findings, style)));
    }
    if !report.unread.is_empty() {
        let has_room = style.verbose || report.unread.len() <= LISTED_REASONS;
        let files = report
            .unread
            .iter()
            .map(|own| if has_room { format!("{} ({})", own.path, own.reason) } else { own.path.clone() });
        let found = (!of_unread.is_empty()).then(|| format!("; {}", found(&of_unread, style)));
        lines.push(format!(
            "not understood, wholly or in part: {}{}",
            listing(files, style),
            found.unwrap_or_default()
        ));
    }
    lines.extend(remarks(report));
    lines
}

/// It says that a file was not understood, and such a file is in no site.
pub(super) fn is_of_no_site(finding: &ReportedFinding) -> bool {
    finding.rule == Effect::Unread.rule() && finding.code.is_none()
}

/// What else was left out of the run.
pub(super) fn remarks(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    if !report.excused.is_empty() {
        lines.push(format!("{} excused by comments, waivers or the baseline", count(report.excused.len(), "finding")));
    }
    if !report.passed_over.is_empty() {
        lines.push(format!(
            "passed over as copies or variants: {}",
            and_list(report.passed_over.iter().map(|copy| &copy.path))
        ));
    }
    if !report.missing_variables.is_empty() {
        lines.push(format!("templates lack {}, which -e can supply", and_list(&report.missing_variables)));
    }
    lines
}

/// Sites of one name are told apart by a file of their own, or else by their variants or least shared files.
pub(super) fn titles(sites: &[ReportedSite]) -> impl Fn(&ReportedSite) -> String {
    let mut uses = FxHashMap::<&str, usize>::default();
    sites.iter().for_each(|site| *uses.entry(&site.name).or_default() += 1);
    let namesakes: Vec<_> = sites.iter().filter(|site| uses[site.name.as_str()] > 1).collect();
    namesakes.iter().flat_map(|site| &site.files).for_each(|path| *uses.entry(path).or_default() += 1);
    move |site| {
        let release =
            if site.release_inferred { format!("the files fit {}", site.release) } else { site.release.clone() };
        let own = site.files.iter().filter(|_| uses[site.name.as_str()] > 1).min_by_key(|path| uses[path.as_str()]);
        let own = own.map(|path| site.variant.as_ref().filter(|_| uses[path.as_str()] > 1).unwrap_or(path));
        let place = own.map(|path| format!(" of {path}")).unwrap_or_default();
        let method = site.method.map(|method| format!(", {method}")).unwrap_or_default();
        format!("{}{place} ({release}{method})", site.name)
    }
}

/// Such as "2 errors, 1 warning".
pub(super) fn found(findings: &[&ReportedFinding], style: Style) -> String {
    let of = |severity: Severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let counts = [Severity::Error, Severity::Warning].into_iter().filter(|&severity| of(severity) > 0);
    let mut found: Vec<String> = counts.map(|severity| count(of(severity), severity.name())).collect();
    if found.is_empty() {
        found.push("no errors or warnings".to_owned());
    }
    if let notes @ 1.. = of(Severity::Note) {
        found.push(count(notes, "note") + if style.notes { "" } else { " (see --notes)" });
    }
    found.join(", ")
}

/// Without their folders, unless those tell them apart.
fn names_of(paths: &[String], style: Style) -> String {
    let names: IndexSet<&str> = paths.iter().filter_map(|path| path.rsplit('/').next()).collect();
    if style.verbose || names.len() < paths.len() { and_list(paths) } else { and_list(names) }
}

/// All of them if asked, else the first few.
fn listing(items: impl Iterator<Item = String>, style: Style) -> String {
    if style.verbose { items.collect::<Vec<_>>().join(", ") } else { and_list(items) }
}

impl<'r> Tally<'r> {
    fn of<'t>(tallies: impl IntoIterator<Item = &'t Self>) -> Self
    where
        'r: 't,
    {
        let mut sum = Self::default();
        for tally in tallies {
            sum.sites.extend(&tally.sites);
            sum.findings.extend(&tally.findings);
            sum.not_checked.extend(&tally.not_checked);
        }
        sum
    }

    /// A line on what was covered, and one on what was not. `rules` were tried on each site.
    fn coverage(&self, rules: usize, style: Style) -> Vec<String> {
        let nodes: usize = self.sites.iter().map(|site| site.nodes).sum();
        let (mut covered, mut lacking) = (Vec::from_iter((nodes > 0).then(|| count(nodes, "node"))), Vec::new());
        for &area in self.sites[0].coverage.keys() {
            let all: Vec<&Covered> = self.sites.iter().map(|site| &site.coverage[&area]).collect();
            let name = area.in_words();
            let with = |extent: Extent| all.iter().filter(|own| own.extent == extent).count();
            let is_source = !matches!(area, Area::Cluster | Area::Nodes);
            if let [own] = all[..] {
                covered.extend(
                    (is_source && !own.files.is_empty())
                        .then(|| format!("{name} from {}", names_of(&own.files, style))),
                );
                lacking.extend(own.lack.as_ref().map(|lack| match own.extent {
                    Extent::Partial => format!("part of {name} ({lack})"),
                    _ => name.to_owned(),
                }));
                continue;
            }
            let (full, short) = (with(Extent::Full), with(Extent::None) + with(Extent::Partial));
            covered.extend((is_source && full > 0).then(|| format!("{name} of {}", count(full, "site"))));
            lacking.extend((short > 0).then(|| format!("{name} of {}", count(short, "site"))));
        }
        covered
            .push(format!("{} ran", count((rules * self.sites.len()).saturating_sub(self.not_checked.len()), "check")));
        if !self.not_checked.is_empty() {
            let reasons: Vec<&str> = self.reasons().into_keys().collect();
            let hint = if reasons.len() <= LISTED_REASONS { reasons.join("; ") } else { "see --verbose".to_owned() };
            lacking.push(format!("{} not run ({hint})", count(self.not_checked.len(), "check")));
        }
        let mut lines = vec![format!("  covered: {}", covered.join("; "))];
        lines.extend((!lacking.is_empty()).then(|| format!("  not covered: {}", lacking.join("; "))));
        if style.verbose {
            lines.extend(self.sites.iter().flat_map(|site| &site.files).map(|path| format!("  read {path}")));
            let reasons = self.reasons().into_iter();
            lines.extend(reasons.map(|(reason, rules)| format!("  not run, as {reason}: {}", rules.join(", "))));
        }
        lines
    }

    /// The rules that each reason kept from running, the commonest reason first.
    fn reasons(&self) -> IndexMap<&str, Vec<&str>, FxBuildHasher> {
        let mut reasons = IndexMap::<&str, Vec<&str>, _>::default();
        self.not_checked.iter().for_each(|skipped| reasons.entry(&skipped.reason).or_default().push(&skipped.rule));
        reasons.sort_by_cached_key(|_, rules| std::cmp::Reverse(rules.len()));
        reasons
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn sites_of_one_template_go_by_the_scripts_that_fill_it() {
        let template = Lab::dnsmasq().read("install-config.yaml").replace("172.30.", "172.${N}.");
        let script = |n| format!("export N={n}\nenvsubst <install-config.tmpl >work/install-config.yaml\n");
        let lab = Lab::empty().write("install-config.tmpl", template);
        let sites = lab.write("a.sh", script(29)).write("b.sh", script(30)).check().sites;
        let titles: Vec<_> = sites.iter().map(super::titles(&sites)).collect();
        assert!(titles[0].contains(" of a.sh (") && titles[1].contains(" of b.sh ("), "{titles:?}");
    }
}
