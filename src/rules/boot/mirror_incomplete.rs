//! A release of which only one half is mirrored.

use super::mirrored::mirrored;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "boot/mirror-incomplete",
    severity: Severity::Warning,
    summary: "install-config mirrors only one of the two release repositories.",
    explanation: "A release is one image that lists some two hundred others, in a second repository. Whichever of the \
        two has no mirror is pulled from quay.io, which a disconnected site cannot reach. Copy both entries from the \
        list that the mirroring tool wrote.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(mirrored) = mirrored(install) else { return Ok(()) };
    let sources = install
        .cluster
        .into_iter()
        .flat_map(|cluster| &cluster.mirrors)
        .filter_map(|mirror| mirror.source.value.as_deref());
    // Nightly builds keep the release image elsewhere, and its components in the usual place.
    let is_nightly = || sources.clone().any(|source| source.ends_with("/release") || source.ends_with("-nightly"));
    let (present, missing, what) = match (mirrored.release.first(), mirrored.components.first()) {
        (Some(present), None) => (present, &mirrored.payload.components, "the release's components"),
        (None, Some(present)) if !is_nightly() => (present, &mirrored.payload.release, "the release image"),
        _ => return Ok(()),
    };
    findings.push(Finding::warning(format!("{missing} has no mirror"), present.span, "only the other release repository is mirrored").help(format!(
    "The nodes would seek {what} on the internet. Add an entry with `source: {missing}` and its place in the mirror."
)));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn both_repositories_need_a_source_that_covers_them() {
        disconnected()
            .replace(CONFIG, "ocp-v4.0-art-dev", "ocp-v4.0-art")
            .warns(RULE.id, &["ocp-v4.0-art-dev has no mirror"]);
        disconnected().replace(CONFIG, "/ocp-v4.0-art-dev", "").is_quiet(RULE.id);
        disconnected().replace(CONFIG, "ocp-v4.0-art-dev", "<repository>").is_quiet(RULE.id);
    }

    #[test]
    fn the_release_image_needs_one_too() {
        disconnected().replace(CONFIG, "dev/ocp-release", "dev/ocp-other").warns(RULE.id, &["seek the release image"]);
    }
}
