//! Makes a finding fit to show: places on disk, repairs in words, and no secrets.

use rustc_hash::FxHashMap;

use super::line_hash::LineHashes;
use super::report::{Documentation, LONGEST_SENTENCE};
use super::{Excerpt, Raised, ReportedFinding, ReportedLabel, Workspace};
use crate::dialects;
use crate::dialects::repair::{Plan, Proposal};
use crate::finding::{Finding, Label, Repair, Severity};
use crate::formats::table::Grid;
use crate::infer::{self, Install};
use crate::rules::{self, Rule};
use crate::settings::RuleSettings;
use crate::source::secrets::Hidden;
use crate::source::{FileId, SortOn, Sources, Span, sorted, words};

const MOST_LABELS: usize = 10;
/// Labels of one finding that are looked at.
const MOST_MERGED: usize = 200;
const MOST_REPAIR_LINES: usize = 10;

pub struct Locator<'l, 'a> {
    sources: &'a Sources,
    rules: &'l RuleSettings,
    installs: &'l [Install<'l>],
    kinds: FxHashMap<FileId, &'static str>,
    hidden: FxHashMap<FileId, Hidden<'a>>,
    /// Of the files that are tables.
    grids: FxHashMap<FileId, Grid<'a>>,
    line_hashes: FxHashMap<FileId, LineHashes>,
}

impl<'l, 'a> Locator<'l, 'a> {
    pub fn new(workspace: &'l Workspace<'a>, installs: &'l [Install<'l>]) -> Self {
        let kinds = workspace.loaded.documents.iter().flat_map(|document| document.files.iter().copied()).collect();
        Self {
            sources: workspace.sources,
            rules: &workspace.options.settings.rules,
            installs,
            kinds,
            hidden: FxHashMap::default(),
            grids: FxHashMap::default(),
            line_hashes: FxHashMap::default(),
        }
    }

    /// For a finding that is about no site in particular.
    pub fn locate_near(&mut self, rule: &Rule<'_>, finding: Finding) -> ReportedFinding {
        self.locate(Raised { rule, site: infer::nearest_site(self.installs, finding.labels[0].span), finding })
    }

    pub fn locate(&mut self, Raised { rule, site: site_index, finding }: Raised) -> ReportedFinding {
        let labels = self.on_disk(&finding.labels);
        let template = self.sources.written_at(finding.labels[0].span);
        let files: Vec<FileId> = sorted(finding.labels.iter().chain(&labels).map(|label| label.span.file));
        for &file in &files {
            self.hidden.entry(file).or_insert_with(|| Hidden::of(self.sources.file(file)));
            if Grid::suits(self.sources.file(file)) {
                self.grids.entry(file).or_insert_with(|| Grid::of(self.sources.file(file)));
            }
        }
        let line_hash = self.line_hash(labels[0].span);
        let clean = |sentence: &str| {
            words::clipped(
                files.iter().fold(sentence.to_owned(), |text, file| self.hidden[file].scrub(&text)),
                LONGEST_SENTENCE,
            )
        };

        let plans: Vec<Plan> = finding.repairs.iter().filter_map(|repair| self.plan(repair)).collect();
        let is_whole = plans.len() == finding.repairs.len() && plans.iter().all(|plan| !plan.edits.is_empty());
        let proposal = (is_whole && !plans.is_empty()).then(|| {
            let edits = plans.iter().flat_map(|plan| plan.edits.clone()).collect();
            Box::new(Proposal { finding: finding.clone(), edits })
        });
        let help = self.naming_lookalike(&finding);
        ReportedFinding {
            rule: rule.id.to_owned(),
            code: finding.code,
            severity: self.rules.severity_of(&rules::names(rule.id, finding.code)).unwrap_or(finding.severity),
            site: self.installs[site_index].name.clone(),
            message: clean(&finding.message),
            help: with_repairs(help, &plans).map(|help| clean(&help)),
            labels: labels.iter().map(|label| self.label(label, clean(&self.naming_cell(label)))).collect(),
            anchor: labels.iter().position(|label| label.span == template).unwrap_or_default(),
            fingerprint: String::new(),
            line_hash,
            documentation: Documentation {
                severity: rule.severity,
                summary: rule.summary.to_owned(),
                explanation: rule.explanation.to_owned(),
            },
            site_index,
            subjects: finding.subjects,
            proposal,
        }
    }

    fn line_hash(&mut self, span: Span) -> Option<String> {
        let file = self.sources.file(span.file);
        let hashes = self.line_hashes.entry(file.id).or_insert_with(|| LineHashes::of(&self.hidden[&file.id].text()));
        hashes.at(file.position(file.clamp(span.range()).start).line)
    }

    /// The help, which names a pasted character in the marked text, since the eye cannot find it.
    fn naming_lookalike(&self, finding: &Finding) -> Option<String> {
        let marked = self.sources.text(finding.labels[0].span).split(['\n', '#']).next().unwrap_or_default();
        let sentences = || finding.help.iter().chain([&finding.message]).chain([&finding.labels[0].text]);
        let is_news =
            |character: &&str| finding.severity > Severity::Note && !sentences().any(|text| text.contains(character));
        let Some(character) = words::lookalike(marked).filter(is_news) else { return finding.help.clone() };
        Some(format!("The marked text holds {character}. {}", finding.help.as_deref().unwrap_or("Retype it.")))
    }

    fn naming_cell(&self, label: &Label) -> String {
        let cell = self.grids.get(&label.span.file).and_then(|grid| grid.name(label.span));
        cell.map_or_else(|| label.text.clone(), |cell| format!("{} ({cell})", label.text))
    }

    fn plan(&self, repair: &Repair) -> Option<Plan> {
        let file = self.sources.file(repair.span().file);
        let dialect = self.kinds.get(&file.id).and_then(|kind| dialects::of_kind(kind));
        let change = repair.change();
        let plan = dialect.and_then(|dialect| (dialect.repair)(change, file));
        Some(plan.or_else(|| Plan::in_any_dialect(change, file))?.sure_if(repair.is_sure()))
    }

    /// Each label on the line that its owner would edit, followed by the template and the other variables behind it.
    fn on_disk(&self, labels: &[Label]) -> Vec<Label> {
        let written: Vec<Span> =
            labels.iter().take(MOST_MERGED).map(|label| self.sources.written_at(label.span)).collect();
        let mut placed: Vec<Vec<Label>> = Vec::new();
        for (label, &template) in labels.iter().zip(&written) {
            let is_in_one = written.iter().filter(|&&other| other == template).count() <= 2;
            let leading = self.sources.deciding_variable(label.span, is_in_one);
            let own = [(leading.unwrap_or(template), label.text.as_str()), (template, "the value is used here")];
            let variables = self.sources.variables_behind(label.span).into_iter().take(MOST_LABELS);
            let variables = variables.map(|span| (span, "the template takes a value from here"));
            placed.push(
                own.into_iter().chain(variables).map(|(span, text)| Label { span, text: text.to_owned() }).collect(),
            );
        }
        // Where there are too many, each label's own line goes before what only explains another.
        let mut kept = indexmap::IndexMap::<Span, (usize, usize)>::new();
        let places = placed.iter().enumerate().flat_map(|(label, own)| (0..own.len()).map(move |rank| (label, rank)));
        let mut places: Vec<_> = places.collect();
        places.sort_on(|&(label, rank)| (rank > 0 && (label, rank) != (0, 1), label, rank));
        for (label, rank) in places {
            if kept.len() < MOST_LABELS {
                kept.entry(placed[label][rank].span).or_insert((label, rank));
            }
        }
        kept.sort_by_key(|_, &place| place);
        kept.into_values().map(|(label, rank)| placed[label][rank].clone()).collect()
    }

    fn label(&self, label: &Label, text: String) -> ReportedLabel {
        let file = self.sources.file(label.span.file);
        let range = file.clamp(label.span.range());
        let (start, end) = (file.position(range.start), file.position(range.end));
        let line = self.hidden[&file.id].quotable(range.start);
        let mut marks = [range.start, range.end].map(|at| at.clamp(line.start(), line.end()));
        let shown = self.hidden[&file.id].show(line, &mut marks);
        ReportedLabel {
            path: file.path.clone(),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            text,
            excerpt: Excerpt { line: shown, marked: marks[0]..marks[1] },
        }
    }
}

fn with_repairs(help: Option<String>, plans: &[Plan]) -> Option<String> {
    let mut help = help;
    let mut instruction = None;
    // Merged findings often have one repair for each of their places.
    let mut seen = rustc_hash::FxHashSet::default();
    for plan in plans.iter().filter(|plan| seen.insert((&plan.instruction, &plan.lines))).take(MOST_REPAIR_LINES) {
        let help = help.get_or_insert_default();
        if plan.lines.iter().all(|line| help.contains(&format!("`{line}`"))) {
            continue;
        }
        if instruction != Some(&plan.instruction) {
            let separator = if instruction.is_some() {
                "\n"
            } else if help.is_empty() {
                ""
            } else {
                " "
            };
            help.extend([separator, &plan.instruction]);
            instruction = Some(&plan.instruction);
        }
        plan.lines.iter().for_each(|line| help.extend(["\n    ", line]));
    }
    help
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn a_pasted_character_in_the_marked_text_is_named() {
        let help = |name| {
            let report = Lab::dnsmasq().replace("install-config.yaml", "OVNKubernetes", name).check();
            report.findings[0].help.clone().unwrap_or_default()
        };
        assert!(help("OVN\u{200B}Kubernetes").contains("an invisible character"));
        assert!(!help("ovnkubernetes # a – b").contains("marked text"));
    }

    fn pool_from(members: &str, line: &str) -> Lab {
        let template = Lab::dnsmasq().read("haproxy.cfg")
            + "backend more\n{% for member in members %}\n"
            + line
            + "\n{% endfor %}\n";
        Lab::dnsmasq()
            .remove("haproxy.cfg")
            .write("haproxy.cfg.j2", template)
            .write("mine.yml", members)
            .variable("@mine.yml")
    }

    #[test]
    fn the_line_that_its_owner_would_edit_comes_first() {
        let places = |lab: Lab| -> Vec<_> {
            let report = lab.check();
            report.findings[0]
                .labels
                .iter()
                .take(2)
                .map(|label| (label.path.clone(), label.excerpt.line.clone()))
                .collect()
        };
        let line = "  server s{{ loop.index }} {{ member }}:80";
        let in_variable = places(pool_from("members:\n- 10.0.0.1\n- 10.0.0.300\n", line));
        assert_eq!(in_variable, [("mine.yml".into(), "- 10.0.0.300".into()), ("haproxy.cfg.j2".into(), line.into())]);
        let in_template = places(pool_from("members:\n- 10.0.0.1\n", "  server s {{ member }}:80000"));
        assert_eq!(in_template[0].0, "haproxy.cfg.j2");
    }

    #[test]
    fn a_huge_name_leaves_the_report_short() {
        let lab = Lab::dnsmasq().replace("install-config.yaml", "name: lab", &format!("name: {}", "z".repeat(200_000)));
        assert!(serde_json::to_string(&lab.check()).unwrap().len() < 100_000);
    }
}
