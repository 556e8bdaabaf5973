//! install-config.yaml.

mod cluster;
mod connections;
mod hive;
mod hosts;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

pub(super) use cluster::read as cluster_of;

use super::installer::{self, Keywords};
use crate::dialects::{Dialect, Document, Stage};
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::schema::Schema;
use crate::formats::yaml::{self, Node};
use crate::site::cluster::Cluster;
use crate::site::install_config::{Decoded, InstallConfig};
use crate::site::{Facts, Name};
use crate::source::{File, Spanned, embedded, placeholder, spelling, words};

const KIND: &str = "install-config";

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    stage: Stage::Clusters,
    recognise,
    load: |files, inputs| {
        let mut documents = Document::of_each(files, |file| Some(load(file)));
        hive::join(&mut documents, inputs);
        documents
    },
    template_signs: &["baseDomain"],
    name_words: &["install"],
    ..Dialect::DEFAULT
}];

static SCHEMA: LazyLock<Schema<Keywords>> =
    LazyLock::new(|| Schema::built_in(embedded!("schemas/install-config.schema.json")));

/// Top-level keys, of which no other file has several.
const TELLING_KEYS: [&str; 8] =
    ["baseDomain", "metadata", "controlPlane", "compute", "networking", "platform", "pullSecret", "sshKey"];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let name = &head.name;
    let is_named = matches!(name.as_str(), "install-config.yaml" | "install-config.yml");
    // The usual file needs no outline.
    let top_keys = words::lines(head.file.opening()).filter_map(|line| Some(words::cut(line, b':')?.0));
    if is_named && TELLING_KEYS.iter().filter(|key| top_keys.clone().any(|top| top == **key)).nth(2).is_some() {
        return Recognition::Certain;
    }
    let first = head
        .lines
        .iter()
        .find(|line| {
            (!line.starts_with(['-', '%']) || line.starts_with("--- {")) && !placeholder::opens_with_hole(line)
        })
        .copied()
        .unwrap_or_default();
    let opens_as_map = first.trim_start_matches("--- ").starts_with('{') || key_of(first).is_some();
    let is_telling = || ["aseDomain", "asedomain", "pullSecret", "controlPlane"].iter().any(|word| head.contains(word));
    if !is_named && (!opens_as_map || name.ends_with(".md") || !is_telling()) {
        return Recognition::No;
    }
    let documents = yaml::outline(head.file);
    let top = || documents.iter().flat_map(Node::entries);
    let has = |wanted: &str| top().any(|entry| entry.key.value.eq_ignore_ascii_case(wanted));
    // Ansible variables and Helm values borrow these keys, and have no apiVersion.
    let is_whole = has("apiVersion") || (has("metadata") && has("baseDomain") && has("platform"));
    let is_other_resource = has("spec") || has("data") || has("stringData") || has("tasks") || has("hosts");
    let is_list = head.lines.iter().find(|line| !line.starts_with("---")).is_some_and(|line| line.starts_with("- "));
    let is_other_kind = top().any(|entry| {
        let is_own = |kind: &str| spelling::nearest(kind, ["InstallConfig", "InstallationConfig"]).is_some();
        entry.key.value == "kind" && !entry.value.raw().is_some_and(is_own)
    });
    let is_grouped = documents.iter().any(|root| root.text_at("apiVersion").is_some_and(|it| it.value.contains('/')));
    match TELLING_KEYS.iter().filter(|key| has(key)).count() {
        _ if is_other_kind && !is_named && (is_grouped || !has("baseDomain")) => Recognition::No,
        ..3 if is_other_resource || is_list => Recognition::No,
        3.. if is_whole || is_named => Recognition::Certain,
        2 if has("apiVersion") && has("baseDomain") => Recognition::Likely,
        _ if is_named => Recognition::ByName,
        _ => Recognition::No,
    }
}

fn key_of(line: &str) -> Option<&str> {
    let key = line.split_once(':')?.0.trim_end().trim_matches(['"', '\'']);
    (!key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')).then_some(key)
}

fn load(file: &File) -> Document {
    let mut document = Document::new(file, KIND);
    let help = "openshift-install reads only the first YAML document, and stops at its missing `apiVersion`.";
    match installer::first_document(file, KIND, help) {
        Ok(root) => convert(file, root, &mut document.facts),
        Err(defect) => salvage(file, defect, &mut document.facts),
    }
    document
}

fn convert(file: &File, root: Node, facts: &mut Facts) {
    let Spanned { span, value: decoded } = installer::decode(file, root, &SCHEMA);
    let config = InstallConfig { span, decoded };
    let mut cluster = cluster::read(&config);
    facts.release_hints = config.decoded.release_hints();
    connections::read(file, &config, &mut cluster, facts);
    hosts::read(file, &config, facts);
    facts.clusters.push(cluster);
    facts.install_configs.push(config);
}

/// Some keys that are laid over an install-config, so that none is provably absent.
pub(super) fn decode_part(file: &File, root: Node) -> InstallConfig {
    let Spanned { span, value: decoded } = installer::decode_as(file, root, &SCHEMA, true);
    InstallConfig { span, decoded: Decoded { placeholders: Vec::new(), ..decoded } }
}

/// A file that does not parse still says which cluster the files around it belong to.
fn salvage(file: &File, defect: Defect, facts: &mut Facts) {
    let mut cluster = Cluster::at(file.first_line());
    let lines = || file.text.lines();
    cluster.base_domain = lines().find_map(|line| value_of(file, line, "baseDomain")).map(|base| base.map(Name::new));
    let mut metadata = lines().skip_while(|line| !line.starts_with("metadata")).take(5);
    cluster.name = metadata.find_map(|line| value_of(file, line, "name")).map(|name| name.map(str::to_owned));
    cluster.span = cluster.name.as_ref().map_or(cluster.span, |name| name.span);
    // The platform and its VIPs decide which names are needed.
    let mut platform = lines().skip_while(|line| !line.starts_with("platform")).skip(1);
    cluster.platform = platform
        .find_map(|line| key_of(line.trim_start()))
        .map(|name| file.span_of(name).holding(name.to_ascii_lowercase()));
    let vips = lines().find(|line| line.trim_start().starts_with("apiVIP"));
    cluster.api_vips.extend(vips.map(|line| file.span_of(line).holding(None)));
    facts.clusters.push(cluster);

    match installer::stand_in_line(file, &defect) {
        _ if placeholder::is_unrendered(&file.text) => {}
        Some(span) => facts.install_configs.push(InstallConfig { span, decoded: installer::unread(span, Some(span)) }),
        None => facts.defects.push(defect),
    }
}

fn value_of<'a>(file: &File, line: &'a str, key: &str) -> Option<Spanned<&'a str>> {
    let (_, rest) = line.split_once(':').filter(|(written, _)| written.trim().eq_ignore_ascii_case(key))?;
    let value = rest.split_whitespace().next()?.trim_matches(['"', '\'']);
    let is_name = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte));
    (is_name && !value.is_empty() && !placeholder::is_unknown(value)).then(|| file.span_of(value).holding(value))
}
