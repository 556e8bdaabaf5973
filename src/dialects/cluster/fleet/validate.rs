//! What the hub refuses or drops when a resource is applied.

use std::sync::LazyLock;

use serde_json::Value as Json;

use super::resource::{Kind, Resource};
use crate::dialects::cluster::strict::{Decoder, Keywords, type_advice};
use crate::finding::{Defect, Repair};
use crate::formats::schema::{Meant, Mismatch, Schema, Violation};
use crate::formats::yaml::Node;
use crate::source::{Span, embedded, spelling};

static SCHEMA: LazyLock<Schema<Keywords>> = LazyLock::new(|| Schema::built_in(embedded!("schemas/fleet.schema.json")));

const HUB: Decoder = Decoder {
    program: "the hub",
    unknown_key: "hub/unknown-key",
    missing_key: "hub/missing-key",
    invalid_value: "hub/unknown-value",
    duplicate: "hub/unknown-value",
};

pub(super) fn refused(code: &'static str, message: String, span: Span, label: &str, advice: &str) -> Defect {
    Defect::of(code, message, span, label)
        .help(format!("The hub refuses the resource, and nothing is installed. {advice}"))
}

/// Returns whether the keys are as they seem: none is misspelt or hidden by a placeholder.
pub(super) fn keys(resource: &Resource<'_>, defects: &mut Vec<Defect>) -> bool {
    let Some(spec) = resource.node.entry("spec") else { return false };
    let name = spec.key.span.holding("spec");
    let mut mismatches = SCHEMA.check_strictly(Some(resource.kind.name()), resource.file, name, &spec.value).mismatches;
    mismatches.retain(|mismatch| !(matches!(mismatch.fault, Violation::Missing { .. }) && resource.may_be_patch()));
    defects.extend(mismatches.iter().filter_map(|mismatch| explain(resource.kind, mismatch)));
    let stands_for_another = |mismatch: &Mismatch<&str>| {
        matches!(mismatch.fault, Violation::UnknownKey { meant: Some(_), .. } | Violation::MisplacedKey { .. })
    };
    !spec.value.is_unknown() && !mismatches.iter().any(stands_for_another)
}

fn explain(of: Kind, mismatch: &Mismatch<&'static str>) -> Option<Defect> {
    const CORRECT: &str = "Correct the key, or remove it.";
    let (kind, name, span) = (of.name(), mismatch.key(), mismatch.span);
    let unknown = |key: &str, label: &str, advice: &str| {
        Defect::of("hub/unknown-key", format!("{kind} has no key `{key}` at this place"), span, label)
            .help(format!("The setting is dropped, or the resource refused. {advice}"))
    };
    Some(match &mismatch.fault {
        Violation::UnknownKey { key, meant: Some(Meant::Key(meant)) } => {
            let repair = Repair::Replace { span, text: (*meant).to_owned() };
            unknown(key, &format!("did you mean `{meant}`?"), CORRECT).repair(repair)
        }
        // Only for this kind does the schema list every key.
        Violation::UnknownKey { key, .. } if of == Kind::ClusterInstance => unknown(key, "unknown field", CORRECT),
        Violation::MisplacedKey { key, advice } => unknown(key, "unknown field", advice),
        Violation::Missing { key, .. } => {
            let message = format!("{kind} needs `{key}` under `{name}`");
            refused("hub/missing-key", message, span, &format!("this has no `{key}`"), &format!("Add `{key}`."))
        }
        Violation::WrongType { expected, found } => {
            let advice = match (name, of) {
                ("serviceNetwork", Kind::ClusterInstance | Kind::Hosted) => "Write each entry as `- cidr: ...`.",
                ("serviceNetwork", _) => "Write each entry as a plain CIDR, without `cidr:`.",
                _ => type_advice(expected, found),
            };
            let message = format!("{kind} expects {expected} in `{name}`");
            refused("hub/wrong-type", message, span, &format!("this is not {expected}"), advice)
        }
        // The generator leaves an empty value out of what it writes.
        Violation::NotListed { value, .. } if value.is_empty() && of == Kind::SiteConfig => return None,
        Violation::NotListed { value, allowed, .. } => {
            let advice = format!("Write {}.", spelling::or_list(allowed));
            refused("hub/unknown-value", format!("{kind} has no {name} `{value}`"), span, "unsupported value", &advice)
        }
        Violation::UnknownKey { .. } => return None,
        _ => HUB.explain(mismatch)?,
    })
}

/// Parses the JSON text under a key. Some(Null) stands for a text that is unknown or invalid.
pub(super) fn json(holder: &Node, key: &str, defects: &mut Vec<Defect>) -> Option<Json> {
    let entry = holder.entry(key).filter(|entry| !entry.value.is_null() && entry.value.raw() != Some(""))?;
    match entry.value.raw().map(serde_json::from_str) {
        Some(Ok(value)) => return Some(value),
        Some(Err(error)) if !entry.value.is_unknown() => {
            let label = format!("{error} of the text");
            defects.push(refused(
                "hub/invalid-json",
                format!("`{key}` is not valid JSON"),
                entry.key.span,
                &label,
                "Correct the text; JSON has no comments and no trailing commas.",
            ));
        }
        _ => {}
    }
    Some(Json::Null)
}
