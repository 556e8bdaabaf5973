//! Holds a tree against a JSON Schema, for programs whose keys are case-sensitive. The caller
//! words each mismatch, since only it knows what its program does about one.

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::formats::yaml::{Node, Value};
use crate::source::{Span, Spanned, placeholder, spelling};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Shape {
    /// The first is what the value must mean; a further `string` lets it be quoted.
    #[serde(rename = "type")]
    kinds: Kinds,
    /// If there are any, no other key is known.
    properties: FxHashMap<String, Shape>,
    required: Vec<String>,
    items: Option<Box<Shape>>,
    #[serde(rename = "enum")]
    choices: Vec<Json>,
    examples: Vec<String>,
    #[serde(rename = "x-traps")]
    traps: FxHashMap<String, String>,
    #[serde(rename = "$ref")]
    reference: Option<String>,
    #[serde(rename = "$defs")]
    definitions: FxHashMap<String, Shape>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(untagged)]
enum Kinds {
    #[default]
    Any,
    Strict(Kind),
    Quotable(Vec<Kind>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Object,
    Array,
    String,
    Integer,
    Boolean,
}

#[derive(Debug)]
pub enum Mismatch<'a> {
    UnknownKey { key: Spanned<&'a str>, meant: Option<&'a str>, advice: Option<&'a str> },
    MissingKey { key: &'a str, parent: Spanned<&'a str> },
    WrongKind { key: &'a str, span: Span, wanted: Kind },
    NoChoice { key: &'a str, value: Spanned<&'a str>, choices: Vec<String> },
}

#[derive(Debug, Default)]
pub struct Fit<'a> {
    pub mismatches: Vec<Mismatch<'a>>,
    /// A placeholder stands for a key, a list or a mapping, and so for anything.
    pub has_holes: bool,
}

impl Shape {
    pub fn built_in(json: &str) -> Self {
        serde_json::from_str(json).expect("a built-in schema is valid")
    }

    /// Holds a node against one of the schema's definitions, or else against its top.
    pub fn fit<'a>(&'a self, definition: Option<&str>, key: Spanned<&'a str>, node: &'a Node) -> Fit<'a> {
        let mut fit = Fit::default();
        definition.map_or(self, |name| &self.definitions[name]).walk(self, key, node, &mut fit);
        fit
    }

    /// The values that are usual for a key of a definition.
    pub fn examples(&self, definition: &str, key: &str) -> impl Iterator<Item = &str> + Clone {
        self.definitions[definition].properties[key].examples.iter().map(String::as_str)
    }

    fn walk<'a>(&'a self, root: &'a Self, key: Spanned<&'a str>, node: &'a Node, fit: &mut Fit<'a>) {
        if let Some(reference) = &self.reference {
            return root.definitions[reference.trim_start_matches("#/$defs/")].walk(root, key, node, fit);
        }
        let (wanted, quotable) = match &self.kinds {
            Kinds::Any => (None, true),
            Kinds::Strict(kind) => (Some(*kind), false),
            Kinds::Quotable(kinds) => (kinds.first().copied(), true),
        };
        let is_unknown = || node.is_unknown() || node.raw().is_some_and(placeholder::is_unknown);
        let mismatch = match (&node.value, wanted) {
            _ if node.is_null() => return,
            (Value::Map(_), Some(Kind::Object)) => return self.walk_map(root, key, node, fit),
            (Value::List(items), Some(Kind::Array)) => {
                let Some(shape) = &self.items else { return };
                return items.iter().for_each(|item| shape.walk(root, item.head().holding(key.value), item, fit));
            }
            (Value::Scalar(scalar), None | Some(Kind::String)) => {
                let is_chosen = |choice: &Json| match choice.as_str() {
                    Some(choice) => choice == scalar.text,
                    None => choice.as_i64() == scalar.text.parse().ok(),
                };
                if self.choices.is_empty() || self.choices.iter().any(is_chosen) {
                    return;
                }
                let choices = self.choices.iter().filter_map(Json::as_str).filter(|choice| !choice.is_empty());
                let (value, choices) = (node.span.holding(scalar.text.as_str()), choices.map(str::to_owned).collect());
                Mismatch::NoChoice { key: key.value, value, choices }
            }
            (Value::Scalar(scalar), Some(Kind::Integer)) if (quotable || scalar.plain) && node.number().is_some() => {
                return;
            }
            (Value::Scalar(scalar), Some(Kind::Boolean)) if (quotable || scalar.plain) && node.flag().is_some() => {
                return;
            }
            (_, None) => return,
            (Value::Scalar(_), Some(wanted)) => Mismatch::WrongKind { key: key.value, span: node.span, wanted },
            (_, Some(wanted)) => Mismatch::WrongKind { key: key.value, span: key.span, wanted },
        };
        if is_unknown() {
            fit.has_holes |= matches!(wanted, Some(Kind::Object | Kind::Array));
        } else {
            fit.mismatches.push(mismatch);
        }
    }

    fn walk_map<'a>(&'a self, root: &'a Self, parent: Spanned<&'a str>, node: &'a Node, fit: &mut Fit<'a>) {
        // A strange key may well be the required one.
        let mut has_strangers = false;
        for entry in node.entries() {
            let key = entry.key.span.holding(entry.key.value.as_str());
            match self.properties.get(key.value) {
                Some(shape) => shape.walk(root, key, &entry.value, fit),
                None if placeholder::is_marked(key.value) => (has_strangers, fit.has_holes) = (true, true),
                None if self.properties.is_empty() => {}
                None => {
                    let advice = self.traps.get(key.value).map(String::as_str);
                    let meant = if advice.is_none() { self.meant_by(key.value) } else { None };
                    has_strangers |= advice.or(meant).is_some();
                    fit.mismatches.push(Mismatch::UnknownKey { key, meant, advice });
                }
            }
        }
        let missing = self.required.iter().filter(|key| !has_strangers && node.get(key).is_none());
        fit.mismatches.extend(missing.map(|key| Mismatch::MissingKey { key, parent }));
    }

    fn meant_by(&self, key: &str) -> Option<&str> {
        let mut known: Vec<&str> = self.properties.keys().map(String::as_str).collect();
        known.sort_unstable();
        let letters = |key: &str| key.replace(['-', '_'], "").to_ascii_lowercase();
        let respelt = known.iter().copied().find(|known| letters(known) == letters(key));
        respelt.or_else(|| spelling::nearest(key, known))
    }
}

impl Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Object => "a mapping",
            Self::Array => "a list",
            Self::String => "a single value",
            Self::Integer => "a number",
            Self::Boolean => "true or false",
        })
    }
}
