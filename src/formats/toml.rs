//! Our own TOML files: checked against their schema, with each fault on its line.

use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use super::schema::{Annotations, Meant, Mismatch, Schema, Violation};
use super::yaml::{Entry, Node, Scalar, Value};
use crate::source::{Error, File, spelling, words};

pub type OwnSchema = Schema<Texts>;

/// What our own schemas ask of a text.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Texts {
    pattern: Option<String>,
    min_length: usize,
}

impl Annotations for Texts {
    /// A clause that says what the text must be.
    type Format = String;
    type Note = ();

    fn is_stand_in(_: &Node, _: &OwnSchema) -> bool {
        false
    }

    fn broken_format(&self, text: &str, _: bool) -> Option<String> {
        let fits = |pattern: &&String| Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(text));
        let broken = self.pattern.iter().find(|pattern| !fits(pattern));
        let broken = broken.map(|pattern| format!("does not match `{pattern}`"));
        broken.or_else(|| (text.len() < self.min_length).then(|| "is too short".to_owned()))
    }
}

/// Reads a file whose `version` is `version` and which `schema` describes.
pub fn read<T: DeserializeOwned>(file: &File, schema: &'static OwnSchema, version: i64) -> Result<T, Error> {
    let of_toml = |error: toml::de::Error| {
        let span = file.span(error.span().unwrap_or(0..0));
        let pasted = file.line_at(span.start()).text.split('#').next().and_then(words::lookalike);
        let cause = pasted.map(|character| format!(": the line holds {character}")).unwrap_or_default();
        Error::at(file, span, format!("{}{cause}", error.message()))
    };
    let table = DeTable::parse(&file.text).map_err(of_toml)?;
    let root = node(file, &toml::Spanned::new(0..0, DeValue::Table(table.into_inner())));
    let stated = root.get("version").and_then(|node| Some(node.span.holding(node.number()?)));
    if let Some(found) = stated.filter(|found| found.value > version) {
        let message = format!("format version {} is newer than this preshift, which reads {version}", found.value);
        return Err(Error::at(file, found.span, message));
    }
    let mismatches = schema.check_strictly(None, file, root.span.holding(""), &root).mismatches;
    // A misspelt key also makes the right one missing, and says more.
    match mismatches.into_iter().min_by_key(|mismatch| !matches!(mismatch.fault, Violation::UnknownKey { .. })) {
        Some(mismatch) => Err(Error::at(file, mismatch.span, explain(schema, mismatch))),
        None => toml::from_str(&file.text).map_err(of_toml),
    }
}

pub fn suggest(word: &str, known: &[&str]) -> String {
    match spelling::nearest(word, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("expected {}", spelling::or_list(known.iter().map(|word| format!("`{word}`")))),
    }
}

fn explain(schema: &OwnSchema, mismatch: Mismatch<String>) -> String {
    match mismatch.fault {
        Violation::UnknownKey { key, meant: Some(Meant::Key(meant)) } => {
            format!("unknown key `{key}`; did you mean `{meant}`?")
        }
        Violation::UnknownKey { key, .. } | Violation::MisplacedKey { key, .. } => {
            match schema.keys_at(mismatch.path.split('.').skip(1)).filter(|known| !known.is_empty()) {
                Some(known) => format!("unknown key `{key}`; {}", suggest(&key, &known)),
                None => format!("unknown key `{key}`"),
            }
        }
        Violation::Missing { key, .. } => format!("the key `{key}` is missing"),
        Violation::WrongType { expected, found } => format!("this value must be {expected}, and is {found}"),
        Violation::NotListed { value, allowed, .. } => {
            let allowed: Vec<&str> = allowed.iter().map(String::as_str).collect();
            format!("{value:?} is not a value of this key; {}", suggest(&value, &allowed))
        }
        Violation::Malformed { format, .. } => format!("this value {format}"),
        Violation::OutOfRange { value, minimum: Some(least), .. } if value < least => {
            format!("this value is less than {least}")
        }
        Violation::OutOfRange { maximum, .. } => format!("this value is more than {}", maximum.unwrap_or_default()),
        Violation::TooMany { most, .. } => format!("this list has more than {most} items"),
        Violation::DuplicateKey { .. } | Violation::Repeated { .. } => "this is written twice".to_owned(),
    }
}

/// The same tree as YAML would give, since schemas are held against that.
fn node(file: &File, written: &toml::Spanned<DeValue<'_>>) -> Node {
    let scalar = |text: String, plain| Value::Scalar(Scalar { text, plain });
    let value = match written.get_ref() {
        DeValue::String(text) => scalar(text.to_string(), false),
        DeValue::Datetime(time) => scalar(time.to_string(), false),
        DeValue::Integer(number) => {
            let parsed = i64::from_str_radix(number.as_str(), number.radix());
            scalar(parsed.map_or_else(|_| number.to_string(), |number| number.to_string()), true)
        }
        DeValue::Float(number) => scalar(number.to_string(), true),
        DeValue::Boolean(flag) => scalar(flag.to_string(), true),
        DeValue::Array(items) => Value::List(items.iter().map(|item| node(file, item)).collect()),
        DeValue::Table(table) => {
            let entries = table.iter().map(|(key, value)| Entry {
                key: file.span(key.span()).holding(key.get_ref().to_string()),
                value: node(file, value),
                merged: false,
            });
            Value::Map(entries.collect())
        }
    };
    Node { value, span: file.span(written.span()), tag: None }
}
