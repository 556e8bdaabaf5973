//! A Butane config. The `openshift` variant allows only what a MachineConfig can do; of the `fcos` variant only
//! the faults are of interest.

use std::sync::LazyLock;

use super::machine_config::{self, ROLE_LABEL};
use crate::dialects::Document;
use crate::dialects::cluster::strict::{self, Keywords};
use crate::dialects::cluster::{ignition_config, kubernetes};
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::schema::{Schema, Violation};
use crate::formats::yaml::Node;
use crate::site::manifest::{Form, MachineConfig};
use crate::site::release::Version;
use crate::source::{File, Span, embedded};

pub(super) const KIND: &str = "butane";

static SCHEMA: LazyLock<Schema<Keywords>> = LazyLock::new(|| Schema::built_in(embedded!("schemas/butane.schema.json")));

const BUTANE: strict::Decoder = strict::Decoder {
    program: "Butane",
    unknown_key: "butane/unknown-key",
    missing_key: "butane/missing-key",
    invalid_value: "butane/invalid-value",
    duplicate: "butane/duplicate-entry",
};

/// The first version of the openshift variant that refuses the setuid, setgid and sticky bits.
const PLAIN_MODES: Version = Version { major: 4, minor: 10 };

fn variant(root: &Node) -> Option<&str> {
    Some(root.text_at("variant")?.value).filter(|variant| matches!(*variant, "openshift" | "fcos"))
}

pub(super) fn recognise(head: &FileHead<'_>) -> Recognition {
    if !kubernetes::may_hold(head, ["variant"]) || !(head.contains("openshift") || head.contains("fcos")) {
        return Recognition::No;
    }
    match kubernetes::outlines(head.file).iter().find_map(variant) {
        Some("openshift") => Recognition::Certain,
        Some(_) => Recognition::InPart,
        None => Recognition::No,
    }
}

pub(super) fn read(file: &File) -> Option<Document> {
    let mut document = Document::new(file, KIND);
    let facts = &mut document.facts;
    let documents = kubernetes::parse(file, &[], &mut facts.defects);
    let Some(root) = documents.iter().find(|root| root.get("variant").is_some()) else {
        return kubernetes::outlines(file).iter().any(|root| variant(root) == Some("openshift")).then_some(document);
    };
    if variant(root) == Some("fcos") {
        let files = root.list_at("storage.files").iter();
        files.filter_map(|embedded| embedded.get("contents")).for_each(|contents| file.mark_secret(contents.span));
        facts.defects.extend(faults(file, root, None));
        return (!facts.defects.is_empty()).then_some(document);
    }
    let version =
        root.text_at("version").filter(|version| version.value.ends_with(".0")).and_then(ignition_config::spec);
    let (form, files) = (Form::Butane { version }, root.list_at("storage.files"));
    let config =
        machine_config::common(file, root, form, files, &mut ignition_config::Decoder::new(), &mut facts.defects);
    // Without a version, only what the newest refuses is known.
    let version = version.map_or(Version::LATEST, |version| version.value);
    facts.defects.extend(faults(file, root, Some(version)));
    facts.defects.extend(beyond_a_machine_config(file, root, &config));
    facts.machine_configs.push(config);
    Some(document)
}

/// What every variant checks. `openshift` is the version of that variant.
fn faults(file: &File, root: &Node, openshift: Option<Version>) -> Vec<Defect> {
    let walk = SCHEMA.check_strictly(None, file, root.head().holding("the config"), root);
    let (mut defects, mut unread) = (Vec::new(), Vec::<Span>::new());
    for (limited, version) in walk.notes.iter().filter_map(|limited| Some((limited, openshift?))) {
        let key = limited.key;
        if unread.last().is_some_and(|extent| extent.overlaps(key.span)) {
            continue;
        }
        if let Some(known) = limited.releases.filter(|known| !known.contains(version)) {
            let message = format!("Butane knows `{}` only in versions {known}", key.value);
            let help = limited.advice.unwrap_or("Raise the `version`, or remove the key.");
            defects.push(Defect::of(BUTANE.unknown_key, message, key.span, "this is passed over").help(help));
            unread.push(limited.extent);
        } else if limited.refused.is_some_and(|refused| refused.contains(version)) {
            let what = format!("`{}` in the openshift variant", key.value);
            let help = limited.advice.unwrap_or("A MachineConfig of this version cannot do that. Remove it.");
            defects.push(refusal("butane/unsupported-field", key.span, &what, help));
            unread.push(limited.extent);
        }
    }
    let is_partial = kubernetes::is_template(file);
    for mismatch in &walk.mismatches {
        let next = unread.partition_point(|extent| extent.range().end <= mismatch.span.start());
        let is_unread = unread.get(next).is_some_and(|extent| extent.overlaps(mismatch.span));
        let may_be_hidden = is_partial && matches!(mismatch.fault, Violation::Missing { .. });
        defects.extend(BUTANE.explain(mismatch).filter(|_| !is_unread && !may_be_hidden));
    }
    // A template's branches may each have the entry.
    if !is_partial {
        repeated_keys(root, &mut defects);
        for (what, list, key) in [("file", "storage.files", "path"), ("unit", "systemd.units", "name")] {
            defects.extend(BUTANE.repeats(what, root.list_at(list).iter().filter_map(|entry| entry.word_at(key))));
        }
    }
    for embedded in root.list_at("storage.files") {
        defects.extend(embedded.get("mode").and_then(|mode| odd_mode(mode, openshift)));
        let contents = embedded.get("contents");
        let mut given =
            ["inline", "local", "source"].into_iter().filter(|key| contents.is_some_and(|it| it.get(key).is_some()));
        if let Some(second) = given.nth(1).and_then(|key| contents?.entry(key)) {
            let help = "Keep one of `inline`, `local` and `source`.";
            defects.push(refusal(
                "butane/contents-given-twice",
                second.key.span,
                "contents that are given twice",
                help,
            ));
        }
        let overwrite = embedded.get("overwrite").filter(|overwrite| overwrite.flag() == Some(true));
        if let Some(overwrite) = overwrite.filter(|_| contents.is_none() && !is_partial && walk.mismatches.is_empty()) {
            let help = "Add `contents`; an empty file has `inline: \"\"`.";
            defects.push(refusal(BUTANE.missing_key, overwrite.span, "`overwrite` without `contents`", help));
        }
    }
    defects
}

fn repeated_keys(node: &Node, defects: &mut Vec<Defect>) {
    let own = node.entries().iter().filter(|entry| !entry.merged);
    defects.extend(BUTANE.repeats("key", own.clone().map(|entry| entry.key.span.holding(entry.key.value.as_str()))));
    own.map(|entry| &entry.value).chain(node.items()).for_each(|inner| repeated_keys(inner, defects));
}

/// A mode without its leading zero is decimal. That is right for 420, and wrong for 644.
fn odd_mode(node: &Node, openshift: Option<Version>) -> Option<Defect> {
    let (text, mode) = (node.raw()?, node.scalar()?.as_integer().filter(|mode| (0..=0o7777).contains(mode))?);
    let digits = text.as_bytes();
    let looks_octal = digits.len() == 3
        && digits[0] != b'0'
        && digits.iter().all(|digit| b"04567".contains(digit))
        && digits.is_sorted_by(|owner, other| owner >= other);
    let message = format!("the mode {text} is decimal, and means 0{mode:o}");
    let help = format!("Write `0{text}`.");
    if mode > 0o777 && openshift.is_some_and(|version| version >= PLAIN_MODES) {
        let what = format!("the mode {text}, which is 0{mode:o} and so has a setuid, setgid or sticky bit");
        let help = if looks_octal { &help } else { "Give a mode of at most 0777, with its leading zero." };
        return Some(refusal(BUTANE.invalid_value, node.span, &what, help));
    }
    looks_octal.then(|| Defect::of("butane/decimal-mode", message, node.span, "this has no leading zero").help(help))
}

fn refusal(code: &'static str, span: Span, what: &str, help: &str) -> Defect {
    Defect::of(code, format!("Butane refuses {what}"), span, "Butane writes nothing because of this").help(help)
}

fn beyond_a_machine_config(file: &File, root: &Node, config: &MachineConfig) -> Vec<Defect> {
    let mut defects = Vec::new();
    let mut refuse = |code, span: Span, what: &str, help: &str| defects.push(refusal(code, span, what, help));
    let is_whole = !kubernetes::is_template(file);
    let is_version =
        |text: &str| text.trim_end_matches("-experimental").ends_with(".0") && text.split('.').count() == 3;
    match root.get("version").map(Node::text) {
        None if is_whole => refuse(
            "butane/missing-version",
            config.span,
            "a config without a `version`",
            "Give the release, as in `version: 4.18.0`.",
        ),
        Some(version) if version.value.is_some_and(|text| !is_version(text)) => {
            let help = "Every version has three numbers and ends in `.0`, whatever the release's patch.";
            refuse("butane/invalid-version", version.span, "this `version`", help);
        }
        _ => {}
    }
    if is_whole && root.at("metadata.name").is_none() {
        let help = "Name the MachineConfig, as in `99-worker-custom`.";
        refuse("butane/missing-name", config.span, "a config without `metadata.name`", help);
    }
    if config.role.is_none() {
        let help = format!("Add the label `{ROLE_LABEL}` under `metadata.labels`.");
        refuse("butane/missing-role", config.span, "a config without a role", &help);
    }
    for contents in root.list_at("storage.files").iter().filter_map(|embedded| embedded.get("contents")) {
        let is_remote = contents.text_at("source").is_some_and(|url| !url.value.starts_with("data:"));
        let is_alone = ["inline", "local"].iter().all(|key| contents.get(key).is_none());
        if let Some(source) = contents.entry("source").filter(|_| is_remote && is_alone) {
            let help = "Embed the file with `inline` or `local`.";
            refuse("butane/remote-source", source.key.span, "a file source other than a `data:` URL", help);
        }
    }
    let formats = root.list_at("storage.filesystems").iter().filter_map(|filesystem| filesystem.text_at("format"));
    for format in formats.filter(|format| matches!(format.value, "btrfs" | "none")) {
        let what = format!("the format {} in the openshift variant", format.value);
        refuse("butane/unsupported-field", format.span, &what, "Use xfs or ext4.");
    }
    let users = root.list_at("passwd.users").iter().filter_map(|user| user.text_at("name"));
    for name in users.filter(|name| name.value != "core") {
        let help = "A MachineConfig can set up only the user `core`.";
        refuse("butane/unsupported-user", name.span, &format!("the user `{}`", name.value), help);
    }
    defects
}
