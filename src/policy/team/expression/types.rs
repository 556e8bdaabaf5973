//! The types of expressions. Those of the model come from the schema of `show --format json`.

use std::fmt::{self, Display};
use std::sync::LazyLock;

use serde_json::{Map, Value as Json};

static SCHEMA: LazyLock<Json> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../../schemas/show.schema.json")).expect("an embedded schema is JSON")
});

#[derive(Clone, Debug)]
pub(super) enum Type {
    Bool,
    Int,
    /// With the values that it can take, if they are few.
    Text(&'static [Json]),
    List(Box<Type>),
    Object(&'static Map<String, Json>),
    /// Of the items of `[]`.
    Any,
}

pub(super) const TEXT: Type = Type::Text(&[]);

impl Type {
    /// One of the schema's definitions: `site`, `node`.
    pub fn named(name: &str) -> Self {
        Self::of(&SCHEMA["definitions"][name])
    }

    pub fn of(schema: &'static Json) -> Self {
        if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
            return Self::named(name);
        }
        if let Some(fields) = schema["properties"].as_object() {
            return Self::Object(fields);
        }
        // A value that may be null has its own type first.
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            Some("boolean") => Self::Bool,
            Some("integer") => Self::Int,
            Some("array") => Self::of(&schema["items"]).list(),
            _ => Self::Text(schema["enum"].as_array().map_or(&[], Vec::as_slice)),
        }
    }

    pub fn list(self) -> Self {
        Self::List(Box::new(self))
    }

    /// The type that holds the values of both.
    pub fn join(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Any, known) | (known, Self::Any) => Some(known.clone()),
            (Self::Bool, Self::Bool) | (Self::Int, Self::Int) => Some(self.clone()),
            (Self::Text(ours), Self::Text(theirs)) => Some(if ours == theirs { self.clone() } else { TEXT }),
            (Self::List(ours), Self::List(theirs)) => Some(ours.join(theirs)?.list()),
            (Self::Object(ours), Self::Object(theirs)) if std::ptr::eq(*ours, *theirs) => Some(self.clone()),
            _ => None,
        }
    }

    /// The strings that it, or its items, can be; none if any can.
    pub fn choices(&self) -> Vec<&'static str> {
        match self {
            Self::Text(choices) => choices.iter().filter_map(Json::as_str).collect(),
            Self::List(item) => item.choices(),
            _ => Vec::new(),
        }
    }

    pub fn is_printable(&self) -> bool {
        match self {
            Self::List(item) => item.is_printable(),
            other => !matches!(other, Self::Object(_)),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Int => f.write_str("int"),
            Self::Text(_) => f.write_str("string"),
            Self::List(item) => write!(f, "list({item})"),
            Self::Object(_) => f.write_str("object"),
            Self::Any => f.write_str("dyn"),
        }
    }
}
