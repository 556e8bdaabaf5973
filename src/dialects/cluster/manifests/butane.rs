//! A Butane config of the `openshift` variant, which allows only what a MachineConfig can do.

use super::machine_config::{self, ROLE_LABEL};
use crate::dialects::Document;
use crate::dialects::cluster::ignition_config::{self, Decoder};
use crate::dialects::cluster::kubernetes;
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::yaml::Node;
use crate::site::manifest::{Form, MachineConfig};
use crate::source::{File, Span};

pub(super) const KIND: &str = "butane";

pub(super) fn recognise(head: &FileHead<'_>) -> Recognition {
    let is_butane = kubernetes::may_hold(head, ["variant"])
        && head.contains("openshift")
        && kubernetes::outlines(head.file)
            .iter()
            .any(|root| root.text_at("variant").is_some_and(|it| it.value == "openshift"));
    if is_butane { Recognition::Certain } else { Recognition::No }
}

pub(super) fn read(file: &File) -> Document {
    let mut document = Document::new(file, KIND);
    let facts = &mut document.facts;
    let documents = kubernetes::parse(file, &[], &mut facts.defects);
    if let Some(root) = documents.iter().find(|root| root.get("variant").is_some()) {
        let version =
            root.text_at("version").filter(|version| version.value.ends_with(".0")).and_then(ignition_config::spec);
        let form = Form::Butane { version };
        let config = machine_config::common(
            file,
            root,
            form,
            root.list_at("storage.files"),
            &mut Decoder::new(),
            &mut facts.defects,
        );
        facts.defects.extend(refusals(file, root, &config));
        facts.machine_configs.push(config);
    }
    document
}

fn refusals(file: &File, root: &Node, config: &MachineConfig) -> Vec<Defect> {
    let mut defects = Vec::new();
    let mut refuse = |code, span: Span, what: &str, help: &str| {
        defects
            .push(Defect::of(code, format!("Butane refuses {what}"), span, "no MachineConfig is written").help(help));
    };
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
    for key in ["directories", "links"] {
        let entry = root.get("storage").and_then(|storage| storage.entry(key));
        if let Some(entry) = entry.filter(|entry| !entry.value.items().is_empty()) {
            let what = format!("`{key}` in the openshift variant");
            refuse("butane/unsupported-field", entry.key.span, &what, "Make them from a systemd unit instead.");
        }
    }
    for embedded in root.list_at("storage.files") {
        if let Some(append) = embedded.entry("append") {
            let help = "Give the whole file under `contents`.";
            refuse("butane/unsupported-field", append.key.span, "`append` in the openshift variant", help);
        }
        let Some(contents) = embedded.get("contents") else { continue };
        let mut given = ["inline", "local", "source"].into_iter().filter(|key| contents.get(key).is_some());
        let is_remote = contents.text_at("source").is_some_and(|url| !url.value.starts_with("data:"));
        if let Some(second) = given.nth(1).and_then(|key| contents.entry(key)) {
            let help = "Keep one of `inline`, `local` and `source`.";
            refuse("butane/contents-given-twice", second.key.span, "contents that are given twice", help);
        } else if let Some(source) = contents.entry("source").filter(|_| is_remote) {
            let help = "Embed the file with `inline` or `local`.";
            refuse("butane/remote-source", source.key.span, "a file source other than a `data:` URL", help);
        }
    }
    let users = root.list_at("passwd.users").iter().filter_map(|user| user.text_at("name"));
    for name in users.filter(|name| name.value != "core") {
        let help = "A MachineConfig can set up only the user `core`.";
        refuse("butane/unsupported-user", name.span, &format!("the user `{}`", name.value), help);
    }
    defects
}
