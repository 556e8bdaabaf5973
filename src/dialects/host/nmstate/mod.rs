//! A host's NMState document, as `nmstatectl gc` turns it into connections.

mod addresses;
mod links;
mod routes;
pub mod shape;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use crate::finding::{Defect, Effect, Repair};
use crate::formats::yaml::Node;
use crate::site::machine::{Machine, Networking, Port};
use crate::source::{File, Span, Spanned, placeholder, spelling};
use links::Links;
use shape::{Mismatch, Shape};

static SCHEMA: LazyLock<Shape> =
    LazyLock::new(|| Shape::built_in(include_str!("../../../../schemas/nmstate.schema.json")));

const REFUSAL: &str = "`nmstatectl gc` fails, so no boot image is made for the host.";

struct Reader<'a> {
    file: &'a File,
    defects: &'a mut Vec<Defect>,
    /// All that bears on the result was understood, so what seems absent is absent.
    is_whole: bool,
    /// No key is misspelt, misplaced or hidden by a placeholder.
    keys_fit: bool,
}

pub struct Outcome {
    /// The cards that the document names.
    pub ports: Vec<Port>,
    /// Nothing in it is unknown or faulty.
    pub is_whole: bool,
    pub strange_keys: Vec<Span>,
}

/// Sets the machine's `networking` and `resolver`.
pub fn read(file: &File, config: &Node, machine: &mut Machine, defects: &mut Vec<Defect>) -> Outcome {
    let span = shape::head(config);
    let fit = SCHEMA.fit(None, span.holding("the NMState document"), config);
    let mut reader = Reader { file, defects, is_whole: !fit.has_holes, keys_fit: false };
    let strange = |mismatch: &Mismatch<'_>| match mismatch {
        Mismatch::UnknownKey { key, .. } => Some(key.span),
        _ => None,
    };
    let strange_keys = fit.mismatches.iter().filter_map(strange).collect();
    fit.mismatches.into_iter().for_each(|mismatch| reader.explain(config, mismatch));
    reader.keys_fit = reader.is_whole;
    if reader.is_whole && config.list_at("interfaces").is_empty() {
        let message = "the NMState document declares no interface";
        reader.refuse(
            message,
            span,
            "this yields no connection",
            "List the host's `interfaces`, or remove the document to use DHCP.",
        );
    }

    let links = Links::read(&mut reader, config);
    let gateways = routes::gateways(&mut reader, config, &links);
    machine.resolver = Some(routes::resolver(&mut reader, config, &links));
    let ports = links.ports();
    let interfaces = links.into_interfaces();
    let complete = reader.is_whole && interfaces.iter().all(|interface| interface.dhcp.is_none());
    machine.networking =
        Some(Networking { span, interfaces, gateways, void_route: routes::void_route(config), complete });
    Outcome { ports, is_whole: reader.is_whole, strange_keys }
}

/// A scalar that is no placeholder.
pub fn word(node: &Node) -> Option<Spanned<&str>> {
    node.text().into_known().filter(|text| !placeholder::is_unknown(text.value))
}

impl Reader<'_> {
    fn refuse(&mut self, message: impl Into<String>, span: Span, label: &str, advice: &str) {
        self.record(Defect::refused(message, span, label).help(format!("{REFUSAL} {advice}")));
    }

    fn record(&mut self, defect: Defect) {
        self.is_whole &= !matches!(defect.effect, Effect::Refused | Effect::Misread);
        self.defects.push(defect.naming_lookalikes(self.file).merging());
    }

    fn explain(&mut self, config: &Node, mismatch: Mismatch<'_>) {
        match mismatch {
            Mismatch::UnknownKey { key, .. } if links::lies_in_absent(config, key.span) => {}
            Mismatch::UnknownKey { key, meant: Some(meant), .. } => {
                let message = format!("nmstate has no key `{}`", key.value);
                let defect = Defect::refused(message, key.span, format!("did you mean `{meant}`?")).help(REFUSAL);
                self.record(defect.repair(Repair::Replace { span: key.span, text: meant.to_owned() }));
            }
            Mismatch::UnknownKey { key, advice: Some(advice), .. } => {
                self.refuse(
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
                self.record(Defect::new(Effect::VersionDependent, message, key.span, "unknown field").help(help));
            }
            Mismatch::MissingKey { key, parent } => {
                // `ip: 10.0.0.5/24` has a defect of its own, which says more.
                if key != "prefix-length" || !self.file.line_at(parent.span.start()).text.contains('/') {
                    let message = format!("nmstate needs `{key}` under `{}`", parent.value);
                    self.refuse(message, parent.span, &format!("this has no `{key}`"), &format!("Add `{key}`."));
                }
            }
            Mismatch::WrongKind { key, span, wanted } => {
                let advice = match key {
                    "routes" => "Put the list under `routes.config`.",
                    "address" => "Write each address as `- ip: ...` with a `prefix-length`.",
                    _ => "Check the value and its indentation.",
                };
                self.refuse(
                    format!("nmstate expects {wanted} for `{key}`"),
                    span,
                    &format!("this is not {wanted}"),
                    advice,
                );
            }
            Mismatch::NoChoice { key, value, choices } => {
                let advice = format!("Write {}.", spelling::or_list(choices));
                self.refuse(format!("nmstate has no {key} `{}`", value.value), value.span, "unknown variant", &advice);
            }
        }
    }
}
