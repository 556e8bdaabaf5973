//! The pipeline from paths to a report.

mod fold;
mod locate;
pub mod lookup;
mod report;
pub mod trace;
mod workspace;

use rayon::prelude::*;

pub use report::{
    Excerpt, NotCheckedRule, PassedOver, Report, ReportedFile, ReportedFinding, ReportedLabel, ReportedSite,
};
pub use workspace::{Options, Workspace};

use crate::finding::Finding;
use crate::infer::Install;
use crate::rules::{self, Check, NotChecked, Rule};

/// A finding, with the rule and the site that it came from.
#[derive(Debug)]
struct Raised {
    rule: &'static Rule,
    site: usize,
    finding: Finding,
}

pub fn check(workspace: &Workspace<'_>) -> Report {
    let grouping = workspace.grouping();
    let installs = workspace.installs(&grouping);
    let (raised, not_checked): (Vec<_>, Vec<_>) =
        installs.par_iter().enumerate().map(|(site, install)| check_site(site, install)).unzip();
    let mut raised: Vec<Raised> = raised.into_iter().flatten().collect();
    for rule in rules::all() {
        if let Check::BetweenSites(check) = rule.check {
            let mut findings = Vec::new();
            check(&installs, &mut findings);
            raised.extend(findings.into_iter().map(|(site, finding)| Raised { rule, site, finding }));
        }
    }
    let raised = fold::into_causes(workspace.sources, raised);
    let not_checked = not_checked.into_iter().flatten().collect();
    Report::new(workspace, &grouping, &installs, raised, not_checked)
}

fn check_site(site: usize, install: &Install<'_>) -> (Vec<Raised>, Vec<NotCheckedRule>) {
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
