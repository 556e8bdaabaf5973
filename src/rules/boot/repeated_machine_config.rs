//! Two MachineConfigs of one name.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::{grouped, likewise};
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "boot/repeated-machine-config",
    severity: Severity::Warning,
    summary: "Two MachineConfigs for the installer have the same name.",
    explanation: "A cluster can hold only one MachineConfig of each name, so one of the two is lost. The usual cause \
        is that the control plane's file was copied for the workers, and only its role was changed.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let manifests = install.site.machine_configs.iter().filter(|config| config.is_day_one && !config.is_butane());
    let named = manifests.filter_map(|config| {
        Some(((install.sources.file(config.span.file).folder(), config.name.as_ref()?), config.span))
    });
    for ((_, name), spans) in grouped(named) {
        if let [first, second, rest @ ..] = &spans[..] {
            let finding = Finding::warning(format!("two MachineConfigs are named {name}"), *second, "named again")
                .label(*first, "first named here");
            findings.push(
                finding
                    .labels(likewise(rest.iter().copied()))
                    .help("Only one of them takes effect. Give each its own name."),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn only_files_that_are_installed_together_clash() {
        let lab = disconnected();
        let copy = lab.read(MASTER_TIME);
        lab.clone().write("openshift/copy.yaml", copy.clone()).warns(RULE.id, &["99-master-time"]);
        lab.write("samples/copy.yaml", copy).is_quiet(RULE.id);
    }
}
