//! AS3 declarations in JSON or YAML: a whole request, a bare `ADC`, or applications alone.

mod declaration;
mod pools;
mod services;
pub mod write;

use super::device::{Device, Wording};
use super::{address, monitor};
use crate::dialects::repair::Plan;
use crate::dialects::{Dialect, Document};
use crate::finding::Repair;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::yaml::{self, Node};
use crate::site::balancer::Advice;
use crate::source::{File, placeholder};
use declaration::Declaration;
use pools::Pools;
use services::Services;

const KIND: &str = "as3";
const SECRETS: [&str; 6] = ["ciphertext", "passphrase", "pkcs12", "privateKey", "targetPassphrase", "targetTokens"];

pub(super) const DIALECT: Dialect = Dialect {
    kind: KIND,
    recognise,
    load: |files, _| Document::of_each(files, read),
    repair,
    template_signs: &["virtualAddresses"],
    name_words: &["as3"],
    ..Dialect::DEFAULT
};

static WORDING: Wording = Wording {
    advice: Advice {
        listen: "Declare an enabled `Service_TCP` with this `virtualPort`.",
        choose_pool: "Name the pool in the service's `pool`.",
        pass_through: "Make its `class` `Service_TCP`.",
        leave_tls: "Make it a `Service_TCP` without `serverTLS` and `clientTLS`",
        check_members: "Add `\"monitors\": [\"tcp\"]` to the pool.",
        check_over_tls: "The `monitorType` must be `https`.",
        check_path: "Give the pool a `Monitor` with `\"send\": \"GET {path} HTTP/1.0\\r\\n\\r\\n\"` and \
            `\"receive\": \"200 OK\"`.",
        spread_evenly: "Add `\"persistenceMethods\": []` to the service.",
        bound_twice: "The BIG-IP would refuse the second. A `Service_HTTPS` takes port 80 unless `redirect80` is false.",
        unresolved: "no address for the node",
    },
    translate_source: "Set its `snat` to `auto`.",
    translate_address: "Set its `translateServerAddress` to `true`.",
};

fn recognise(head: &FileHead<'_>) -> Recognition {
    let is_top = |line: &str| ["class:", "declaration:", "schemaVersion:"].iter().any(|key| line.starts_with(key));
    let opening = head.file.opening();
    let is_class = |(at, key): (usize, &str)| {
        let value = opening[at + key.len()..].trim_start_matches(['"', '\'', ':', ' ']);
        let name = value.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
        matches!(name, "AS3" | "ADC" | "Service_TCP" | "Service_L4" | "Service_HTTP" | "Service_HTTPS")
    };
    let is_ours = head.contains("class")
        && (head.first_line().starts_with(['{', '[']) || opening.lines().any(is_top))
        && opening.match_indices("class").any(is_class);
    if is_ours { Recognition::Certain } else { Recognition::No }
}

fn read(file: &File) -> Option<Document> {
    let parsed = yaml::parse(file);
    if let Some(defect) = parsed.defect {
        let is_template =
            placeholder::has_tags(&file.text) || file.slice(file.vicinity(defect.span().start())).contains("${");
        return (!is_template).then(|| Document::faulty(file, KIND, vec![defect]));
    }
    let mut declaration = Declaration::default();
    for node in &parsed.documents {
        declaration.add(node);
        hide_secrets(file, node);
    }
    let span = declaration.objects.first()?.1.entry.key.span;
    let defined = || declaration.objects.iter().enumerate().filter(|(_, (_, object))| object.class.value == "Pool");
    let services = Services { declaration: &declaration, pools: defined().map(|(index, _)| index).zip(0..).collect() };
    let mut pools = Pools::new(&declaration);
    let device = Device {
        wording: &WORDING,
        span,
        virtuals: declaration.objects.iter().flat_map(|(&path, object)| services.read(path, object)).collect(),
        pools: defined().map(|(_, (&path, object))| pools.read(path, object)).collect(),
        translated: Vec::new(),
    };
    let mut document = Document::new(file, KIND);
    match device.into_balancers() {
        Ok(balancers) => document.facts.balancers = balancers,
        Err(defect) => document.facts.defects.push(*defect),
    }
    Some(document)
}

/// A declaration may be all on one line.
fn hide_secrets(file: &File, node: &Node) {
    node.items().iter().for_each(|item| hide_secrets(file, item));
    for entry in node.entries() {
        match entry.key.value.as_str() {
            "send" => monitor::hide_login(file, entry.value.span),
            key if SECRETS.contains(&key) => file.mark_secret(entry.value.span),
            _ => hide_secrets(file, &entry.value),
        }
    }
}

fn repair(repair: &Repair, file: &File) -> Option<Plan> {
    let Repair::AddMember { pool, host, port, .. } = repair else { return None };
    let place = match address::network(host) {
        Some(_) => format!("\"serverAddresses\": [\"{host}\"]"),
        None => format!("\"addressDiscovery\": \"fqdn\", \"hostname\": \"{host}\""),
    };
    Some(Plan {
        instruction: format!("Add to the `members` of `{}`:", file.slice(*pool).trim_matches(['"', '\''])),
        lines: vec![format!("{{ \"servicePort\": {}, {place} }}", port.unwrap_or_default())],
        edits: Vec::new(),
    })
}
