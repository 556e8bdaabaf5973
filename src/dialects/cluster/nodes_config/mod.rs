//! nodes-config.yaml, from which `oc adm node-image create` builds an image for further workers.

#[cfg(test)]
mod tests;

use super::{agent_config, installer};
use crate::dialects::{Dialect, Document};
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::yaml;
use crate::site::cluster::Role;
use crate::site::install_config::{Meant, Remark, Violation};
use crate::source::{File, placeholder};

const KIND: &str = "nodes-config";
/// Its keys that agent-config does not have.
const OWN_KEYS: [&str; 2] = ["cpuArchitecture", "sshKey"];

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    recognise,
    load: |files, _| Document::of_each(files, |file| Some(load(file))),
    template_signs: &["nodes-config"],
    name_words: &["nodes"],
    ..Dialect::DEFAULT
}];

/// Only the name tells it from variables that list the same hosts.
fn recognise(head: &FileHead<'_>) -> Recognition {
    let is_named = ["nodes-config", "node-config", "nodes_config"].iter().any(|name| head.name.contains(name))
        && [".yaml", ".yml"].iter().any(|ending| head.name.ends_with(ending));
    let has = |key| yaml::outline(head.file).iter().any(|root| root.entry(key).is_some());
    let is_ours = is_named && (head.contains("macAddress") || head.contains("networkConfig")) && has("hosts");
    if is_ours && !has("rendezvousIP") { Recognition::Certain } else { Recognition::No }
}

fn load(file: &File) -> Document {
    let mut document = Document::new(file, KIND);
    let facts = &mut document.facts;
    let root = match installer::first_document(file, KIND, "List at least one host under `hosts`.") {
        Ok(root) => root,
        Err(defect) => {
            let is_template =
                placeholder::is_unrendered(&file.text) || installer::stand_in_line(file, &defect).is_some();
            facts.defects.extend((!is_template).then_some(defect));
            return document;
        }
    };
    let mut config = agent_config::convert(file, root, facts);
    config.adds_nodes = true;
    // The cluster may have been updated since the release that its other files name.
    config.decoded.dated.clear();
    for remark in &mut config.decoded.remarks {
        facts.defects.extend(ignored(remark));
        if let Violation::Missing { misspelt, .. } = &mut remark.fault {
            *misspelt = None;
        }
    }
    for machine in &mut facts.machines {
        machine.joins_later = true;
        if machine.roles.is_empty() {
            machine.roles.push(machine.span.holding(Role::Worker));
        }
    }
    facts.nodes_configs.push(config);
    document
}

/// Unlike agent-config, it is not read strictly.
fn ignored(remark: &Remark) -> Option<Defect> {
    let Violation::UnknownKey { key, meant } = &remark.fault else { return None };
    let label = match meant {
        _ if remark.path.is_empty() && OWN_KEYS.iter().any(|own| own.eq_ignore_ascii_case(key)) => return None,
        Some(Meant::Key(meant)) => format!("did you mean `{meant}`?"),
        _ => "unknown field".to_owned(),
    };
    let message = format!("nodes-config has no key `{key}` at this place");
    let help = "`oc adm node-image create` goes on without it. Correct the key, or remove it.";
    Some(Defect::of("nodes-config/unknown-key", message, remark.span, label).help(help))
}
