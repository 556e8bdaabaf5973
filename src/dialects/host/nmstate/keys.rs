//! The keys of a document and the types of their values, held against the schema.

use std::sync::LazyLock;

use super::reader::{REFUSAL, Reader};
use super::shape::{Mismatch, Shape};
use crate::finding::{Defect, Repair};
use crate::formats::yaml::Node;
use crate::source::{Span, spelling};

pub(super) static SCHEMA: LazyLock<Shape> =
    LazyLock::new(|| Shape::built_in(include_str!("../../../../schemas/nmstate.schema.json")));

pub(super) fn explain(reader: &mut Reader<'_>, config: &Node, mismatch: Mismatch<'_>) {
    match mismatch {
        Mismatch::UnknownKey { key, .. } if lies_in_absent(config, key.span) => {}
        Mismatch::UnknownKey { key, meant: Some(meant), .. } => {
            let message = format!("nmstate has no key `{}`", key.value);
            let defect =
                Defect::of("nmstate/misspelt-key", message, key.span, format!("did you mean `{meant}`?")).help(REFUSAL);
            reader.record(defect.repair(Repair::Replace { span: key.span, text: meant.to_owned() }));
        }
        Mismatch::UnknownKey { key, advice: Some(advice), .. } => {
            reader.refuse(
                "nmstate/misplaced-key",
                format!("nmstate has no key `{}` at this place", key.value),
                key.span,
                "unknown field",
                advice,
            );
        }
        Mismatch::UnknownKey { key, .. } => {
            let message = format!("`{}` is not a key that nmstate is known to take here", key.value);
            let help = format!(
                "Unless your nmstate is new enough to know it, {REFUSAL} Remove the key, or try the document with that command."
            );
            reader.record(Defect::of("nmstate/unknown-key", message, key.span, "unknown field").help(help));
        }
        Mismatch::MissingKey { key, parent } => {
            // `ip: 10.0.0.5/24` has a defect of its own, which says more.
            if key != "prefix-length" || !reader.file.line_at(parent.span.start()).text.contains('/') {
                let message = format!("nmstate needs `{key}` under `{}`", parent.value);
                reader.refuse(
                    "nmstate/missing-key",
                    message,
                    parent.span,
                    &format!("this has no `{key}`"),
                    &format!("Add `{key}`."),
                );
            }
        }
        Mismatch::WrongKind { key, span, wanted } => {
            let advice = match key {
                "routes" => "Put the list under `routes.config`.",
                "address" => "Write each address as `- ip: ...` with a `prefix-length`.",
                _ => "Check the value and its indentation.",
            };
            reader.refuse(
                "nmstate/wrong-type",
                format!("nmstate expects {wanted} for `{key}`"),
                span,
                &format!("this is not {wanted}"),
                advice,
            );
        }
        Mismatch::NoChoice { key, value, choices } => {
            let advice = format!("Write {}.", spelling::or_list(choices));
            reader.refuse(
                "nmstate/unknown-value",
                format!("nmstate has no {key} `{}`", value.value),
                value.span,
                "unknown variant",
                &advice,
            );
        }
    }
}

/// nmstate reads only the name and the type of an interface that is to be removed.
fn lies_in_absent(config: &Node, span: Span) -> bool {
    let interfaces = config.list_at("interfaces");
    let index = interfaces.partition_point(|interface| interface.span.end() <= span.start());
    interfaces.get(index).is_some_and(|interface| interface.span.overlaps(span) && is_absent(interface))
}

pub(super) fn is_absent(interface: &Node) -> bool {
    interface.get("state").and_then(Node::raw) == Some("absent")
}
