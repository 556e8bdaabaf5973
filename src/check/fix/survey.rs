//! All that the rules say of some files, whatever is selected or excused: the evidence for and against a repair.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::{Raised, Workspace, assertions, fold, run_rules};
use crate::finding::{Effect, Finding, Repair, Severity};
use crate::infer::Install;
use crate::rules;
use crate::source::{Sources, Span};

/// Rules which say that part of a cluster's declaration is not read. What the cluster needs may then be misjudged.
const MISDECLARED: [&str; 2] = ["config/platform", "config/unknown-key"];

pub(super) struct Survey<'a> {
    sources: &'a Sources,
    /// Errors and warnings, before and after consequences are folded into their causes.
    raw: Vec<Seen>,
    folded: Vec<Seen>,
    /// The rules that could not decide, each with the name of the site.
    undecided: FxHashSet<(String, String)>,
    site_names: Vec<String>,
    /// The paths of the files that were understood.
    read: FxHashSet<&'a str>,
    unread: usize,
}

struct Seen {
    rule: String,
    site: usize,
    finding: Finding,
}

/// A finding that a trial should end.
pub(super) struct Mended<'r> {
    pub rule: &'r str,
    pub finding: &'r Finding,
}

/// The lines that no repair may learn from.
pub(super) struct Doubts<'s> {
    sources: &'s Sources,
    /// Two findings are enough to show that one other than the repaired one is there.
    lines: FxHashMap<Span, Vec<&'s Seen>>,
    /// Pools that several clusters are led to.
    shared_pools: FxHashSet<Span>,
    /// The names of the sites to which nothing may be added.
    misdeclared: FxHashSet<&'s str>,
}

/// What tells a finding from others when its line has moved.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Identity<'s> {
    rule: &'s str,
    path: &'s str,
    message: &'s str,
    line: &'s str,
}

impl<'a> Survey<'a> {
    pub fn of(workspace: &Workspace<'a>, installs: &[Install<'_>]) -> Self {
        let team: Vec<_> =
            workspace.options.policies.assertions.iter().map(rules::policy::assertions::rule_of).collect();
        let (mut raised, mut not_checked) = run_rules(installs);
        assertions::run(workspace, installs, &team, &mut raised, &mut not_checked);
        let loud = |raised: &[Raised<'_>]| {
            let loud = raised.iter().filter(|raised| raised.finding.severity > Severity::Note);
            loud.map(|own| Seen { rule: own.rule.id.to_owned(), site: own.site, finding: own.finding.clone() })
                .collect::<Vec<_>>()
        };
        let files = workspace.loaded.documents.iter().flat_map(|document| &document.files);
        Self {
            sources: workspace.sources,
            raw: loud(&raised),
            folded: loud(&fold::into_causes(workspace, raised)),
            undecided: not_checked.into_iter().map(|skipped| (skipped.rule, skipped.site)).collect(),
            site_names: installs.iter().map(|install| install.name.clone()).collect(),
            read: files.map(|&(file, _)| workspace.sources.file(file).path.as_str()).collect(),
            unread: workspace.unread().count(),
        }
    }

    pub fn doubts(&self, installs: &[Install<'_>]) -> Doubts<'_> {
        let mut lines = FxHashMap::<Span, Vec<&Seen>>::default();
        // A finding that is sure of what is lacking cites its lines as right.
        let is_sure_lack = |finding: &Finding| {
            !finding.repairs.is_empty() && finding.repairs.iter().all(|repair| repair.is_sure() && repair.only_adds())
        };
        for seen in self.folded.iter().filter(|seen| !is_sure_lack(&seen.finding)) {
            for label in &seen.finding.labels {
                let others = lines.entry(line_of(self.sources, label.span)).or_default();
                if others.len() < 2 && others.iter().all(|other| !std::ptr::eq(*other, seen)) {
                    others.push(seen);
                }
            }
        }
        let (mut owners, mut shared_pools) = (FxHashMap::default(), FxHashSet::default());
        for install in installs {
            let Some(domain) = &install.domain else { continue };
            for pool in install.services.iter().flat_map(|service| &service.routes).filter_map(|route| route.pool) {
                if *owners.entry(pool.span).or_insert(&domain.value) != &domain.value {
                    shared_pools.insert(pool.span);
                }
            }
        }
        let misdeclared = self.raw.iter().filter(|seen| MISDECLARED.contains(&&*seen.rule));
        let misdeclared = misdeclared.map(|seen| self.site_names[seen.site].as_str()).collect();
        Doubts { sources: self.sources, lines, shared_pools, misdeclared }
    }

    /// The sites of `after` in which a mended finding stays or a new one has come. None if it has read less.
    pub fn harmed_sites(&self, mended: &[Mended<'_>], after: &Survey<'_>) -> Option<Vec<usize>> {
        if !self.read.is_subset(&after.read) || after.unread > self.unread {
            return None;
        }
        let places: FxHashSet<(&str, &str, Span)> = mended
            .iter()
            .flat_map(|own| own.finding.labels.iter().map(|label| (own.rule, &*own.finding.message, label.span)))
            .collect();
        let stays =
            |seen: &&Seen| !places.contains(&(&*seen.rule, &*seen.finding.message, seen.finding.labels[0].span));
        let staying = || self.raw.iter().chain(&self.folded).filter(stays);
        // A repair may add a name to another finding's message, or change its line.
        let by_words = worst(staying().map(|seen| (self.identity(seen).worded(), seen.finding.severity)));
        let by_place = worst(staying().map(|seen| (self.identity(seen).placed(), seen.finding.severity)));
        let kept: FxHashSet<Identity<'_>> = staying().map(|seen| self.identity(seen)).collect();
        let ended: FxHashSet<Identity<'_>> =
            self.folded.iter().filter(|seen| !stays(seen)).map(|seen| self.identity(seen)).collect();
        let ends_refusal = mended.iter().any(|own| own.rule == Effect::Refused.rule());

        let is_harm = |seen: &&Seen| {
            let (own, severity) = (after.identity(seen), Some(&seen.finding.severity));
            let is_old = by_words.get(&own.worded()) >= severity || by_place.get(&own.placed()) >= severity;
            // What a refused file hid was there before.
            let was_hidden = ends_refusal
                && !seen.rule.starts_with("syntax/")
                && self.undecided.contains(&(seen.rule.clone(), after.site_names[seen.site].clone()));
            (ended.contains(&own) && !kept.contains(&own)) || !(is_old || was_hidden)
        };
        let mut harmed: Vec<usize> = after.folded.iter().filter(is_harm).map(|seen| seen.site).collect();
        // A finding is not gone if its rule has only ceased to decide.
        let rules: FxHashSet<&str> = mended.iter().map(|own| own.rule).collect();
        let silenced = after.undecided.difference(&self.undecided).filter(|(rule, _)| rules.contains(&**rule));
        let silenced: FxHashSet<&String> = silenced.map(|(_, site)| site).collect();
        harmed.extend((0..after.site_names.len()).filter(|&site| silenced.contains(&after.site_names[site])));
        Some(harmed)
    }

    fn identity<'s>(&'s self, seen: &'s Seen) -> Identity<'s> {
        let span = seen.finding.labels[0].span;
        let file = self.sources.file(span.file);
        let line = file.slice(file.vicinity(span.start()));
        Identity { rule: &seen.rule, path: &file.path, message: &seen.finding.message, line }
    }
}

impl Identity<'_> {
    fn worded(self) -> Self {
        Self { line: "", ..self }
    }

    fn placed(self) -> Self {
        Self { message: "", ..self }
    }
}

impl Doubts<'_> {
    /// Whether the finding's repair uses a fact that is itself in question.
    pub fn concern(&self, rule: &str, site: &str, finding: &Finding) -> bool {
        let is_other = |seen: &&Seen| seen.rule != rule || seen.finding.labels[0].span != finding.labels[0].span;
        let is_doubted =
            |span: &Span| self.lines.get(&line_of(self.sources, *span)).is_some_and(|seen| seen.iter().any(is_other));
        finding.repairs.iter().any(|repair| {
            repair.grounds().iter().any(is_doubted)
                || (repair.only_adds() && self.misdeclared.contains(site))
                || matches!(repair.change(), Repair::AddMember { pool, .. } if self.shared_pools.contains(pool))
        })
    }
}

fn line_of(sources: &Sources, span: Span) -> Span {
    sources.file(span.file).line_at(span.start()).span
}

fn worst<K: Eq + Hash>(all: impl Iterator<Item = (K, Severity)>) -> FxHashMap<K, Severity> {
    let mut worst = FxHashMap::default();
    for (key, severity) in all {
        let so_far = worst.entry(key).or_insert(severity);
        *so_far = severity.max(*so_far);
    }
    worst
}
