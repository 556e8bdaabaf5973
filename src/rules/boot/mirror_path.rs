//! A mirror's path that is not the one that was written to.

use super::mirrored::mirrored;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::mirror::locations;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "boot/mirror-path",
    severity: Severity::Warning,
    summary: "install-config looks for the release at a different path from the one that oc-mirror wrote it to.",
    explanation: "oc-mirror and `oc adm release mirror` lay a release out differently, so paths that were copied from \
        a guide for the other tool fail with `manifest unknown`. It is a warning because the registry may hold an \
        earlier copy there.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(mirrored) = mirrored(install) else { return Ok(()) };
    let repositories =
        [(&mirrored.payload.release, &mirrored.release), (&mirrored.payload.components, &mirrored.components)];
    let mut differences = Vec::new();
    for (repository, sought) in repositories {
        let lists = install.site.mirror_sets.iter().map(|set| locations(&set.mirrors, repository));
        let written = lists.collect::<Option<Vec<_>>>().ok_or("a list of mirrors holds a placeholder")?.concat();
        if !written.iter().any(|place| sought.iter().any(|own| own.value == place.value)) {
            differences.extend(sought.first().zip(written.into_iter().next()));
        }
    }
    let Some((first, _)) = differences.first() else { return Ok(()) };
    let mut sought: Vec<_> = differences.iter().map(|(sought, _)| &sought.value).collect();
    sought.dedup();
    let written = and_list(differences.iter().map(|(_, written)| &written.value));
    let message = format!("the release is sought at {}, and was mirrored to {written}", and_list(sought));
    let labels = differences.iter().flat_map(|(sought, written)| {
        [(sought.span, "the release is sought here"), (written.span, "the release was written here")]
    });
    findings.push(Finding::warning(message, first.span, "the release is sought here").labels(labels).help(
        "Pulls would fail with `manifest unknown`. Copy the entries of the mirroring tool's list into install-config.",
    ));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn the_paths_must_be_those_that_were_written() {
        disconnected()
            .replace(CONFIG, "openshift/release-images", "ocp4/all")
            .warns(RULE.id, &["ocp4/all", "openshift/release-images"]);
        disconnected()
            .replace(CONFIG, "  mirrors:\n", "  mirrors:\n  - registry.acme.test:8443/spare\n")
            .is_quiet(RULE.id);
    }
}
