//! Runs the team's assertions on every site.

use super::{NotCheckedRule, Raised, Workspace};
use crate::infer::Install;
use crate::rules::policy::assertions::{Model, Verdict};
use crate::rules::{self, NotChecked, Rule};
use crate::source::parallel;

/// An assertion that breaks is not tried on later batches, so a runaway costs little in a fleet.
const BATCH: usize = 8;

pub(super) fn run<'r>(
    workspace: &Workspace<'_>,
    installs: &[Install<'_>],
    team_rules: &'r [Rule<'r>],
    raised: &mut Vec<Raised<'r>>,
    not_checked: &mut Vec<NotCheckedRule>,
) {
    let all = team_rules.iter().zip(&workspace.options.policies.assertions);
    let chosen: Vec<_> =
        all.filter(|(rule, _)| workspace.options.settings.rules.is_selected(&rules::names(rule.id, None))).collect();
    if chosen.is_empty() {
        return;
    }
    let mut is_broken = vec![false; chosen.len()];
    for (batch, installs) in installs.chunks(BATCH).enumerate() {
        let judge = |install: &Install<'_>| -> Vec<Option<Verdict>> {
            let model = Model::of(install);
            chosen
                .iter()
                .zip(&is_broken)
                .map(|((_, assertion), broken)| (!broken).then(|| model.judge(assertion)))
                .collect()
        };
        let verdicts: Vec<_> = parallel::map(installs, judge);
        for (site, (install, verdicts)) in (batch * BATCH..).zip(installs.iter().zip(verdicts)) {
            for ((&(rule, _), is_broken), verdict) in chosen.iter().zip(&mut is_broken).zip(verdicts) {
                let (findings, checked) = match verdict {
                    Some(Verdict::Judged(findings, checked)) => (findings, checked),
                    Some(Verdict::Broken(finding)) if !*is_broken => {
                        *is_broken = true;
                        (vec![finding], Ok(()))
                    }
                    _ => (Vec::new(), Err("the assertion could not be evaluated".into())),
                };
                raised.extend(findings.into_iter().map(|finding| Raised { rule, site, finding }));
                if let Err(NotChecked(reason)) = checked {
                    not_checked.push(NotCheckedRule::new(rule.id, site, &install.name, &reason));
                }
            }
        }
    }
}
