//! One call of a function. A function gives None for what it cannot work out, and that becomes a hole.

use std::sync::Arc;

use super::heap::Heap;
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::{Sources, Span};

pub(super) struct Call<'c> {
    pub heap: &'c mut Heap,
    pub sources: &'c Sources,
    pub at: Span,
    pub arguments: &'c [Value],
}

impl Call<'_> {
    /// Text that was worked out of the arguments.
    pub fn made(&self, text: impl Into<String>) -> Traced {
        Traced::computed(text, self.at, self.arguments.iter().filter_map(Value::text))
    }

    pub fn integer(&self, number: i64) -> Value {
        Value::Number(Arc::new(self.made(number.to_string())))
    }

    /// Its text has a point, by which it is told from an integer.
    pub fn float(&self, number: f64) -> Option<Value> {
        let point = if number.fract() == 0.0 { ".0" } else { "" };
        number.is_finite().then(|| Value::Number(Arc::new(self.made(format!("{number}{point}")))))
    }
}

pub(super) fn truth(is_true: bool) -> Value {
    Value::Bool(Arc::new(Traced::plain(is_true.to_string())))
}

/// A string, which may hold holes.
pub(super) fn string(value: &Value) -> Option<&Traced> {
    if let Value::Text(text) | Value::Unknown(text) = value { Some(text) } else { None }
}

/// A string without holes.
pub(super) fn known(value: &Value) -> Option<&str> {
    string(value).filter(|text| !text.is_unknown()).map(Traced::as_str)
}

pub(super) fn number<T: std::str::FromStr>(value: &Value) -> Option<T> {
    if let Value::Number(text) = value { text.as_str().parse().ok() } else { None }
}

pub(super) fn list(value: &Value) -> Option<&[Value]> {
    if let Value::List(items) = value { Some(items) } else { None }
}

/// As Go's `reflect` names it.
pub(super) fn kind(value: &Value) -> Option<&'static str> {
    Some(match value {
        Value::Null => "invalid",
        Value::Bool(_) => "bool",
        Value::Number(text) if text.as_str().contains('.') => "float64",
        Value::Number(_) => "int",
        Value::Text(_) => "string",
        Value::List(_) => "slice",
        Value::Map(_) => "map",
        Value::Unknown(_) => return None,
    })
}
