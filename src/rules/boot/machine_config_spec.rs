//! A MachineConfig that is too new for the release.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::BOOT;
use crate::rules::{Check, Checked, Rule};
use crate::site::manifest::{Form, MachineConfig};
use crate::site::release::Version;
use crate::source::Spanned;

pub const RULE: Rule = Rule {
    id: "boot/machine-config-spec",
    severity: Severity::Error,
    summary: "A MachineConfig or Butane config uses an Ignition spec that the release does not read.",
    explanation: "Bootstrap stops with `parsing Ignition config failed: unknown version`. An older spec is always \
        fine. A Butane config is judged by the spec that its `version` is translated to. A `version` that is newer \
        than the release, and newer than any that preshift knows, is a warning.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(
        install.site.machine_configs.iter().filter_map(|config| too_new(install, config)).map(Finding::merging),
    );
    Ok(())
}

fn too_new(install: &Install<'_>, config: &MachineConfig) -> Option<Finding> {
    let releases = &install.releases;
    let (spec, label) = match config.form {
        Form::Manifest { spec } => (spec?, "this version"),
        Form::Butane { version } => {
            let (version, first) = (version?, BOOT.butane_versions().first);
            if version.value < first {
                let finding = Finding::error(
                    format!("Butane has no openshift variant for {}", version.value),
                    version.span,
                    "this version",
                );
                return Some(
                    finding
                        .help(format!("The first is {first}.0. For an older release, write the MachineConfig itself.")),
                );
            }
            let Some(spec) = BOOT.butane_spec(version.value) else { return unheard_of(install, version) };
            (version.span.holding(spec), "Butane writes that spec for this version")
        }
    };
    let newest = BOOT.newest_spec(releases).filter(|&newest| spec.value > newest)?;
    // The last release of one generation already held some of the next.
    let severity = Severity::error_if(spec.value.minor > 0);
    let remedy = if config.is_butane() {
        "Give the release as the `version`.".to_owned()
    } else {
        format!("Write `{newest}.0`.")
    };
    let message = format!("a MachineConfig has Ignition spec {}, and {releases} reads none above {newest}", spec.value);
    Some(
        Finding::new(severity, message, spec.span, label)
            .help(format!("Bootstrap stops with `parsing Ignition config failed: unknown version`. {remedy}")),
    )
}

/// A version whose spec we do not know; it is no older than that of the last one that we do.
fn unheard_of(install: &Install<'_>, version: Spanned<Version>) -> Option<Finding> {
    let releases = &install.releases;
    let (least, newest) = (BOOT.butane_spec(BOOT.butane_versions().last)?, BOOT.newest_spec(releases)?);
    (least > newest || releases.named.is_some_and(|release| release.version < version.value)).then(|| {
        let message = format!("a Butane config is for {}, and the release is {releases}", version.value);
        Finding::new(Severity::error_if(least > newest), message, version.span, "this version").help(format!(
            "Butane refuses a version that it does not know, and bootstrap an Ignition spec above {newest}. Give the release as the `version`."
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn the_limit_follows_the_release() {
        let lab = disconnected().replace(MASTER_TIME, "3.2.0", "3.5.0");
        lab.errs(RULE.id, &["3.5", "above 3.4"]);
        lab.clone().release("4.19").is_quiet(RULE.id);
        lab.replace(MASTER_TIME, "3.5.0", "3.6.0").release("5.0").errs(RULE.id, &["above 3.5"]);
    }

    #[test]
    fn butane_is_judged_by_what_it_writes() {
        disconnected().replace(WORKER_BUTANE, "4.18.0", "4.19.0").errs(RULE.id, &["Butane writes"]);
        disconnected().replace(WORKER_BUTANE, "4.18.0", "4.6.0").errs(RULE.id, &["no openshift variant"]);
        disconnected().replace(WORKER_BUTANE, "4.18.0", "4.12.0").is_quiet(RULE.id);
    }

    #[test]
    fn a_butane_version_beyond_the_known_ones_is_too_new_for_a_known_release() {
        let lab = disconnected().replace(WORKER_BUTANE, "4.18.0", "4.81.0");
        lab.errs(RULE.id, &["is for 4.81", "release is 4.18"]);
        lab.clone().release("4.20").warns(RULE.id, &["is for 4.81"]);
        lab.release("4.81").is_quiet(RULE.id);
    }
}
