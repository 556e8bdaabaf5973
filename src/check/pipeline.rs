//! From loaded inputs to a report.

use super::locate::Locator;
use super::report::{self, Coverage, Report, ReportedFinding};
use super::{Raised, Workspace, assemble, assertions, batches, coverage, fold, suppressions};
use crate::finding::{Finding, Severity};
use crate::group::Grouping;
use crate::infer::{self, Install};
use crate::load::unread::Weight;
use crate::rules;
use crate::source::{Span, parallel};

pub fn check(workspace: &Workspace<'_>) -> Report {
    let grouping = workspace.grouping();
    let (installs, coverages, (mut raised, mut not_checked)) = batches::infer_and_run_rules(workspace, &grouping);
    let team_rules: Vec<_> =
        workspace.options.policies.assertions.iter().map(rules::policy::assertions::rule_of).collect();
    assertions::run(workspace, &installs, &team_rules, &mut raised, &mut not_checked);
    // Causes are folded first, so that ignoring one does not bring back its consequences.
    let mut raised = fold::into_causes(workspace, raised);
    raised.iter_mut().for_each(|raised| soften_in_samples(workspace, &mut raised.finding));
    raised.extend(unread(workspace, &installs));
    raised.extend(unknown_sites(workspace, &grouping, &installs));
    raised.extend(not_covered(workspace, &installs, &coverages));
    let chosen = &workspace.options.settings.rules;
    // Asking for an area selects the rule that enforces it.
    let is_required = |raised: &Raised<'_>| {
        raised.rule.id == rules::policy::not_covered::RULE.id && !chosen.is_ignored(&raised.names())
    };
    raised.retain(|raised| chosen.is_selected(&raised.names()) || is_required(raised));
    not_checked.retain(|skipped| chosen.selects_all() || chosen.is_selected(&rules::names(&skipped.rule, None)));

    let mut locator = Locator::new(workspace, &installs);
    let mut findings: Vec<ReportedFinding> = raised.into_iter().map(|raised| locator.locate(raised)).collect();
    report::sort(&mut findings);
    let excused = suppressions::apply(workspace, &mut locator, &mut findings);
    report::sort(&mut findings);
    let report = assemble::report(workspace, &grouping, &installs, findings, excused, not_checked, coverages);
    drop(locator);
    parallel::map_owned(installs, drop);
    report
}

/// An error is a proof only in a file that somebody deploys.
fn soften_in_samples(workspace: &Workspace<'_>, finding: &mut Finding) {
    let (sources, span) = (workspace.sources, finding.labels[0].span);
    let mut places = sources.variables_behind(span).into_iter().take(1).chain([sources.written_at(span)]);
    let is_sample = |place: Span| {
        let file = sources.file(place.file);
        // A sample of variables is used only for want of the real ones, whose values will differ.
        workspace.is_sample(file) && (place == sources.written_at(span) || file.path.contains(".tfvars"))
    };
    if finding.severity == Severity::Error && places.any(is_sample) {
        finding.severity = Severity::Warning;
        let help = finding.help.iter().map(|help| format!("{help} "));
        finding.help = Some(
            help.chain([
                "This file looks like a sample or a backup; name it outright on the command line to make this an \
                 error."
                    .to_owned(),
            ])
            .collect(),
        );
    }
}

fn unread<'r>(workspace: &Workspace<'_>, installs: &[Install<'_>]) -> Vec<Raised<'r>> {
    workspace
        .unread()
        .filter(|_| !installs.is_empty())
        .filter_map(|own| {
            let file = workspace.sources.file(own.span.file);
            let is_plain = own.weight == Weight::Plain && !workspace.is_sample(file);
            (is_plain || (own.weight != Weight::Accounted && workspace.is_named(file))).then(|| {
                let finding = Finding::warning(format!("{} was not checked", file.path), own.span, &own.reason).help(
                    "A pass says nothing about it. Check the files that it stands for, such as a decrypted or rendered \
                     copy, or exclude it in preshift.toml.",
                );
                Raised { rule: &rules::syntax::unread::RULE, site: infer::nearest_site(installs, own.span), finding }
            })
        })
        .collect()
}

fn unknown_sites<'r>(workspace: &Workspace<'_>, grouping: &Grouping<'_>, installs: &[Install<'_>]) -> Vec<Raised<'r>> {
    let raise = |lost| {
        let finding = rules::policy::unknown_site::finding(lost, installs);
        Raised { rule: &rules::policy::unknown_site::RULE, site: 0, finding }
    };
    workspace.lost_sites(grouping).filter(|_| !installs.is_empty()).map(raise).collect()
}

fn not_covered<'r>(workspace: &Workspace<'_>, installs: &[Install<'_>], coverages: &[Coverage]) -> Vec<Raised<'r>> {
    // Loose files need cover nothing, unless they are all that was found.
    let has_install = installs.iter().any(coverage::is_install);
    let sites = installs.iter().enumerate().filter(|(_, install)| !has_install || coverage::is_install(install));
    let of_site = |(site, install): (usize, _)| {
        let findings = coverage::shortfalls(install, &coverages[site], &workspace.options.settings.require);
        findings.into_iter().map(move |finding| Raised { rule: &rules::policy::not_covered::RULE, site, finding })
    };
    sites.flat_map(of_site).collect()
}
