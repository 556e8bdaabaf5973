//! Tries repairs in memory, and keeps those that end their findings and bring no other.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite;
use super::survey::{Mended, Survey};
use crate::check::{ReportedFinding, Request, Session, Workspace};
use crate::dialects::repair::Edit;
use crate::finding::{Finding, Severity};
use crate::source::files::{FileSystem, Overlay};
use crate::source::{FileId, Span};

/// Each trial checks everything again. What is undecided after so many stays advice.
const MOST_TRIALS: usize = 48;

/// The whole repair of one finding.
pub(super) struct Candidate<'r> {
    pub reported: &'r ReportedFinding,
    pub rule: &'r str,
    pub site: &'r str,
    pub finding: &'r Finding,
    pub edits: Vec<Edit>,
}

impl<'r> Candidate<'r> {
    pub fn of(reported: &'r ReportedFinding) -> Option<Self> {
        let proposal = reported.proposal.as_deref().filter(|_| reported.severity > Severity::Note)?;
        let edits = proposal.edits.clone();
        Some(Self { reported, rule: &reported.rule, site: &reported.site, finding: &proposal.finding, edits })
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.edits.iter().map(|edit| edit.span.file)
    }
}

/// Where two findings want different texts in one place, neither is known to be right.
pub(super) fn drop_rivals(candidates: &mut Vec<Candidate<'_>>) {
    let (mut wanted, mut disputed) = (FxHashMap::<Span, &str>::default(), FxHashSet::default());
    let edits = candidates.iter().flat_map(|candidate| &candidate.edits);
    for edit in edits.filter(|edit| !edit.span.range().is_empty()) {
        if *wanted.entry(edit.span).or_insert(&edit.text) != edit.text {
            disputed.insert(edit.span);
        }
    }
    candidates.retain(|candidate| candidate.edits.iter().all(|edit| !disputed.contains(&edit.span)));
}

/// The candidates that have passed a trial together.
///
/// Each trial takes a batch from every site, and only the batches of sites that fail are split, so that a larger
/// fleet needs no more trials.
pub(super) fn sift<'c, 'r>(
    files: &dyn FileSystem,
    request: &Request,
    workspace: &Workspace<'_>,
    before: &Survey<'_>,
    candidates: &'c [Candidate<'r>],
) -> Vec<&'c Candidate<'r>> {
    let mut by_site = BTreeMap::<&str, Vec<&Candidate<'_>>>::new();
    for candidate in candidates {
        by_site.entry(candidate.site).or_default().push(candidate);
    }
    let mut waiting: Vec<(&str, Vec<&[&Candidate<'_>]>)> =
        by_site.iter().map(|(site, all)| (*site, vec![all.as_slice()])).collect();
    let (mut proved, mut most_sites) = (Vec::new(), waiting.len());
    for _ in 0..MOST_TRIALS {
        waiting.retain(|(_, batches)| !batches.is_empty());
        let sites = most_sites.min(waiting.len());
        if sites == 0 {
            break;
        }
        let on_trial = &mut waiting[..sites];
        let batches = on_trial.iter().filter_map(|(_, batches)| batches.last().copied());
        let tried: Vec<&Candidate<'_>> = proved.iter().chain(batches.flatten()).copied().collect();
        let harmed = harmed_sites(files, request, workspace, before, &tried);
        if harmed.as_ref().is_some_and(FxHashSet::is_empty) {
            for (_, batches) in on_trial {
                batches.pop();
            }
            (proved, most_sites) = (tried, sites * 2);
            continue;
        }
        let is_suspect = |site: &str| sites == 1 || harmed.as_ref().is_some_and(|harmed| harmed.contains(site));
        // The harm shows in another site than its cause, or in none.
        if !on_trial.iter().any(|(site, _)| is_suspect(site)) {
            most_sites = sites / 2;
        }
        for (_, batches) in on_trial.iter_mut().filter(|(site, _)| is_suspect(site)) {
            if let Some(batch) = batches.pop().filter(|batch| batch.len() > 1) {
                let (first, second) = batch.split_at(batch.len() / 2);
                batches.extend([second, first]);
            }
        }
    }
    proved
}

/// The sites in which a finding stays or a new one comes. None if less can be checked than before.
fn harmed_sites(
    files: &dyn FileSystem,
    request: &Request,
    workspace: &Workspace<'_>,
    before: &Survey<'_>,
    tried: &[&Candidate<'_>],
) -> Option<FxHashSet<String>> {
    let sources = workspace.sources;
    let mut saved = FxHashMap::default();
    for rewrite in rewrite::of_each_file(sources, tried.iter().map(|candidate| &candidate.edits[..])) {
        saved.insert(rewrite.file.id, rewrite.bytes()?);
    }
    let changed = sources.iter().filter_map(|file| Some((file, saved.get(&workspace.original(file.id))?)));
    let files = changed.fold(Overlay::on(files), |files, (file, bytes)| files.with(&file.path, bytes.clone()));
    let session = Session::new(&files);
    let repaired = session.load_any(request).ok()?;
    let grouping = repaired.grouping();
    let installs = repaired.installs(&grouping);
    let mended: Vec<Mended<'_>> =
        tried.iter().map(|candidate| Mended { rule: candidate.rule, finding: candidate.finding }).collect();
    let harmed = before.harmed_sites(&mended, &Survey::of(&repaired, &installs))?;
    Some(harmed.into_iter().map(|site| installs[site].name.clone()).collect())
}
