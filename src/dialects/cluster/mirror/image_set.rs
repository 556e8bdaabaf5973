//! An ImageSetConfiguration: what it mirrors.

use super::refusals::{RESOURCE, refusals};
use crate::dialects::Document;
use crate::dialects::cluster::kubernetes;
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::yaml::Node;
use crate::site::mirror::{Catalog, ImageSet, MirroredReleases};
use crate::site::release::{Distribution, Release, ReleaseHint, ReleaseRange};
use crate::source::File;

pub(super) const KIND: &str = "image-set";

const GROUP: &str = "mirror.openshift.io";

pub(super) fn recognise(head: &FileHead<'_>) -> Recognition {
    let is_ours = |root: &Node| {
        let kind = kubernetes::kind(root);
        kind == RESOURCE || (kubernetes::group(root) == Some(GROUP) && !kind.starts_with("Delete"))
    };
    let is_set = kubernetes::may_hold(head, [GROUP, RESOURCE]) && kubernetes::outlines(head.file).iter().any(is_ours);
    if is_set { Recognition::InPart } else { Recognition::No }
}

pub(super) fn read(file: &File) -> Document {
    let mut document = Document::new(file, KIND);
    let facts = &mut document.facts;
    for root in kubernetes::parse(file, &[], &mut facts.defects) {
        let kind = kubernetes::kind(&root);
        let is_meant = kind.is_empty() || (kubernetes::group(&root) == Some(GROUP) && !kind.starts_with("Delete"));
        if kind == RESOURCE || (is_meant && root.get("mirror").is_some()) {
            let set = image_set(&root);
            facts.defects.extend(refusals(file, &root));
            facts.defects.extend(bounded(&root).filter_map(empty_range));
            facts.defects.extend(root.list_at("mirror.platform.channels").iter().filter_map(beyond_channel));
            facts.release_hints.extend(release_hint(&set));
            facts.image_sets.push(set);
        }
    }
    document
}

fn image_set(root: &Node) -> ImageSet {
    let platform = root.get("mirror").and_then(|mirror| mirror.entry("platform"));
    let image = root.at("mirror.platform.release");
    let releases = match image {
        Some(image) => {
            let release = image.text().value.and_then(|name| name.rsplit_once(':')?.1.parse().ok());
            vec![MirroredReleases { span: image.span, first: release, last: release }]
        }
        None => root.list_at("mirror.platform.channels").iter().map(channel).collect(),
    };
    let architectures = match root.at("mirror.platform.architectures") {
        _ if image.is_some() || root.at("mirror.platform.platforms").is_some() => None,
        Some(list) => {
            let names =
                list.items().iter().map(|name| name.text().value.map(str::to_owned)).collect::<Option<Vec<_>>>();
            names.filter(|names| !names.is_empty()).map(|names| list.span.holding(names))
        }
        None => platform.map(|platform| platform.key.span.holding(vec!["amd64".to_owned()])),
    };
    let catalogs = root.list_at("mirror.operators").iter().filter_map(catalog).collect();
    // v2 does not look at the apiVersion, so only this key shows which one is run.
    ImageSet { legacy: root.entry("storageConfig").map(|entry| entry.key.span), releases, architectures, catalogs }
}

fn catalog(operator: &Node) -> Option<Catalog> {
    let image = operator.text_at("catalog")?;
    let (repository, tag) = image.value.rsplit_once(":v")?;
    let release =
        tag.parse::<Release>().ok().filter(|release| release.version.major >= 4 && release.patch.is_none())?;
    Some(Catalog { repository: repository.to_owned(), release: image.span.holding(release.version) })
}

/// The release that a channel such as `stable-4.18` is named after.
fn head_of(channel: &Node) -> Option<Release> {
    channel.text_at("name")?.value.rsplit('-').next()?.parse().ok()
}

fn beyond_channel(channel: &Node) -> Option<Defect> {
    let (name, head) = (channel.text_at("name")?, head_of(channel)?);
    let bounds =
        ["minVersion", "maxVersion"].into_iter().filter_map(|key| channel.get(key)?.parsed::<Release>().into_known());
    let bound =
        bounds.into_iter().find(|bound| bound.value.version > head.version && empty_range(channel).is_none())?;
    let message = format!("the channel {} holds no release {}", name.value, bound.value);
    let help = format!(
        "oc-mirror would not find that version. Use the channel for {}, or correct the version.",
        bound.value.version
    );
    let defect =
        Defect::of("oc-mirror/version-beyond-channel", message, name.span, format!("this ends with {}", head.version));
    Some(defect.label(bound.span, "this is later").help(help))
}

/// A channel also lists earlier releases than the one that it is named after, so bounds outrank its name.
fn channel(channel: &Node) -> MirroredReleases {
    let name = channel.text_at("name");
    let is_okd = channel.text_at("type").is_some_and(|kind| kind.value == "okd");
    let distributed =
        |release: Release| if is_okd { Release { distribution: Distribution::Okd, ..release } } else { release };
    let head = head_of(channel);
    let is_sound = empty_range(channel).is_none();
    let bound = |key: &str| channel.get(key).map(|version| version.parsed::<Release>().value.filter(|_| is_sound));
    let (least, most) = (bound("minVersion"), bound("maxVersion"));
    let is_full = channel.get("full").and_then(|full| full.scalar()?.as_bool()) == Some(true);
    MirroredReleases {
        span: name.map_or(channel.span, |name| name.span),
        first: least.unwrap_or(head.filter(|_| most.is_none() && !is_full)).map(distributed),
        last: most.unwrap_or(head).map(distributed),
    }
}

/// Every block that may have a `minVersion` and a `maxVersion`.
fn bounded(root: &Node) -> impl Iterator<Item = &Node> {
    let packages = root.list_at("mirror.operators").iter().flat_map(|operator| operator.list_at("packages"));
    let of_operators = packages.flat_map(|package| std::iter::once(package).chain(package.list_at("channels")));
    root.list_at("mirror.platform.channels").iter().chain(of_operators)
}

fn empty_range(block: &Node) -> Option<Defect> {
    let numbers = |version: &str| -> Option<Vec<u64>> {
        let plain = version.trim_start_matches('v').split(['-', '+']).next()?;
        plain.split('.').map(|number| number.parse().ok()).collect()
    };
    let (least, most) = (block.text_at("minVersion")?, block.text_at("maxVersion")?);
    let (low, high) = numbers(least.value)?.into_iter().zip(numbers(most.value)?).find(|(low, high)| low != high)?;
    (low > high).then(|| {
        let message = format!("`minVersion` {} is above `maxVersion` {}", least.value, most.value);
        Defect::of("oc-mirror/empty-version-range", message, least.span, "the range begins here")
            .label(most.span, "and ends before that")
            .help("No version lies between them, so oc-mirror has nothing to copy. Swap the two, or correct one.")
    })
}

fn release_hint(set: &ImageSet) -> Option<ReleaseHint> {
    let ends: Vec<_> = set.releases.iter().map(|releases| releases.first.zip(releases.last)).collect::<Option<_>>()?;
    let first = ends.iter().map(|&(first, _)| first).min_by_key(|first| first.version)?;
    let last = ends.iter().map(|&(_, last)| last).max_by_key(|last| last.version)?;
    let is_one = ends.iter().all(|&ends| ends == (first, first)) && first.patch.is_some();
    (first.version <= last.version).then(|| ReleaseHint {
        span: set.releases[0].span,
        range: ReleaseRange { first: first.version, last: last.version, distribution: Some(first.distribution) },
        named: is_one.then_some(first),
        evidence: "what the ImageSetConfiguration mirrors".to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    const SET: &str = "mirror/imageset-config.yaml";

    #[test]
    fn a_channel_holds_earlier_releases_and_no_later_ones() {
        let with = |name| {
            crate::testing::Lab::example("disconnected").replace("mirror/imageset-config.yaml", "stable-4.18", name)
        };
        with("stable-4.17").warns("oc-mirror/version-beyond-channel", &["stable-4.17", "4.18.9"]);
        with("stable-4.19").is_clean();
    }

    #[test]
    fn what_is_mirrored_tells_the_release() {
        let releases = |lab: Lab| lab.install(|install| install.releases.to_string());
        assert_eq!(releases(Lab::example("disconnected")), "4.18.9");
        assert_eq!(releases(Lab::example("disconnected").replace(SET, "4.18.9", "4.17.2")), "4.17 to 4.18");
        assert_eq!(releases(Lab::example("disconnected").drop_lines(SET, "kind:")), "4.18.9");
    }

    #[test]
    fn a_range_must_not_end_before_it_begins() {
        let from = |least: &str| {
            Lab::example("disconnected").release("4.18").replace(
                SET,
                "minVersion: 4.18.9",
                &format!("minVersion: {least}"),
            )
        };
        from("4.18.10").warns("syntax/suspect", &["4.18.10 is above `maxVersion` 4.18.9"]);
        from("4.19.1").finds_only(&["syntax/suspect"]);
        from("4.9.30").is_clean();
        let operator =
            "mirror:\n  operators: [{catalog: a, packages: [{name: b, minVersion: 2.10.0, maxVersion: 2.9.1}]}]";
        from("4.18.9").replace(SET, "mirror:", operator).warns("syntax/suspect", &["2.10.0 is above"]);
    }
}
