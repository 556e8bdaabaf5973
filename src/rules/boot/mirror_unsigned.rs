//! A mirror that seems to lack the release's Sigstore signature.

use super::mirrored::mirrored;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::BOOT;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "boot/mirror-unsigned",
    severity: Severity::Warning,
    summary: "The release was mirrored in a way that leaves out its Sigstore signature.",
    explanation: "From 4.21 a policy demands a Sigstore signature on the release image, and from 4.22 the first boot \
        stalls in `machine-config-daemon-pull.service` without one. The signature ConfigMap does not satisfy it. The \
        rule reports a mirror that was made by oc-mirror v1, by an oc-mirror older than 4.21, or by `oc adm release \
        mirror`, which puts both release repositories at one path. On 4.21 it is a note.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(mirrored) = mirrored(install) else { return Ok(()) };
    let policy = &BOOT.mirror;
    let severity = match (install.is_release(policy.signatures_needed), install.is_release(policy.signatures_checked)) {
        (needed, _) if needed.always() => Severity::Warning,
        (_, checked) if checked.always() => Severity::Note,
        _ => return Ok(()),
    };
    let shared =
        mirrored.release.iter().find(|place| mirrored.components.iter().any(|other| other.value == place.value));
    let legacy = install.site.image_sets.iter().filter(|set| !set.releases.is_empty()).find_map(|set| set.legacy);
    let writers = || install.site.mirror_sets.iter().filter_map(|set| set.written_by);
    let are_old = writers().all(|version| policy.signatures_left_out_by.contains(version.value));
    let old = writers().max_by_key(|version| version.value).filter(|_| are_old);
    let sign = (shared
        .map(|place| (place.span, "one repository for the whole release, as `oc adm release mirror` makes")))
    .or(legacy.map(|span| (span, "only oc-mirror v1 takes this")))
    .or(old.map(|version| (version.span, "this oc-mirror copies no signature unless it is asked to")));
    findings.extend(sign.map(|(span, label)| {
    Finding::new(severity, format!("the mirror seems to lack the Sigstore signature that {} checks", install.releases), span, label).help(format!(
        "The first boot may stall in `machine-config-daemon-pull.service`. Mirror the release again with an oc-mirror v2 that is newer than {}.",
        policy.signatures_left_out_by.last
    ))
}));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn the_severity_follows_the_release() {
        let lab = disconnected().remove("mirror").replace(CONFIG, "release-images", "release");
        lab.clone().release("4.22").warns(RULE.id, &["oc adm release mirror"]);
        lab.clone().release("4.21").notes(RULE.id, &["Sigstore"]);
        lab.release("4.20").is_quiet(RULE.id);
    }

    #[test]
    fn an_old_oc_mirror_is_a_sign() {
        disconnected().release("4.22").warns(RULE.id, &["unless it is asked to"]);
        let lab = disconnected().release("4.22").replace("mirror/idms-oc-mirror.yaml", "4.18.0", "4.22.0");
        lab.is_quiet(RULE.id);
        lab.clone().replace("mirror/idms-oc-mirror.yaml", "4.22.0", "2.0.0").is_quiet(RULE.id);
        lab.replace(IMAGE_SET, "v2alpha1", "v1alpha2\nstorageConfig: {}").warns(RULE.id, &["oc-mirror v1"]);
    }
}
