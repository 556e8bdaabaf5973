//! The data that engines compute with. Every scalar and key in it is traced, and a copy is cheap.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::traced::Traced;
use crate::formats::yaml::{self, Node};
use crate::source::File;
use crate::source::secrets::names::{is_secret_name, is_secret_value};

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    /// `true` or `false`.
    Bool(Arc<Traced>),
    /// In decimal.
    Number(Arc<Traced>),
    /// It may hold holes.
    Text(Arc<Traced>),
    List(Arc<Vec<Value>>),
    Map(Arc<Map>),
    /// It could be anything. The text is a hole that says what it stands for.
    Unknown(Arc<Traced>),
}

/// In the order written.
pub type Map = IndexMap<String, Entry, FxBuildHasher>;

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Arc<Traced>,
    pub value: Value,
}

impl From<Traced> for Value {
    fn from(text: Traced) -> Self {
        Self::Text(Arc::new(text))
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Self::List(Arc::new(items.into_iter().collect()))
    }
}

impl FromIterator<(Traced, Value)> for Value {
    fn from_iter<I: IntoIterator<Item = (Traced, Value)>>(entries: I) -> Self {
        let mut map = IndexMap::default();
        for (key, value) in entries {
            map.insert(key.as_str().to_owned(), Entry { key: Arc::new(key), value });
        }
        Self::Map(Arc::new(map))
    }
}

impl Value {
    /// Types a YAML or JSON value as Go does, and hides what its keys show to be secret.
    pub fn of_yaml(file: &File, node: &Node) -> Self {
        let respelt = |text: String| match node.raw() == Some(&text) {
            true => Arc::new(Traced::of_scalar(file, node)),
            false => Arc::new(Traced::written(text, node.span)),
        };
        match &node.value {
            yaml::Value::Unknown => Self::Unknown(Arc::new(Traced::hole("value", node.span))),
            yaml::Value::Scalar(_) if node.tag.as_deref() == Some("!!str") => Traced::of_scalar(file, node).into(),
            yaml::Value::Scalar(scalar) if scalar.is_null() => Self::Null,
            yaml::Value::Scalar(scalar) => match (scalar.as_bool(), scalar.as_integer(), scalar.as_float()) {
                (Some(truth), ..) => Self::Bool(respelt(truth.to_string())),
                (_, Some(integer), _) => Self::Number(respelt(integer.to_string())),
                (.., Some(float)) => Self::Number(respelt(float.to_string())),
                _ => Traced::of_scalar(file, node).into(),
            },
            yaml::Value::List(items) => items.iter().map(|item| Self::of_yaml(file, item)).collect(),
            yaml::Value::Map(entries) => {
                let entry = |yaml::Entry { key, value, .. }: &yaml::Entry| {
                    (Traced::written(&key.value, key.span), Self::of_yaml(file, value).under_name(&key.value))
                };
                entries.iter().map(entry).collect()
            }
        }
    }

    /// As the value of a variable or key, whose name may make it a secret.
    pub fn under_name(self, name: &str) -> Self {
        match &self {
            Self::Text(text) if is_secret_value(name, text.as_str()) => Traced::clone(text).secret_if(true).into(),
            Self::Number(text) if is_secret_name(name) => Self::Number(Arc::new(Traced::clone(text).secret_if(true))),
            _ => self,
        }
    }

    /// The text of a scalar, or the hole of an unknown value.
    pub fn text(&self) -> Option<&Traced> {
        match self {
            Self::Bool(text) | Self::Number(text) | Self::Text(text) | Self::Unknown(text) => Some(text),
            Self::Null | Self::List(_) | Self::Map(_) => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.text().map(Traced::as_str)
    }

    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        (if let Self::Map(map) = self { Some(map.values()) } else { None }).into_iter().flatten()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        if let Self::Map(map) = self { Some(&map.get(key)?.value) } else { None }
    }

    /// The value at a dotted path of keys, such as `metadata.name`.
    pub fn at(&self, path: &str) -> Option<&Value> {
        path.split('.').try_fold(self, Self::get)
    }
}
