//! Puts the findings of a run together with what it read.

use super::Workspace;
use super::report::{
    Excused, LONGEST_NAME, NotCheckedRule, PassedOver, Report, ReportedFile, ReportedFinding, ReportedSite,
};
use crate::group::Grouping;
use crate::infer::Install;
use crate::infer::overview::SiteOverview;
use crate::source::words;

const SCHEMA_VERSION: u32 = 1;

pub(super) fn report(
    workspace: &Workspace<'_>,
    grouping: &Grouping<'_>,
    installs: &[Install<'_>],
    findings: Vec<ReportedFinding>,
    excused: Vec<Excused>,
    not_checked: Vec<NotCheckedRule>,
) -> Report {
    let path = |id| workspace.sources.file(id).path.clone();
    let documents = grouping.groups.iter().flat_map(|group| &group.documents);
    let files = documents.flat_map(|document| &document.files).map(|&(id, kind)| ReportedFile { path: path(id), kind });
    let sites = grouping.groups.iter().zip(installs).map(|(group, install)| ReportedSite {
        name: install.name.clone(),
        release: install.releases.to_string(),
        release_inferred: install.releases.named.is_none() || !install.release_evidence.is_empty(),
        method: install.method,
        files: sorted(group.documents.iter().flat_map(|document| &document.files).map(|&(id, _)| path(id))),
    });
    let passed_over = grouping.passed_over.iter();
    Report {
        schema_version: SCHEMA_VERSION,
        files: sorted(files),
        sites: sites.collect(),
        findings,
        excused,
        not_checked,
        passed_over: passed_over
            .map(|(copy, used)| PassedOver { path: path(copy.root()), in_favour_of: path(used.root()) })
            .collect(),
        overviews: installs.iter().filter(|_| workspace.options.wants_overviews).map(SiteOverview::of).collect(),
        missing_variables: workspace
            .loaded
            .missing_variables
            .iter()
            .map(|name| words::clipped(name.clone(), LONGEST_NAME))
            .collect(),
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}
