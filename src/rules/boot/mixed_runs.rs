//! Ignition files from different runs of the installer.

use super::install_folder::START_AFRESH;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::likewise;
use crate::rules::{Check, Checked, Rule};
use crate::site::certificate::Certificate;
use crate::source::{SortOn, Spanned};

pub const RULE: Rule = Rule {
    id: "boot/mixed-runs",
    severity: Severity::Error,
    summary: "The Ignition files do not all come from one run of the installer.",
    explanation: "Each run makes a new root CA. A node whose file trusts another one repeats `x509: certificate signed \
        by unknown authority`. The usual cause is a copy on the web server that was not replaced. It is a warning if \
        the other folder holds a complete set of Ignition files of its own, or if only the installer's state file \
        differs.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let file = |roots: Roots<'_>| install.sources.file(roots[0].span.file);
    let agree = |a: Roots<'_>, b: Roots<'_>| a.iter().any(|one| b.iter().any(|other| one.value.der == other.value.der));
    let mut configs: Vec<_> =
        install.site.ignition_configs.iter().filter(|config| !config.root_cas.is_empty()).collect();
    // The newest bootstrap.ign is the measure, since it brings the server that the others must trust.
    configs.sort_on(|config| (config.pointer.is_some(), std::cmp::Reverse(config.root_cas[0].value.not_before)));
    let Some(measure) = configs.first().map(|config| &config.root_cas[..]) else { return Ok(()) };

    let strangers: Vec<_> = configs.iter().filter(|config| !agree(measure, &config.root_cas)).collect();
    let states = install.site.installer_states.iter().map(|state| state.root_ca.as_slice());
    let mut stale_states = states
        .filter(|&root| !root.is_empty() && file(root).folder() == file(measure).folder() && !agree(measure, root));
    let Some(first) = strangers.first().map(|config| &config.root_cas[..]).or_else(|| stale_states.next()) else {
        return Ok(());
    };

    let neighbours = || configs.iter().filter(|config| file(&config.root_cas).folder() == file(first).folder());
    let is_whole_set = neighbours().all(|config| agree(first, &config.root_cas))
        && neighbours().any(|config| config.pointer.is_some())
        && neighbours().any(|config| config.pointer.is_none());
    let message = format!("{} and {} come from different runs of the installer", file(first).path, file(measure).path);
    let finding = Finding::new(
        Severity::error_if(!strangers.is_empty() && !is_whole_set),
        message,
        first[0].span,
        "this file has one root CA",
    )
    .label(measure[0].span, "this file has another root CA")
    .help(format!("A node would repeat `x509: certificate signed by unknown authority`. {START_AFRESH}"));
    findings.push(finding.labels(likewise(strangers.iter().map(|config| config.root_cas[0].span))));
    Ok(())
}

type Roots<'a> = &'a [Spanned<Certificate>];

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn a_pointer_of_another_run_is_an_error_wherever_it_lies() {
        for path in ["install/master.ign", "www/master.ign"] {
            generated().write(path, pointer("master", &root_ca())).errs(RULE.id, &[path, "install/bootstrap.ign"]);
        }
    }

    #[test]
    fn a_true_copy_is_fine_and_a_whole_other_set_is_a_warning() {
        let lab = generated();
        lab.clone().write("www/master.ign", lab.read("install/master.ign")).is_quiet(RULE.id);
        let other = root_ca();
        lab.write("www/master.ign", pointer("master", &other))
            .write("www/bootstrap.ign", bootstrap(&other))
            .warns(RULE.id, &["www/"]);
    }
}
