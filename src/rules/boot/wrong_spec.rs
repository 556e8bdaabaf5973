//! Ignition files of a spec that the release does not boot from.

use super::install_folder::START_AFRESH;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::BOOT;
use crate::rules::{Check, Checked, Rule};
use crate::site::ignition::IgnitionConfig;

pub const RULE: Rule = Rule {
    id: "boot/wrong-spec",
    severity: Severity::Error,
    summary: "An Ignition file has a spec version that the release does not read, or a key of another spec.",
    explanation: "OpenShift up to 4.5 boots from Ignition spec 2 and later releases from spec 3, and the first boot \
        stops with `unsupported config version`. The usual cause is a hand-made file from an old guide, or an \
        installer of another release. A later minor version than the release is known to read is a warning. Spec 2 \
        lists other configs under `append` and spec 3 under `merge`; Ignition ignores the key of the other spec.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let releases = &install.releases;
    let is_for_a_node = |config: &&&IgnitionConfig| {
        config.is_the_installers() || config.downloads.iter().any(|download| download.file == "bootstrap.ign")
    };
    let configs = || install.site.ignition_configs.iter().filter(is_for_a_node);
    findings.extend(configs().filter_map(|config| foreign_key(install, config)).map(Finding::merging));
    let specs = configs().filter_map(|config| config.spec);
    findings.extend(specs.filter_map(|spec| {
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
    }).map(Finding::merging));
    Ok(())
}

fn foreign_key(install: &Install<'_>, config: &IgnitionConfig) -> Option<Finding> {
    // Where the version is wrong, the key is right.
    let generation = BOOT.spec_generation(&install.releases);
    let spec = config.spec.filter(|spec| generation.is_none_or(|generation| generation == spec.value.major))?;
    let (own, foreign) = if spec.value.major < 3 { ("append", "merge") } else { ("merge", "append") };
    let message = format!("Ignition spec {} has no `{foreign}`", spec.value.major);
    Some(
        Finding::error(message, config.foreign_key?, "this list is passed over")
            .label(spec.span, "this version")
            .help(format!("The machine boots without the cluster's config, and never joins. Write `{own}`.")),
    )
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

    #[test]
    fn each_generation_has_its_own_key() {
        let appending = pxe().write("master.ign", pointer("master", &root_ca()).replace("merge", "append"));
        appending.errs(RULE.id, &["no `append`", "Write `merge`"]);
        appending.finds_only(&[RULE.id]);
        let old = appending.replace("master.ign", "3.2.0", "2.2.0").release("4.5");
        old.is_quiet(RULE.id);
        let merging = old.replace("master.ign", "append", "merge");
        merging.errs(RULE.id, &["Write `append`"]);
        merging.release("4.18").finds_only(&[RULE.id]);
    }
}
