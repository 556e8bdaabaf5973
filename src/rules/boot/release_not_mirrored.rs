//! A release or an architecture that was not asked to be mirrored.

use super::mirrored::mirrored;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::mirror::{ImageSet, MirroredReleases};
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "boot/release-not-mirrored",
    severity: Severity::Warning,
    summary: "No ImageSetConfiguration includes the release, or the nodes' architecture.",
    explanation: "The first pull would fail with `manifest unknown`. A registry keeps what earlier runs pushed, so the \
        files cannot prove that the release is absent, and this is a warning. preshift never logs in to the registry, \
        so the mirror's real content is always listed as not checked, with the command that shows it.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let sets: Vec<&ImageSet> = install.site.image_sets.iter().copied().filter(|set| !set.releases.is_empty()).collect();
    let architecture = install.cluster.and_then(|cluster| cluster.architecture.as_ref());
    let wanted = canonical(architecture.map_or("amd64", |name| &name.value));
    let release = install.releases.named;
    let holds_release =
        |set: &&&ImageSet| release.is_none_or(|release| set.releases.iter().any(|some| some.may_hold(release)));
    let holding: Vec<_> = sets.iter().filter(holds_release).collect();

    if let (Some(first), Some(release), []) = (sets.first(), release, &holding[..]) {
        let mirrored = and_list(sets.iter().flat_map(|set| &set.releases).filter_map(describe));
        let message = format!("the ImageSetConfiguration mirrors {mirrored}, and the release is {release}");
        findings.push(Finding::warning(message, first.releases[0].span, "this does not include the release").help(
        "Unless an earlier run mirrored it, the first pull fails with `manifest unknown`. Correct the channel and its versions, and run oc-mirror again.",
    ));
    }
    let lists = holding.iter().map(|set| set.architectures.as_ref()).collect::<Option<Vec<_>>>().unwrap_or_default();
    let is_mirrored =
        lists.iter().flat_map(|list| &list.value).any(|name| name == "multi" || canonical(name) == wanted);
    if let Some(list) = lists.first().filter(|_| !is_mirrored && install.cluster.is_some() && wanted != "multi") {
        let message = format!("the release is mirrored for {}, and the nodes are {wanted}", and_list(&list.value));
        findings.push(
            Finding::warning(message, list.span, "the architectures that are mirrored")
                .label(architecture.map(|name| name.span), "the nodes' architecture")
                .help(format!("Add `{wanted}` to `mirror.platform.architectures`, and run oc-mirror again.")),
        );
    }

    let Some(place) = mirrored(install).and_then(|mirrored| mirrored.release.into_iter().next()) else { return Ok(()) };
    let version = release.and_then(|release| Some(format!("{}.{}", release.version, release.patch?)));
    let suffix = ALIASES.iter().find(|(name, _)| *name == wanted).map_or(wanted, |(_, alias)| alias);
    let tag = version
        .filter(|_| !install.releases.is_okd())
        .map_or("TAG".to_owned(), |version| format!("{version}-{suffix}"));
    Err(format!(
        "reading the mirror's content needs a login; check it with `oc adm release info {}:{tag}`",
        place.value
    )
    .into())
}

/// Go's name for an architecture, and the one in a release image's tag.
const ALIASES: [(&str, &str); 2] = [("amd64", "x86_64"), ("arm64", "aarch64")];

fn canonical(architecture: &str) -> &str {
    ALIASES.iter().find(|(_, alias)| *alias == architecture).map_or(architecture, |(name, _)| name)
}

/// None without bounds, which leaves no release out.
fn describe(releases: &MirroredReleases) -> Option<String> {
    Some(match (releases.first, releases.last) {
        (Some(first), Some(last)) if first == last => first.to_string(),
        (Some(first), Some(last)) => format!("{first} to {last}"),
        (Some(first), None) => format!("{first} and later"),
        (None, Some(last)) => format!("up to {last}"),
        (None, None) => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn the_bounds_outrank_the_channels_name() {
        disconnected().release("4.17").warns(RULE.id, &["mirrors 4.18.9", "release is 4.17"]);
        disconnected().release("4.18.10").warns(RULE.id, &["4.18.10"]);
        disconnected()
            .release("4.17")
            .replace(IMAGE_SET, "4.18.9", "4.17.3")
            .abstains(RULE.id, "the mirror's content needs a login");
        disconnected().release("4.18.30").drop_lines(IMAGE_SET, "maxVersion").abstains(RULE.id, "needs a login");
    }

    #[test]
    fn the_architecture_is_amd64_unless_it_is_named() {
        let listing = |name: &str| {
            disconnected().replace(IMAGE_SET, "    channels:", &format!("    architectures: [{name}]\n    channels:"))
        };
        listing("arm64").warns(RULE.id, &["for arm64", "nodes are amd64"]);
        listing("multi").abstains(RULE.id, "the mirror's content needs a login");
    }

    #[test]
    fn the_content_is_left_to_a_command() {
        disconnected()
            .release("4.18.9")
            .skips(RULE.id, "oc adm release info registry.acme.test:8443/openshift/release-images:4.18.9-x86_64");
    }
}
