//! One cause, one finding: drops repeats, and findings that only follow from another.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Raised, Workspace, merge};
use crate::finding::Severity;
use crate::source::{FileId, Span, limits};

type LineKey = (FileId, usize);

pub(super) fn into_causes<'r>(workspace: &Workspace<'_>, mut raised: Vec<Raised<'r>>) -> Vec<Raised<'r>> {
    let sources = workspace.sources;
    let line = |span: Span| -> LineKey { (span.file, sources.file(span.file).position(span.start()).line) };

    // A file that several sites share, or that has several names, has its faults once.
    let mut seen = FxHashSet::default();
    raised.retain(|Raised { rule, finding, .. }| {
        let span = finding.labels[0].span;
        seen.insert((rule.id, workspace.original(span.file), span.range(), finding.message.clone()))
    });

    // So has a line that goes into the outputs of several variants.
    let mut first_variants = FxHashMap::default();
    raised.retain(|Raised { rule, finding, .. }| {
        let span = finding.labels[0].span;
        let key = (rule.id, sources.written_at(span), sources.variables_behind(span), finding.message.clone());
        let variant = sources.file(span.file).variant();
        *first_variants.entry(key).or_insert(variant) == variant
    });

    // And so has one that a loop writes several times, if the findings would read the same.
    let mut shown = FxHashSet::default();
    raised.retain(|Raised { rule, finding, site }| {
        let place = |span| (sources.written_at(span), sources.variables_behind(span));
        let labels: Vec<_> = finding.labels.iter().map(|label| (place(label.span), label.text.clone())).collect();
        shown.insert((rule.id, *site, finding.message.clone(), labels))
    });

    let mut root_causes = FxHashMap::<usize, Vec<(&str, &[&str])>>::default();
    for cause in raised.iter().filter(|raised| !raised.finding.explains.is_empty()) {
        root_causes.entry(cause.site).or_default().push((cause.rule.id, cause.finding.explains));
    }
    raised.retain(|effect| {
        let mut causes = root_causes.get(&effect.site).into_iter().flatten().filter(|(id, _)| *id != effect.rule.id);
        !causes.any(|(_, explained)| explained.iter().any(|rule| effect.rule.id.starts_with(rule)))
    });

    let mut kinds = FxHashSet::default();
    let mut by_line = FxHashMap::<LineKey, Vec<usize>>::default();
    for (index, raised) in raised.iter().enumerate().filter(|(_, raised)| raised.finding.severity > Severity::Note) {
        // A defect may cite other lines, such as an earlier definition, that are not at fault.
        let labels = if is_syntax(raised) { &raised.finding.labels[..1] } else { &raised.finding.labels[..] };
        for line in labels.iter().map(|label| line(label.span)) {
            // One finding stands for all that its rule makes of this line.
            if kinds.insert((line, raised.rule.id, raised.site, raised.finding.severity)) {
                by_line.entry(line).or_default().push(index);
            }
        }
    }
    let is_consequence = |effect: &Raised| {
        effect.finding.labels.iter().enumerate().any(|(position, label)| {
            let mut others = by_line.get(&line(label.span)).into_iter().flatten().map(|&index| &raised[index]);
            others.any(|cause| follows(effect, cause, position == 0))
        })
    };
    let dropped: Vec<bool> = raised.iter().map(is_consequence).collect();

    let mut defects = FxHashMap::<(FileId, Severity), usize>::default();
    let mut is_within_bounds = |raised: &Raised| {
        let count = defects.entry((raised.finding.labels[0].span.file, raised.finding.severity)).or_default();
        *count += 1;
        *count <= limits::DEFECTS_PER_FILE
    };
    let kept = raised.into_iter().zip(dropped).filter_map(|(raised, dropped)| (!dropped).then_some(raised));
    merge::like_findings(kept.collect()).filter(|raised| !is_syntax(raised) || is_within_bounds(raised)).collect()
}

fn follows(effect: &Raised, cause: &Raised, on_primary_line: bool) -> bool {
    let is_weightier = cause.finding.severity >= effect.finding.severity;
    match (is_syntax(effect), is_syntax(cause)) {
        // A rule that points at a doubtful line has said why it matters, which says more.
        (true, false) => effect.finding.severity == Severity::Note && on_primary_line,
        (false, true) => on_primary_line && cause.finding.severity == Severity::Error,
        _ => effect.site == cause.site && is_weightier && effect.rule.follows_from.contains(&cause.rule.id),
    }
}

fn is_syntax(raised: &Raised) -> bool {
    raised.rule.id.starts_with("syntax/")
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn a_typo_in_the_file_of_each_machine_is_one_finding() {
        let menus = [11, 12, 13].map(|host| format!("pxelinux.cfg/01-52-54-00-28-00-{host}"));
        let lab = menus.iter().fold(Lab::example("upi-static"), |lab, menu| lab.replace(menu, ":ens3:", ":bond0:"));
        lab.finds_only(&["syntax/misread"]);
        lab.errs("syntax/misread", &["00-11:", "00-12:", "00-13:"]);
    }

    #[test]
    fn each_refused_file_has_its_own_finding() {
        let lab = ["a", "b", "c"].iter().fold(Lab::bind(), |lab, name| {
            let zone = format!("zone \"{name}.test\" {{ type master; file \"{name}.zone\"; }};\n");
            let text = "$TTL 60\n@ SOA ns.test. root.test. 1 1 1 1 1\n@ NS ns.test.\n# a note\n";
            lab.append("named/named.conf", &zone).write(&format!("named/{name}.zone"), text)
        });
        lab.finds_only(&["syntax/refused"; 3]);
    }
}
