//! What the hub refuses or drops when a resource is applied.

use std::sync::LazyLock;

use serde_json::Value as Json;

use super::resource::{Kind, Resource};
use crate::dialects::host::nmstate::shape::{Mismatch, Shape};
use crate::finding::{Defect, Repair};
use crate::formats::yaml::Node;
use crate::source::{Span, spelling};

static SCHEMA: LazyLock<Shape> =
    LazyLock::new(|| Shape::built_in(include_str!("../../../../schemas/fleet.schema.json")));

pub(super) fn refused(code: &'static str, message: String, span: Span, label: &str, advice: &str) -> Defect {
    Defect::of(code, message, span, label)
        .help(format!("The hub refuses the resource, and nothing is installed. {advice}"))
}

/// Returns whether the keys are as they seem: none is misspelt or hidden by a placeholder.
pub(super) fn shape(resource: &Resource<'_>, defects: &mut Vec<Defect>) -> bool {
    let Some(spec) = resource.node.entry("spec") else { return false };
    let kind = resource.kind.name();
    let fit = SCHEMA.fit(Some(kind), spec.key.span.holding("spec"), &spec.value);
    let mut keys_fit = !spec.value.is_unknown();
    for mismatch in fit.mismatches {
        let defect = match mismatch {
            // Only for this kind does the schema list every key.
            Mismatch::UnknownKey { meant: None, advice: None, .. } if resource.kind != Kind::ClusterInstance => {
                continue;
            }
            Mismatch::UnknownKey { key, meant, advice } => {
                keys_fit &= meant.or(advice).is_none();
                let label =
                    meant.map_or_else(|| "unknown field".to_owned(), |meant| format!("did you mean `{meant}`?"));
                let defect = Defect::of(
                    "hub/unknown-key",
                    format!("{kind} has no key `{}` at this place", key.value),
                    key.span,
                    label,
                )
                .help(format!(
                    "The setting is dropped, or the resource refused. {}",
                    advice.unwrap_or("Correct the key, or remove it.")
                ));
                meant.into_iter().fold(defect, |defect, meant| {
                    defect.repair(Repair::Replace { span: key.span, text: meant.to_owned() })
                })
            }
            Mismatch::MissingKey { key, parent } => {
                let message = format!("{kind} needs `{key}` under `{}`", parent.value);
                refused(
                    "hub/missing-key",
                    message,
                    parent.span,
                    &format!("this has no `{key}`"),
                    &format!("Add `{key}`."),
                )
            }
            Mismatch::WrongKind { key, span, wanted } => {
                let advice = match (key, resource.kind) {
                    ("serviceNetwork", Kind::ClusterInstance) => "Write each entry as `- cidr: ...`.",
                    ("serviceNetwork", _) => "Write each entry as a plain CIDR, without `cidr:`.",
                    _ => "Check the value and its indentation.",
                };
                refused(
                    "hub/wrong-type",
                    format!("{kind} expects {wanted} in `{key}`"),
                    span,
                    &format!("this is not {wanted}"),
                    advice,
                )
            }
            Mismatch::NoChoice { key, value, choices } => {
                let advice = format!("Write {}.", spelling::or_list(choices));
                refused(
                    "hub/unknown-value",
                    format!("{kind} has no {key} `{}`", value.value),
                    value.span,
                    "unsupported value",
                    &advice,
                )
            }
        };
        defects.push(defect);
    }
    keys_fit
}

/// Parses the JSON text under a key. Some(Null) stands for a text that is unknown or faulty.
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
