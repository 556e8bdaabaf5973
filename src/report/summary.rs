//! What was read, what was found, and what was not checked.

use std::io::{self, Write};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Style;
use super::text::inert;
use crate::check::{NotCheckedRule, Report, ReportedFinding, ReportedSite};
use crate::finding::Severity;
use crate::source::spelling::{and_list, count};

/// With more sites than this, those that passed share one line.
const LISTED_SITES: usize = 12;
const LISTED_REASONS: usize = 3;

#[derive(Default)]
struct Tally<'r> {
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
    let mut tallies: Vec<Tally<'_>> = report.sites.iter().map(|_| Tally::default()).collect();
    report.findings.iter().for_each(|finding| tallies[finding.site_index].findings.push(finding));
    report.not_checked.iter().for_each(|skipped| tallies[skipped.site_index].not_checked.push(skipped));

    let title = titles(&report.sites);
    let (mut lines, mut passed, mut of_passed) = (Vec::new(), 0, Tally::default());
    for (site, tally) in report.sites.iter().zip(tallies) {
        if style.verbose
            || report.sites.len() <= LISTED_SITES
            || tally.findings.iter().any(|finding| finding.severity > Severity::Note)
        {
            lines.push(format!("{}: {}, {}", title(site), count(site.files.len(), "file"), tally.in_words(style)));
            lines.extend(details(site, &tally).filter(|_| style.verbose));
        } else {
            passed += 1;
            of_passed.findings.extend(tally.findings);
            of_passed.not_checked.extend(tally.not_checked);
        }
    }
    if passed > 0 {
        lines.push(format!(
            "{}: {}",
            count(passed, if lines.is_empty() { "site" } else { "other site" }),
            of_passed.in_words(style)
        ));
    }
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

/// Sites of one name are told apart by the file that each shares with the fewest others.
fn titles(sites: &[ReportedSite]) -> impl Fn(&ReportedSite) -> String {
    let mut uses = FxHashMap::<&str, usize>::default();
    sites.iter().for_each(|site| *uses.entry(&site.name).or_default() += 1);
    let namesakes: Vec<_> = sites.iter().filter(|site| uses[site.name.as_str()] > 1).collect();
    namesakes.iter().flat_map(|site| &site.files).for_each(|path| *uses.entry(path).or_default() += 1);
    move |site| {
        let release =
            if site.release_inferred { format!("the files fit {}", site.release) } else { site.release.clone() };
        let own = site.files.iter().filter(|_| uses[site.name.as_str()] > 1).min_by_key(|path| uses[path.as_str()]);
        let place = own.map(|path| format!(" of {path}")).unwrap_or_default();
        format!("{}{place} ({release}, {})", site.name, site.method)
    }
}

fn details<'t>(site: &'t ReportedSite, tally: &'t Tally<'_>) -> impl Iterator<Item = String> {
    let read = site.files.iter().map(|path| format!("  read {path}"));
    read.chain(
        tally.reasons().into_iter().map(|(reason, rules)| format!("  not run, as {reason}: {}", rules.join(", "))),
    )
}

impl Tally<'_> {
    fn in_words(&self, style: Style) -> String {
        let of = |severity: Severity| self.findings.iter().filter(|finding| finding.severity == severity).count();
        let counts = [Severity::Error, Severity::Warning].into_iter().filter(|&severity| of(severity) > 0);
        let mut found: Vec<String> = counts.map(|severity| count(of(severity), severity.name())).collect();
        if found.is_empty() {
            found.push("no errors or warnings".to_owned());
        }
        if let notes @ 1.. = of(Severity::Note) {
            found.push(count(notes, "note") + if style.notes { "" } else { " (see --notes)" });
        }
        let reasons = self.reasons();
        let mut listed: Vec<&str> = reasons.keys().copied().take(LISTED_REASONS).collect();
        if reasons.len() > LISTED_REASONS {
            listed.push("see --verbose for the rest");
        }
        match self.not_checked.len() {
            0 => found.join(", "),
            skipped => format!("{}; {} not run ({})", found.join(", "), count(skipped, "check"), listed.join("; ")),
        }
    }

    /// The rules that each reason kept from running, the commonest reason first.
    fn reasons(&self) -> IndexMap<&str, Vec<&str>> {
        let mut reasons = IndexMap::<&str, Vec<&str>>::new();
        self.not_checked.iter().for_each(|skipped| reasons.entry(&skipped.reason).or_default().push(&skipped.rule));
        reasons.sort_by_cached_key(|_, rules| std::cmp::Reverse(rules.len()));
        reasons
    }
}

#[cfg(test)]
mod tests {
    use super::{Style, lines};
    use crate::testing::Lab;

    #[test]
    fn sites_of_one_name_are_told_apart() {
        let report = Lab::empty().with("a", Lab::dnsmasq()).with("b", Lab::dnsmasq()).with("c", Lab::bind()).check();
        let lines = lines(&report, Style { colour: false, width: 80, notes: false, verbose: false });
        let titles: Vec<_> = lines.iter().filter_map(|line| Some(line.split_once(" (")?.0)).collect();
        assert_eq!(
            titles,
            ["lab.example.test of a/cluster.hosts", "lab.example.test of b/cluster.hosts", "prod.acme.test"]
        );
    }
}
