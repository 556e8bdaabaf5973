//! Runs the built-in rules on every site, a few sites at a time.
//!
//! Neither the code of all the rules nor the facts of all the sites fit in a processor's caches, but one rule and one
//! batch do.

use std::ops::Range;

use super::report::{Coverage, NotCheckedRule};
use super::{Raised, Workspace, coverage};
use crate::group::Grouping;
use crate::infer::Install;
use crate::rules::{self, Check, NotChecked};
use crate::source::parallel;

const BATCH: usize = 8;

/// By site, and then by rule. Findings between sites come last.
type Results = (Vec<Raised<'static>>, Vec<NotCheckedRule>);

pub fn run_rules(installs: &[Install<'_>]) -> Results {
    let results = parallel::map(&batches(installs.len()), |sites| check_batch(sites.start, &installs[sites.clone()]));
    with_those_between(installs, results.into_iter().flatten().collect())
}

/// As [`run_rules`] on [`Workspace::installs`], with the coverage of each.
pub(super) fn infer_and_run_rules<'w>(
    workspace: &'w Workspace<'_>,
    grouping: &Grouping<'w>,
) -> (Vec<Install<'w>>, Vec<Coverage>, Results) {
    let (count, install_of) = (grouping.groups.len(), workspace.inference(grouping));
    let of_batch = |sites: &Range<usize>| {
        let installs: Vec<_> = sites.clone().map(&install_of).collect();
        let results = check_batch(sites.start, &installs);
        let covered = |(install, (_, skipped)): (_, &Results)| coverage::of(workspace, install, skipped);
        let coverages: Vec<_> = installs.iter().zip(&results).map(covered).collect();
        (installs, coverages, results)
    };
    let (mut installs, mut coverages, mut results) = (Vec::with_capacity(count), Vec::new(), Vec::new());
    for mut batch in parallel::map(&batches(count), of_batch) {
        installs.append(&mut batch.0);
        coverages.append(&mut batch.1);
        results.append(&mut batch.2);
    }
    let results = with_those_between(&installs, results);
    (installs, coverages, results)
}

fn batches(sites: usize) -> Vec<Range<usize>> {
    // A few large sites are still shared among the cores.
    let size = (sites / (4 * parallel::threads())).clamp(1, BATCH);
    (0..sites).step_by(size).map(|start| start..sites.min(start + size)).collect()
}

fn check_batch(first_site: usize, installs: &[Install<'_>]) -> Vec<Results> {
    let mut results: Vec<Results> = installs.iter().map(|_| Results::default()).collect();
    let mut findings = Vec::new();
    for rule in rules::all() {
        let Check::Site(check) = rule.check else { continue };
        // The reason is mostly that of the site before, and need not be searched for secrets again.
        let mut latest: Option<NotCheckedRule> = None;
        for (at, install) in installs.iter().enumerate() {
            let site = first_site + at;
            if let Err(NotChecked(reason)) = check(install, &mut findings) {
                latest.take_if(|latest| latest.reason != reason);
                let like = latest.get_or_insert_with(|| NotCheckedRule::new(rule.id, site, "", &reason));
                results[at].1.push(NotCheckedRule {
                    site: install.name.clone(),
                    site_index: site,
                    rule: like.rule.clone(),
                    reason: like.reason.clone(),
                });
            }
            if !findings.is_empty() {
                results[at].0.extend(findings.drain(..).map(|finding| Raised { rule, site, finding }));
            }
        }
    }
    results
}

fn with_those_between(installs: &[Install<'_>], of_sites: Vec<Results>) -> Results {
    let (mut raised, mut not_checked) = Results::default();
    for mut results in of_sites {
        raised.append(&mut results.0);
        not_checked.append(&mut results.1);
    }
    for rule in rules::all() {
        if let Check::BetweenSites(check) = rule.check {
            let mut findings = Vec::new();
            check(installs, &mut findings);
            raised.extend(findings.into_iter().map(|(site, finding)| Raised { rule, site, finding }));
        }
    }
    (raised, not_checked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_site_is_in_one_batch_and_in_order() {
        for sites in 0..300 {
            let batches = batches(sites);
            assert!(batches.iter().all(|batch| (1..=BATCH).contains(&batch.len())));
            assert!(batches.into_iter().flatten().eq(0..sites));
        }
    }
}
