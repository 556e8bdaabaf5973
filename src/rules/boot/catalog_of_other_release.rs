//! Operator catalogs, none of which is for the release.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::release::ReleaseRange;

pub const RULE: Rule = Rule {
    id: "boot/catalog-of-other-release",
    severity: Severity::Warning,
    summary: "An operator catalog is mirrored only for another release than the one that is installed.",
    explanation: "Each minor release has its own index image. The cluster installs, and the operators in another \
        release's index may refuse to run on it. It is fine to mirror the index of a second release as well, for \
        example for an upgrade.",
    follows_from: &["boot/release-not-mirrored"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let catalogs = install.site.image_sets.iter().flat_map(|set| &set.catalogs);
    for tags in grouped(catalogs.map(|catalog| (&catalog.repository, catalog.release))).values() {
        let fits =
            |release| install.is_release(ReleaseRange { first: release, last: release, distribution: None }).ever();
        if !tags.iter().any(|tag| fits(tag.value)) {
            let message =
                format!("the operator catalog is for v{}, and the release is {}", tags[0].value, install.releases);
            findings.push(
                Finding::warning(message, tags[0].span, "this is another release's index")
                    .label(install.release_evidence.first().map(|hint| hint.span), "the release follows from this")
                    .help("Its operators may not run on the cluster. Give the catalog the tag of the release, and run oc-mirror again.")
                    .merging(),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn an_index_needs_the_tag_of_the_release() {
        let with = |tags: &[&str]| {
            let entries: String =
                tags.iter().map(|tag| format!("  - catalog: registry.acme.test/operator-index:{tag}\n")).collect();
            Lab::example("disconnected").append("mirror/imageset-config.yaml", &format!("  operators:\n{entries}"))
        };
        with(&["v4.16"]).warns(RULE.id, &["v4.16", "4.18"]);
        [&["v4.18"][..], &["v4.16", "v4.18"], &["latest"]].into_iter().for_each(|tags| with(tags).is_quiet(RULE.id));
    }
}
