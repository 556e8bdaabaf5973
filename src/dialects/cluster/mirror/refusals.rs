//! What oc-mirror refuses in an ImageSetConfiguration.
//!
//! Source: openshift/oc-mirror, `config/load.go` and `config/validate.go` of v1 and v2, from release-4.16 on.

use std::sync::LazyLock;

use crate::dialects::cluster::kubernetes;
use crate::dialects::cluster::strict::{Decoder, Keywords};
use crate::finding::{Defect, Effect};
use crate::formats::schema::{Schema, Violation};
use crate::formats::yaml::Node;
use crate::source::{File, embedded};

pub(super) const RESOURCE: &str = "ImageSetConfiguration";

static SCHEMA: LazyLock<Schema<Keywords>> =
    LazyLock::new(|| Schema::built_in(embedded!("schemas/image-set.schema.json")));

const OC_MIRROR: Decoder = Decoder {
    program: "oc-mirror",
    unknown_key: "oc-mirror/unknown-key",
    missing_key: "oc-mirror/missing-key",
    invalid_value: "oc-mirror/invalid-value",
    duplicate: "oc-mirror/duplicate-entry",
};

/// The keys that v2 took up to 4.17.
const DROPPED_KEYS: [&str; 2] = ["bundles", "minBundle"];

/// The generation of oc-mirror that alone can read the file. v2 does not look at the apiVersion, and v1 does.
fn generation(root: &Node) -> Option<&'static str> {
    match root.text_at("apiVersion")?.value.rsplit('/').next()? {
        "v2alpha1" => Some("v2"),
        "v1alpha2" => root.entry("storageConfig").map(|_| "v1"),
        _ => None,
    }
}

pub(super) fn refusals(file: &File, root: &Node) -> Vec<Defect> {
    let (generation, is_partial) = (generation(root), kubernetes::is_template(file));
    let of_v2 = |defect: Defect| match generation {
        Some("v1") => None,
        Some(_) => Some(defect),
        None => Some(defect.with_effect(Effect::VersionDependent)),
    };
    let walk = SCHEMA.decode_as_go(file, &mut root.clone(), root.head(), is_partial);
    let mut defects = Vec::new();
    for mismatch in &walk.mismatches {
        let defect = OC_MIRROR.explain(mismatch);
        let is_of_v2 = matches!(mismatch.fault, Violation::Malformed { .. });
        defects.extend(if is_of_v2 { defect.and_then(of_v2) } else { defect });
    }
    if !is_partial && !walk.has_holes && defects.is_empty() {
        defects.extend(header(root));
    }
    for limited in walk.notes {
        let key = limited.key;
        let unknown = |message| {
            Defect::of(OC_MIRROR.unknown_key, message, key.span, "unknown key")
                .help("Remove it, or write the whole file for an oc-mirror that knows it.")
        };
        if DROPPED_KEYS.contains(&key.value) && generation == Some("v2") {
            let message = format!("oc-mirror v2 no longer knows the key `{}`", key.value);
            defects.push(unknown(message).with_effect(Effect::VersionDependent));
        } else if let Some(own) = generation.filter(|&own| limited.only != Some(own)) {
            defects.push(unknown(format!("this file is for oc-mirror {own}, which knows no key `{}`", key.value)));
        }
    }
    defects.extend(storage_config(root).filter(|_| generation == Some("v2")));

    let channels = root.list_at("mirror.platform.channels");
    defects.extend(repeated_names("channel", channels));
    // One catalog may be mirrored twice under different names.
    let is_renamed = |operator: &&Node| operator.entries().iter().any(|entry| entry.key.value.starts_with("target"));
    let operators = root.list_at("mirror.operators");
    let catalogs = operators.iter().filter(|operator| !is_renamed(operator));
    defects.extend(OC_MIRROR.repeats("catalog", catalogs.filter_map(|operator| operator.text_at("catalog"))));
    defects.extend(operators.iter().flat_map(package_faults).chain(two_platform_lists(root)).filter_map(of_v2));
    defects
}

fn repeated_names(what: &str, entries: &[Node]) -> Vec<Defect> {
    OC_MIRROR.repeats(what, entries.iter().filter_map(|entry| entry.word_at("name")))
}

fn header(root: &Node) -> Option<Defect> {
    let (message, span, label) = match root.get("kind") {
        None => ("oc-mirror refuses a file without `kind`".to_owned(), root.head(), "this has no `kind`"),
        Some(kind) => {
            let written = kind.word().filter(|written| written.value != RESOURCE)?;
            (format!("oc-mirror knows no kind `{}`", written.value), kind.span, "unknown kind")
        }
    };
    Some(Defect::of(OC_MIRROR.missing_key, message, span, label).help(format!("Write `kind: {RESOURCE}`.")))
}

fn storage_config(root: &Node) -> Option<Defect> {
    let (key, version) = (root.entry("storageConfig")?.key.span, root.get("apiVersion")?.span);
    let defect = Defect::of(
        "oc-mirror/storage-config-in-v2",
        "oc-mirror v2 refuses `storageConfig`",
        key,
        "only v1 has this key",
    )
    .label(version, "and v1 refuses this apiVersion")
    .help("Remove `storageConfig`; v2 keeps its state in the folder given as `--workspace`.");
    Some(defect)
}

fn package_faults(operator: &Node) -> Vec<Defect> {
    let packages = operator.list_at("packages");
    let mut repeats = repeated_names("package", packages);
    repeats.extend(packages.iter().flat_map(|package| repeated_names("channel", package.list_at("channels"))));
    // Before 4.21 it takes them.
    let repeats = repeats.into_iter().map(|defect| defect.with_effect(Effect::VersionDependent));
    repeats.chain(packages.iter().filter_map(two_ranges)).collect()
}

fn two_ranges(package: &Node) -> Option<Defect> {
    let bound = |block: &Node| {
        let mut bounds = ["minVersion", "maxVersion"].into_iter().filter_map(|key| block.text_at(key));
        bounds.find(|bound| !bound.value.is_empty()).map(|bound| bound.span)
    };
    let (own, of_channel) = (bound(package)?, package.list_at("channels").iter().find_map(bound)?);
    let message = "oc-mirror v2 refuses `minVersion` or `maxVersion` on both a package and its channel";
    let defect = Defect::of("oc-mirror/conflicting-keys", message, own, "this bounds the package");
    Some(defect.label(of_channel, "and this its channel").help("Keep the bounds in one of the two places."))
}

fn two_platform_lists(root: &Node) -> Option<Defect> {
    let list = |key| Some(root.at("mirror.platform")?.entry(key).filter(|it| !it.value.items().is_empty())?.key.span);
    let message = "oc-mirror v2 refuses `architectures` beside `platforms`";
    let (former, present) = (list("architectures")?, list("platforms")?);
    let defect = Defect::of("oc-mirror/conflicting-keys", message, former, "the former key");
    Some(defect.label(present, "the present one").help("Keep one of the two."))
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    const V1: &str = "apiVersion: mirror.openshift.io/v1alpha2\nstorageConfig: {local: {path: state}}";
    const V2: &str = "apiVersion: mirror.openshift.io/v2alpha1";

    fn set(head: &str, mirror: &str) -> Lab {
        Lab::empty().write("set.yaml", format!("kind: ImageSetConfiguration\n{head}\nmirror: {{{mirror}}}\n"))
    }

    fn packages(list: &str) -> String {
        format!("operators: [{{catalog: a, packages: [{list}]}}]")
    }

    #[test]
    fn each_refusal_has_a_correct_neighbour() {
        let bounded = packages("{name: b, minVersion: 1.0.0, channels: [{name: c, maxVersion: 1.2.0}]}");
        for (mirror, old, new, code, words) in [
            ("platform: {channels: [{minVerison: a}]}", "Verison", "version", "unknown-key", "Write `minVersion`"),
            ("operators: [{package: []}]", "package", "packages", "unknown-key", "Write `packages`"),
            ("helm: {local: [{url: a}]}", "url", "path", "unknown-key", "`url`"),
            ("operators: [{targetName: a}]", "Name", "Tag", "unknown-key", "for oc-mirror v2"),
            ("operators: [{targetTag: 4.18}]", "4.18", "'4.18'", "invalid-value", "in quotes"),
            ("operators: [{targetCatalog: 'a/b:c'}]", ":c", "", "invalid-value", "without a tag"),
            ("additionalImages: [a]", "[a]", "[{name: a}]", "invalid-value", "a map"),
            (&packages("{name: b, minVersion: latest}"), "latest", "v1.2.0-3", "invalid-value", "semantic"),
            ("platform: {channels: [{name: a}, {name: a }]}", "a }", "b}", "duplicate-entry", "channel a twice"),
            ("operators: [{catalog: a}, {catalog: a }]", "a }", "a, targetTag: b}", "duplicate-entry", "catalog a"),
            (&bounded, "minVersion: 1.0.0,", "", "conflicting-keys", "both a package and its channel"),
            ("platform: {architectures: [a], platforms: [{os: b}]}", "[a]", "[]", "conflicting-keys", "`platforms`"),
        ] {
            let code = format!("oc-mirror/{code}");
            set(V2, mirror).errs(&code, &[words]);
            set(V2, &mirror.replace(old, new)).is_quiet(&code);
        }
    }

    #[test]
    fn each_generation_is_held_to_its_own_rules() {
        let bounded = packages("{name: b, minVersion: 1.0.0, channels: [{name: c, minVersion: 1.2.0}]}");
        let either = "apiVersion: mirror.openshift.io/v1alpha2";
        set(V1, &bounded).is_clean();
        set(either, &bounded).warns("oc-mirror/conflicting-keys", &[]);
        set(V1, "platform: {kubeVirtContainer: true}").errs("oc-mirror/unknown-key", &["for oc-mirror v1"]);
        set(either, "platform: {kubeVirtContainer: true}").is_clean();
        set(&format!("{V2}\nstorageConfig: {{}}"), "").errs("oc-mirror/storage-config-in-v2", &[]);
        set(V2, &packages("{name: b}, {name: b}")).warns("oc-mirror/duplicate-entry", &["package b"]);
        set(V2, &packages("{name: b, bundles: [{name: c}]}")).warns("oc-mirror/unknown-key", &["no longer"]);
    }

    #[test]
    fn the_kind_is_needed() {
        set(V2, "").drop_lines("set.yaml", "kind").errs("oc-mirror/missing-key", &["without `kind`"]);
        set(V2, "").replace("set.yaml", "Configuration", "Config").errs("oc-mirror/missing-key", &["ImageSetConfig`"]);
        set(V2, "").is_clean();
    }
}
