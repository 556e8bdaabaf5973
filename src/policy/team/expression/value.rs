//! The values of expressions.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde_json::Value as Json;

use crate::source::spelling::and_list;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Text(Arc<str>),
    /// With its weight.
    List(Arc<[Value]>, usize),
    Object(Arc<Object>),
}

/// A part of the model, which equals only itself.
#[derive(Debug)]
pub struct Object {
    /// Its JSON pointer from the site: `/nodes/2`.
    pub pointer: String,
    /// Those that the files give.
    fields: Vec<(String, Value)>,
}

impl Value {
    /// The part of the model at `pointer`, less what is null or listed as `unknown`.
    pub fn of_model(json: &Json, pointer: &str, is_unknown: &impl Fn(&str) -> bool) -> Option<Self> {
        let part = |json: &Json, step: &dyn Display| {
            let pointer = format!("{pointer}/{step}");
            if is_unknown(&pointer) { None } else { Self::of_model(json, &pointer, is_unknown) }
        };
        Some(match json {
            Json::Null => return None,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => Self::Int(number.as_i64()?),
            Json::String(text) => Self::text(text),
            Json::Array(items) => {
                Self::list(items.iter().enumerate().map(|(index, item)| part(item, &index)).collect::<Option<_>>()?)
            }
            Json::Object(fields) => {
                let fields = fields.iter().filter_map(|(key, field)| Some((key.clone(), part(field, key)?)));
                Self::Object(Arc::new(Object { pointer: pointer.to_owned(), fields: fields.collect() }))
            }
        })
    }

    pub(super) fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub(super) fn list(items: Vec<Self>) -> Self {
        let weight = items.iter().map(Self::weight).fold(1, usize::saturating_add);
        Self::List(items.into(), weight)
    }

    /// The steps that it takes to go through all of it.
    pub(super) fn weight(&self) -> usize {
        match self {
            Self::Text(text) => 1 + text.len() / 16,
            Self::List(_, weight) => *weight,
            _ => 1,
        }
    }

    pub(super) fn is_true(&self) -> bool {
        *self == Self::Bool(true)
    }

    pub(super) fn as_text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub(super) fn items(&self) -> &[Self] {
        if let Self::List(items, _) = self { items } else { &[] }
    }

    pub fn is_printable(&self) -> bool {
        !matches!(self, Self::Object(_)) && self.items().first().is_none_or(Self::is_printable)
    }
}

impl Object {
    pub(super) fn get(&self, field: &str) -> Option<&Value> {
        self.fields.iter().find(|(key, _)| key == field).map(|(_, value)| value)
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.pointer == other.pointer
    }
}

impl Eq for Object {}

impl std::hash::Hash for Object {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.pointer.hash(state);
    }
}

/// As a message shows it.
impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => flag.fmt(f),
            Self::Int(number) => number.fmt(f),
            Self::Text(text) => f.write_str(text),
            Self::List(items, _) if items.is_empty() => f.write_str("none"),
            Self::List(items, _) => f.write_str(&and_list(items.iter())),
            Self::Object(object) => f.write_str(&object.pointer),
        }
    }
}
