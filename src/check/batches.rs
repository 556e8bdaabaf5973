//! Runs the built-in rules on every site.

use super::Raised;
use super::report::NotCheckedRule;
use crate::infer::Install;
use crate::rules::{self, Check, NotChecked};
use crate::source::parallel;

/// The code of all the rules does not fit in a processor's caches, so each rule runs on this many sites in a row.
const BATCH: usize = 8;

type Results = (Vec<Raised<'static>>, Vec<NotCheckedRule>);

/// By site, and then by rule. Findings between sites come last.
pub fn run_rules(installs: &[Install<'_>]) -> Results {
    // A few large sites are still shared among the cores.
    let size = (installs.len() / (4 * rayon::current_num_threads())).clamp(1, BATCH);
    let batches: Vec<_> = installs.chunks(size).collect();
    let (mut raised, mut not_checked) = Results::default();
    for results in parallel::up_to(batches.len(), |at| check_batch(at * size, batches[at])).into_iter().flatten() {
        raised.extend(results.0);
        not_checked.extend(results.1);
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

fn check_batch(first_site: usize, installs: &[Install<'_>]) -> Vec<Results> {
    let mut results: Vec<Results> = installs.iter().map(|_| Results::default()).collect();
    let mut findings = Vec::new();
    for rule in rules::all() {
        let Check::Site(check) = rule.check else { continue };
        for (at, install) in installs.iter().enumerate() {
            let site = first_site + at;
            if let Err(NotChecked(reason)) = check(install, &mut findings) {
                results[at].1.push(NotCheckedRule::new(rule.id, site, &install.name, &reason));
            }
            if !findings.is_empty() {
                results[at].0.extend(findings.drain(..).map(|finding| Raised { rule, site, finding }));
            }
        }
    }
    results
}
