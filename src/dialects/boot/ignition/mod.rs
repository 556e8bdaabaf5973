//! The install folder: Ignition files, `metadata.json` and the installer's hidden state.

mod json;
#[cfg(test)]
mod tests;

use super::entries;
use crate::dialects::cluster::certificates;
use crate::dialects::cluster::ignition_config::{Decoder, spec};
use crate::dialects::{Dialect, Document};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::url::Url;
use crate::formats::yaml::Node;
use crate::site::boot::Download;
use crate::site::certificate::Certificate;
use crate::site::ignition::{CONFIG_PORT, IgnitionConfig, InstallerState, Pointer};
use crate::site::release::Version;
use crate::source::{File, Span, Spanned};

const STATE_NAME: &str = ".openshift_install_state.json";
/// Where bootstrap keeps the certificates that the installer made.
const TLS_FOLDER: &str = "/opt/openshift/tls/";

pub const DIALECTS: &[Dialect] = &[
    Dialect {
        kind: "ignition",
        recognise: recognise_config,
        load: |files, _| Document::of_each(files, |file| Some(config(file))),
        template_signs: &["ignition"],
        ..Dialect::DEFAULT
    },
    Dialect {
        kind: "installer-state",
        recognise: recognise_state,
        load: |files, _| Document::of_each(files, |file| Some(state(file))),
        ..Dialect::DEFAULT
    },
];

fn recognise_config(head: &FileHead<'_>) -> Recognition {
    let first_key = head.file.text.trim_start().strip_prefix('{').map(str::trim_start);
    match (first_key.is_some_and(|rest| rest.starts_with("\"ignition\"")), head.name.ends_with(".ign")) {
        (true, _) => Recognition::Certain,
        (false, true) if first_key.is_some() => Recognition::Likely,
        (false, true) => Recognition::ByName,
        (false, false) => Recognition::No,
    }
}

fn recognise_state(head: &FileHead<'_>) -> Recognition {
    let is_state = head.name == STATE_NAME || (head.name == "metadata.json" && head.contains("\"infraID\""));
    if is_state { Recognition::Certain } else { Recognition::No }
}

fn config(file: &File) -> Document {
    let mut document = Document::new(file, "ignition");
    let Some(root) = json::parse(file, "Ignition", &mut document.facts.defects) else { return document };
    let spec = root.text_at("ignition.version").and_then(spec);
    let mut config = IgnitionConfig {
        spec,
        pointer: None,
        foreign_key: spec.and_then(|spec| foreign_key(&root, spec.value)),
        downloads: Vec::new(),
        root_cas: Vec::new(),
        first_to_expire: None,
    };
    let merged = root.list_at("ignition.config.merge").iter().chain(root.list_at("ignition.config.append"));
    for url in merged.chain(root.at("ignition.config.replace")).filter_map(|other| other.text_at("source")) {
        let Some(download) = entries::download(url.span, url.value) else { continue };
        match pointer(url.value, &download) {
            Some(pointer) => config.pointer = Some(pointer),
            None => config.downloads.push(download),
        }
    }

    let mut decoder = Decoder::new();
    for authority in root.list_at("ignition.security.tls.certificateAuthorities") {
        let pem = decoder.resource(authority, "a certificate authority").filter(|_| config.pointer.is_some());
        let span = authority.entry("source").map_or(authority.span, |entry| entry.key.span);
        config.root_cas.extend(certificates_in(file, span, pem));
    }
    let mut own = Vec::new();
    for embedded in root.list_at("storage.files") {
        let (Some(path), Some(contents)) = (embedded.text_at("path"), embedded.get("contents")) else { continue };
        let bytes = decoder.resource(contents, path.value);
        if let Some(name) = path.value.strip_prefix(TLS_FOLDER).filter(|name| name.ends_with(".crt")) {
            let found = certificates_in(file, path.span, bytes);
            if name == "root-ca.crt" {
                config.root_cas.clone_from(&found);
            }
            own.extend(found);
        }
    }
    config.first_to_expire = first_to_expire(own);
    document.facts.defects.extend(decoder.defects);
    document.facts.ignition_configs.push(config);
    document
}

fn pointer(url: &str, download: &Download) -> Option<Pointer> {
    let Download { span, host, port, file } = download.clone();
    let url = Url::standard(url);
    // The load balancer's machine often serves files too, under any of its names.
    let is_to_a_pool = host.name().is_some_and(|name| name.first_label() == "api-int")
        && matches!(url.path, "/config/master" | "/config/worker" | "/config/arbiter");
    let port = port.filter(|&port| is_to_a_pool || (port == CONFIG_PORT && url.path.contains("/config/")))?;
    Some(Pointer { span, host, port, tls: url.scheme_is("https"), pool: file })
}

fn foreign_key(root: &Node, spec: Version) -> Option<Span> {
    let (own, foreign) = if spec.major < 3 { ("append", "merge") } else { ("merge", "append") };
    let lists = root.at("ignition.config")?;
    let entry = lists.entry(foreign).filter(|entry| !entry.value.items().is_empty())?;
    (lists.list_at(own).is_empty() && lists.text_at("replace.source").is_none()).then_some(entry.key.span)
}

fn state(file: &File) -> Document {
    let mut document = Document::new(file, "installer-state");
    let Some(root) = json::parse(file, "openshift-install", &mut document.facts.defects) else { return document };
    let mut decoder = Decoder::new();
    let (mut root_ca, mut own) = (None, Vec::new());
    for asset in root.entries().iter().filter(|asset| asset.key.value.starts_with("*tls.")) {
        let Some(raw) = asset.value.get("CertRaw") else { continue };
        let pem = raw.raw().and_then(|text| decoder.base64(text, raw.span, &asset.key.value));
        let found = certificates_in(file, asset.key.span, pem);
        if asset.key.value == "*tls.RootCA" {
            root_ca = found.first().cloned();
        }
        own.extend(found);
    }
    let text = |node: Option<&Node>, path: &str| Some(node?.text_at(path)?.map(str::to_owned));
    document.facts.installer_states.push(InstallerState {
        span: root.entries().first().map_or(file.first_line(), |entry| entry.key.span),
        is_reused: file.name() == STATE_NAME,
        cluster_name: text(Some(&root), "clusterName")
            .or_else(|| text(root.get("*installconfig.InstallConfig"), "config.metadata.name")),
        infra_id: text(Some(&root), "infraID").or_else(|| text(root.get("*installconfig.ClusterID"), "InfraID")),
        release_image: text(root.get("*releaseimage.Image"), "Repository"),
        root_ca,
        first_to_expire: first_to_expire(own),
    });
    document.facts.defects.extend(decoder.defects);
    document
}

fn certificates_in(file: &File, span: Span, pem: Option<Vec<u8>>) -> Vec<Spanned<Certificate>> {
    let Some(pem) = pem else { return Vec::new() };
    let bundle = certificates::embedded(file, span, &String::from_utf8_lossy(&pem));
    bundle.certificates.into_iter().map(|certificate| span.holding(certificate)).collect()
}

fn first_to_expire(certificates: Vec<Spanned<Certificate>>) -> Option<Spanned<Certificate>> {
    certificates.into_iter().min_by_key(|certificate| certificate.value.not_after)
}
