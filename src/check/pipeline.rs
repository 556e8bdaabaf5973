//! From loaded inputs to a report.

use rayon::prelude::*;

use super::locate::Locator;
use super::report::{self, NotCheckedRule, Report, ReportedFinding};
use super::{Raised, Workspace, assemble, assertions, fold, suppressions};
use crate::infer::Install;
use crate::rules::{self, Check, NotChecked};

pub fn check(workspace: &Workspace<'_>) -> Report {
    let grouping = workspace.grouping();
    let installs = workspace.installs(&grouping);
    let team_rules: Vec<_> =
        workspace.options.policies.assertions.iter().map(rules::policy::assertions::rule_of).collect();
    let (mut raised, mut not_checked) = run_rules(&installs);
    assertions::run(workspace, &installs, &team_rules, &mut raised, &mut not_checked);
    // Causes are folded first, so that ignoring one does not bring back its consequences.
    let mut raised = fold::into_causes(workspace.sources, raised);
    let chosen = &workspace.options.settings.rules;
    raised.retain(|raised| chosen.is_selected(&raised.names()));
    not_checked.retain(|skipped| chosen.is_selected(&rules::names(&skipped.rule, None)));

    let mut locator = Locator::new(workspace, &installs);
    let mut findings: Vec<ReportedFinding> = raised.into_iter().map(|raised| locator.locate(raised)).collect();
    report::sort(&mut findings);
    let excused = suppressions::apply(workspace, &mut locator, &mut findings);
    report::sort(&mut findings);
    assemble::report(workspace, &grouping, &installs, findings, excused, not_checked)
}

pub fn run_rules(installs: &[Install<'_>]) -> (Vec<Raised<'static>>, Vec<NotCheckedRule>) {
    let (raised, not_checked): (Vec<_>, Vec<_>) =
        installs.par_iter().enumerate().map(|(site, install)| check_site(site, install)).unzip();
    let mut raised: Vec<Raised> = raised.into_iter().flatten().collect();
    for rule in rules::all() {
        if let Check::BetweenSites(check) = rule.check {
            let mut findings = Vec::new();
            check(installs, &mut findings);
            raised.extend(findings.into_iter().map(|(site, finding)| Raised { rule, site, finding }));
        }
    }
    (raised, not_checked.into_iter().flatten().collect())
}

fn check_site(site: usize, install: &Install<'_>) -> (Vec<Raised<'static>>, Vec<NotCheckedRule>) {
    let (mut raised, mut not_checked) = (Vec::new(), Vec::new());
    let mut findings = Vec::new();
    for rule in rules::all() {
        let Check::Site(check) = rule.check else { continue };
        if let Err(NotChecked(reason)) = check(install, &mut findings) {
            not_checked.push(NotCheckedRule::new(rule.id, site, &install.name, &reason));
        }
        raised.extend(findings.drain(..).map(|finding| Raised { rule, site, finding }));
    }
    (raised, not_checked)
}
