//! The keys of a document and the types of their values, held against the schema.

use std::sync::LazyLock;

use super::reader::{REFUSAL, Reader};
use crate::finding::{Defect, Repair};
use crate::formats::schema::{Meant, Mismatch, Schema, Violation};
use crate::formats::yaml::Node;
use crate::source::{Span, embedded, spelling};

pub(super) static SCHEMA: LazyLock<Schema> =
    LazyLock::new(|| Schema::built_in(embedded!("schemas/nmstate.schema.json")));

/// Records what does not fit, and returns the places of the keys that nmstate does not know.
pub(super) fn check(reader: &mut Reader<'_>, config: &Node) -> Vec<Span> {
    let walk = SCHEMA.check_strictly(None, reader.file, config.head().holding("the NMState document"), config);
    reader.is_whole = !walk.has_holes;
    let mut unknown = Vec::new();
    for mismatch in &walk.mismatches {
        if matches!(mismatch.fault, Violation::UnknownKey { .. } | Violation::MisplacedKey { .. }) {
            unknown.push(mismatch.span);
            if lies_in_absent(config, mismatch.span) {
                continue;
            }
        }
        explain(reader, mismatch);
    }
    reader.keys_fit = reader.is_whole;
    unknown
}

fn explain(reader: &mut Reader<'_>, mismatch: &Mismatch) {
    let (name, span) = (mismatch.key(), mismatch.span);
    match &mismatch.fault {
        Violation::UnknownKey { key, meant: Some(Meant::Key(meant)) } => {
            let (message, label) = (format!("nmstate has no key `{key}`"), format!("did you mean `{meant}`?"));
            let defect = Defect::of("nmstate/misspelt-key", message, span, label).help(REFUSAL);
            reader.record(defect.repair(Repair::Replace { span, text: (*meant).to_owned() }));
        }
        Violation::MisplacedKey { key, advice } if key == "slaves" && name == "link-aggregation" => {
            let defect = Defect::of(
                "nmstate/removed-key",
                "newer versions of nmstate have no key `slaves`",
                span,
                "unknown field",
            );
            reader.record(defect.help(format!("Only nmstate 1 and 2.2.19 to 2.2.24 take it. {advice}")));
        }
        Violation::MisplacedKey { key, advice } => {
            let message = format!("nmstate has no key `{key}` at this place");
            reader.refuse("nmstate/misplaced-key", message, span, "unknown field", advice);
        }
        Violation::UnknownKey { key, .. } => {
            let message = format!("`{key}` is not a key that nmstate is known to take here");
            let help = format!(
                "Unless your nmstate is new enough to know it, {REFUSAL} Remove the key, or try the document with that command."
            );
            reader.record(Defect::of("nmstate/unknown-key", message, span, "unknown field").help(help));
        }
        // `ip: 10.0.0.5/24` has a defect of its own, which says more.
        Violation::Missing { key: "prefix-length", .. } if reader.file.line_at(span.start()).text.contains('/') => {}
        Violation::Missing { key, .. } => {
            let (message, label) = (format!("nmstate needs `{key}` under `{name}`"), format!("this has no `{key}`"));
            reader.refuse("nmstate/missing-key", message, span, &label, &format!("Add `{key}`."));
        }
        Violation::WrongType { expected, .. } => {
            let advice = match name {
                "routes" => "Put the list under `routes.config`.",
                "address" => "Write each address as `- ip: ...` with a `prefix-length`.",
                _ => "Check the value and its indentation.",
            };
            let message = format!("nmstate expects {expected} for `{name}`");
            reader.refuse("nmstate/wrong-type", message, span, &format!("this is not {expected}"), advice);
        }
        Violation::NotListed { value, allowed, .. } => {
            let message = format!("nmstate has no {name} `{value}`");
            let advice = format!("Write {}.", spelling::or_list(allowed));
            reader.refuse("nmstate/unknown-value", message, span, "unknown variant", &advice);
        }
        // The schema sets no bounds.
        _ => {}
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
