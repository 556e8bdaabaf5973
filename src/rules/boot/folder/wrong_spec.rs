//! Ignition files of a spec that the release does not boot from.

use super::START_AFRESH;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::BOOT;
use crate::rules::boot::merged;
use crate::rules::{Check, Checked, Rule};
use crate::site::ignition::IgnitionConfig;

pub const RULE: Rule = Rule {
    id: "boot/wrong-spec",
    severity: Severity::Error,
    summary: "An Ignition file has a spec version that the release does not read.",
    explanation: "OpenShift up to 4.5 boots from Ignition spec 2 and later releases from spec 3, and the first boot \
                  stops with `unsupported config version`. The usual cause is a hand-made file from an old guide, or \
                  an installer of another release. A later minor version than the release is known to read is a \
                  warning.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let releases = &install.releases;
    let is_for_a_node = |config: &&&IgnitionConfig| {
        config.is_the_installers() || config.downloads.iter().any(|download| download.file == "bootstrap.ign")
    };
    let specs = install.site.ignition_configs.iter().filter(is_for_a_node).filter_map(|config| config.spec);
    findings.extend(merged(specs.filter_map(|spec| {
        let newest = BOOT.newest_spec(releases)?;
        let (severity, limit) = match BOOT.spec_generation(releases) {
            Some(generation) if generation != spec.value.major => (Severity::Error, format!("only spec {generation}")),
            _ if spec.value > newest => (Severity::Warning, format!("no spec above {newest}")),
            _ => return None,
        };
        let message = format!("the Ignition spec is {}, and {releases} reads {limit}", spec.value);
        let help = format!(
            "The first boot stops with `unsupported config version`. Use the release's own installer. {START_AFRESH}"
        );
        Some(Finding::new(severity, message, spec.span, "this version").help(help))
    })));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn the_generations_part_at_4_6() {
        generated().release("4.5").errs(RULE.id, &["only spec 2"]);
        generated().replace("install/master.ign", "3.2.0", "2.2.0").errs(RULE.id, &["only spec 3"]);
        generated().release("4.6").warns(RULE.id, &["above 3.1"]);
        generated().release("4.7").is_quiet(RULE.id);
        generated().any_release().is_quiet(RULE.id);
    }
}
