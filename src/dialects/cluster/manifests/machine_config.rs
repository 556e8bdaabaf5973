//! A MachineConfig, and what it shares with a Butane config.

use super::chrony;
use crate::dialects::Inputs;
use crate::dialects::cluster::ignition_config::{self, Decoder};
use crate::dialects::cluster::kubernetes;
use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::site::manifest::{EmbeddedFile, Form, MachineConfig, TimeSettings};
use crate::source::{File, Maybe, Span, Spanned, placeholder};

pub(super) const ROLE_LABEL: &str = "machineconfiguration.openshift.io/role";
const NODE_IP_PATH: &str = "/etc/default/nodeip-configuration";

pub(super) fn read<'a>(
    file: &'a File,
    resource: &Node,
    inputs: &Inputs<'a>,
    decoder: &mut Decoder,
    defects: &mut Vec<Defect>,
) -> MachineConfig {
    let version = resource.text_at("spec.config.ignition.version");
    let spec = version.and_then(ignition_config::spec);
    if let Some(version) = version.filter(|version| spec.is_none() && !placeholder::is_unknown(version.value)) {
        let message = format!("`{}` is not a version of the Ignition spec", version.value);
        let defect =
            Defect::of("ignition/invalid-version", message, version.span, "the machine config operator refuses this");
        defects.push(defect.help("Write all three numbers, as in `3.2.0`."));
    }
    let mut config = common(
        file,
        resource,
        Form::Manifest { spec },
        resource.list_at("spec.config.storage.files"),
        decoder,
        defects,
    );
    // Kustomize may add the label, or this may be a patch for a MachineConfig that has it.
    let may_label =
        |kustomization: &File| kustomization.text.contains(ROLE_LABEL) || kustomization.text.contains("patch");
    if config.role.is_none() && inputs.find("kustomization.yaml", file).is_some_and(may_label) {
        config.role = Some(config.span.holding(None));
    }
    config
}

pub(super) fn common(
    file: &File,
    root: &Node,
    form: Form,
    files: &[Node],
    decoder: &mut Decoder,
    defects: &mut Vec<Defect>,
) -> MachineConfig {
    let name = root.at("metadata.name");
    let span = name.map_or_else(|| root.entries().first().map_or(root.span, |entry| entry.key.span), |name| name.span);
    let role = root.at("metadata.labels").and_then(|labels| labels.get(ROLE_LABEL)).map(|role| role.text());
    let role = role.map(|role| role.map(|role| role.filter(|role| !placeholder::is_unknown(role)).map(str::to_owned)));
    let mut config = MachineConfig {
        span,
        name: name.and_then(|name| name.text().value).map(str::to_owned),
        form,
        role: role.or_else(|| kubernetes::is_template(file).then_some(span.holding(None))),
        has_own_pool: false,
        is_day_one: matches!(file.folder().rsplit('/').next(), Some("openshift" | "manifests")),
        files: Vec::new(),
        time: None,
        node_ip_hint: None,
    };
    for embedded in files {
        let Some(path) = embedded.text_at("path") else { continue };
        let source = embedded.at("contents.source");
        let inline = embedded.at("contents.inline");
        let contents = match inline {
            Some(inline) => inline.raw().map(|text| text.as_bytes().to_vec()),
            None => embedded.get("contents").and_then(|contents| decoder.resource(contents, path.value)),
        };
        let text = contents.as_deref().and_then(|bytes| str::from_utf8(bytes).ok());
        // Encoded text has no place of its own to point at.
        let locate = |part: &str| inline.map_or(path.span, |inline| inline.span_within(&file.text, part));
        let is_public = read_settings(&mut config, path, text, locate, defects);
        source.into_iter().chain(inline.filter(|_| !is_public)).for_each(|blob| file.mark_secret(blob.span));
        config.files.push(EmbeddedFile { path: path.map(str::to_owned), contents });
    }
    defects.append(&mut decoder.defects);
    config
}

/// Reads the few embedded files that matter to us; false for any other.
fn read_settings(
    config: &mut MachineConfig,
    path: Spanned<&str>,
    text: Option<&str>,
    locate: impl Fn(&str) -> Span,
    defects: &mut Vec<Defect>,
) -> bool {
    if path.value == NODE_IP_PATH {
        config.node_ip_hint = Some(text.and_then(|text| node_ip_hint(text, locate)).unwrap_or(path.span.holding(None)));
    } else if chrony::is_its_path(path.value) {
        let sources = text.map_or_else(|| vec![path.span.holding(None)], |text| chrony::sources(text, locate, defects));
        config.time.get_or_insert(TimeSettings { span: path.span, sources: Vec::new() }).sources.extend(sources);
    } else {
        return false;
    }
    true
}

fn node_ip_hint(text: &str, locate: impl Fn(&str) -> Span) -> Option<Maybe<std::net::IpAddr>> {
    let value =
        text.lines().rev().find_map(|line| line.trim().trim_start_matches("KUBELET_").strip_prefix("NODEIP_HINT="))?;
    Some(locate(value).holding(value.trim_matches(['"', '\'']).parse().ok()))
}
