//! A Butane config whose MachineConfig is missing or out of date.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::manifest::MachineConfig;
use crate::source::Span;

pub const RULE: Rule = Rule {
    id: "boot/untranslated-butane",
    severity: Severity::Warning,
    summary: "A Butane config has not been translated, or has changed since.",
    explanation: "The installer reads MachineConfigs, never Butane. A `.bu` file in its folder without a translation \
        does nothing, and a MachineConfig that was made before the `.bu` file last changed installs the old contents. \
        Run `butane FILE.bu -o FILE.yaml`.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let configs = install.site.machine_configs.iter().filter_map(|&config| Some((config.name.as_ref()?, config)));
    for (name, configs) in grouped(configs) {
        let (sources, mut translations): (Vec<_>, Vec<_>) = configs.into_iter().partition(|config| config.is_butane());
        // The installer passes over other endings, such as that of a backup.
        translations.retain(|config| {
            let path = install.sources.file(config.span.file).deployed_path();
            [".yaml", ".yml", ".json"].iter().any(|ending| path.ends_with(ending))
        });
        // Several of one name are variants, and we cannot tell which belong together.
        let [source] = sources[..] else { continue };
        let help = || {
            format!(
                "The installer reads only the MachineConfig. Run `butane {}` and put its output in `openshift/`.",
                install.sources.file(source.span.file).path
            )
        };
        match translations[..] {
            [] if source.is_day_one => {
                findings.push(
                    Finding::warning(
                        format!("{name} has not been translated from Butane"),
                        source.span,
                        "this is never read",
                    )
                    .help(help()),
                );
            }
            [translation] => findings.extend(difference(source, translation).map(|(span, what)| {
                Finding::warning(
                    format!("{name} differs from its Butane source in {what}"),
                    translation.span,
                    "this is what is installed",
                )
                .label(span, "the source")
                .help(help())
            })),
            _ => {}
        }
    }
    Ok(())
}

fn difference<'a>(source: &'a MachineConfig, translation: &MachineConfig) -> Option<(Span, &'a str)> {
    if source.known_role().zip(translation.known_role()).is_some_and(|(ours, theirs)| ours != theirs) {
        return Some((source.span, "its role"));
    }
    let written = grouped(translation.files.iter().map(|file| (&file.path.value, &file.contents)));
    let differing = source.files.iter().find(|file| match written.get(&file.path.value).map(|all| all[0]) {
        Some(theirs) => file.contents.as_ref().zip(theirs.as_ref()).is_some_and(|(ours, theirs)| ours != theirs),
        None => true,
    })?;
    Some((differing.path.span, &differing.path.value))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn a_changed_source_needs_translating_again() {
        disconnected()
            .replace(WORKER_BUTANE, "iburst", "prefer")
            .warns(RULE.id, &["99-worker-time", "/etc/chrony.conf"]);
    }

    #[test]
    fn a_lone_source_matters_only_in_the_installers_folder() {
        let lab = disconnected().remove("openshift/99-worker-time.yaml");
        lab.is_quiet(RULE.id);
        let text = lab.read(WORKER_BUTANE);
        lab.remove(WORKER_BUTANE).write("openshift/time.bu", text).warns(RULE.id, &["not been translated"]);
    }

    #[test]
    fn a_backup_is_no_translation() {
        const TRANSLATION: &str = "openshift/99-worker-time.yaml";
        let lab = disconnected().replace(WORKER_BUTANE, "iburst", "prefer");
        let backup = lab.read(TRANSLATION);
        lab.remove(TRANSLATION).write("openshift/99-worker-time.yaml.old", backup).is_quiet(RULE.id);
    }
}
