//! Our own TOML files: checked against their schema, with each fault on its line.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use crate::source::{Error, File, spelling, words};

/// Reads a file whose `version` is `version` and which `schema` describes.
pub fn read<T: DeserializeOwned>(file: &File, schema: &str, version: u64) -> Result<T, Error> {
    let of_toml = |error: toml::de::Error| {
        let span = file.span(error.span().unwrap_or(0..0));
        let pasted = file.line_at(span.start()).text.split('#').next().and_then(words::lookalike);
        let cause = pasted.map(|character| format!(": the line holds {character}")).unwrap_or_default();
        Error::at(file, span, format!("{}{cause}", error.message()))
    };
    let table = DeTable::parse(&file.text).map_err(of_toml)?;
    let root = toml::Spanned::new(0..0, DeValue::Table(table.into_inner()));
    let value = to_json(root.get_ref());
    if let Some(found) = value["version"].as_u64().filter(|&found| found > version) {
        let message = format!("format version {found} is newer than this preshift, which reads {version}");
        return Err(Error::at(file, file.span(locate(&root, "/version").span()), message));
    }
    let schema: Value = serde_json::from_str(schema).expect("an embedded schema is JSON");
    let validator = jsonschema::validator_for(&schema).expect("an embedded schema is valid");
    let is_unknown_key =
        |error: &ValidationError<'_>| matches!(error.kind(), ValidationErrorKind::AdditionalProperties { .. });
    // A misspelt key also makes the right one missing, and says more.
    match validator.iter_errors(&value).min_by_key(|error| !is_unknown_key(error)) {
        Some(error) => Err(explain(file, &root, &schema, &error)),
        None => toml::from_str(&file.text).map_err(of_toml),
    }
}

pub fn suggest(word: &str, known: &[&str]) -> String {
    match spelling::nearest(word, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("expected {}", spelling::or_list(known.iter().map(|word| format!("`{word}`")))),
    }
}

fn explain(file: &File, root: &toml::Spanned<DeValue<'_>>, schema: &Value, error: &ValidationError<'_>) -> Error {
    let node = locate(root, error.instance_path().as_str());
    let (range, message) = match error.kind() {
        ValidationErrorKind::AdditionalProperties { unexpected } => {
            let key = &unexpected[0];
            let properties = error
                .schema_path()
                .as_str()
                .rsplit_once('/')
                .and_then(|(parent, _)| schema.pointer(parent)?["properties"].as_object());
            let known: Vec<&str> =
                properties.into_iter().flat_map(|properties| properties.keys()).map(String::as_str).collect();
            let written =
                node.get_ref().as_table().and_then(|table| table.keys().find(|written| written.get_ref() == key));
            (written.map_or(node.span(), toml::Spanned::span), format!("unknown key `{key}`; {}", suggest(key, &known)))
        }
        ValidationErrorKind::Enum { options } => {
            let known: Vec<&str> = options.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            (
                node.span(),
                format!(
                    "{} is not a value of this key; {}",
                    error.instance(),
                    suggest(error.instance().as_str().unwrap_or_default(), &known)
                ),
            )
        }
        ValidationErrorKind::Required { property } => {
            (node.span(), format!("the key {property} is missing").replace('"', "`"))
        }
        _ => (node.span(), error.masked_with("this value").to_string()),
    };
    Error::at(file, file.span(range), message)
}

/// The value at a JSON pointer, or the nearest one above it.
fn locate<'n, 'i>(root: &'n toml::Spanned<DeValue<'i>>, pointer: &str) -> &'n toml::Spanned<DeValue<'i>> {
    pointer.split('/').skip(1).fold(root, |node, step| {
        let key = step.replace("~1", "/").replace("~0", "~");
        let child = match node.get_ref() {
            DeValue::Array(items) => key.parse().ok().and_then(|index: usize| items.get(index)),
            other => other.get(key.as_str()),
        };
        child.unwrap_or(node)
    })
}

fn to_json(value: &DeValue<'_>) -> Value {
    match value {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok().into(),
        DeValue::Float(number) => number.as_str().parse::<f64>().ok().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(time) => time.to_string().into(),
        DeValue::Array(items) => items.iter().map(|item| to_json(item.get_ref())).collect(),
        DeValue::Table(table) => Value::Object(
            table.iter().map(|(key, item)| (key.get_ref().to_string(), to_json(item.get_ref()))).collect(),
        ),
    }
}
