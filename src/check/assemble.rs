//! Puts the findings of a run together with what it read.

use super::report::{
    Coverage, Excused, LONGEST_NAME, LONGEST_SENTENCE, NotCheckedRule, PassedOver, Report, ReportedFile,
    ReportedFinding, ReportedSite, Unread,
};
use super::{Workspace, coverage};
use crate::finding::Severity;
use crate::group::Grouping;
use crate::infer::Install;
use crate::infer::overview::SiteOverview;
use crate::load::unread::UnreadFile;
use crate::rules::{self, Check, Rule};
use crate::source::secrets::Hidden;
use crate::source::{sorted, words};

const SCHEMA_VERSION: u32 = 1;

pub(super) fn report(
    workspace: &Workspace<'_>,
    grouping: &Grouping<'_>,
    installs: &[Install<'_>],
    findings: Vec<ReportedFinding>,
    excused: Vec<Excused>,
    not_checked: Vec<NotCheckedRule>,
    coverages: Vec<Coverage>,
) -> Report {
    let path = |id| workspace.sources.file(id).path.clone();
    let documents = grouping.groups.iter().flat_map(|group| &group.documents);
    let files = documents.flat_map(|document| &document.files).map(|&(id, kind)| ReportedFile { path: path(id), kind });
    let sites = grouping.groups.iter().zip(installs).zip(coverages).map(|((group, install), coverage)| ReportedSite {
        name: install.name.clone(),
        release: install.releases.to_string(),
        release_inferred: install.releases.named.is_none() || !install.release_evidence.is_empty(),
        method: coverage::is_install(install).then_some(install.method),
        coverage,
        nodes: install.present_nodes().count(),
        variant: group.documents.iter().find_map(|it| Some(workspace.sources.file(it.root()).variant()?.to_string())),
        files: sorted(group.documents.iter().flat_map(|document| &document.files).map(|&(id, _)| path(id))),
    });
    let unread = |own: &UnreadFile| {
        let reason = Hidden::of(workspace.sources.file(own.span.file)).scrub(&own.reason);
        Unread { path: path(own.span.file), reason: words::clipped(reason, LONGEST_SENTENCE) }
    };
    let chosen = &workspace.options.settings.rules;
    let is_tried = |rule: &&Rule| {
        let is_by_code = || workspace.selectable().any(|names| names.contains(&rule.id) && chosen.is_selected(&names));
        let is_chosen = chosen.selects_all()
            || chosen.is_selected(&rules::names(rule.id, None))
            || (rule.id.starts_with("syntax/") && is_by_code());
        is_chosen && !matches!(rule.check, Check::ByPipeline)
    };
    let passed_over = grouping.passed_over.iter();
    Report {
        schema_version: SCHEMA_VERSION,
        files: sorted(files),
        sites: sites.collect(),
        findings,
        excused,
        not_checked,
        unread: workspace.unread().map(unread).collect(),
        rules: rules::all().filter(is_tried).count(),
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
        now: workspace.options.now,
        fail_on: workspace.options.settings.fail_on.unwrap_or(Severity::Error),
    }
}
