//! How programs differ in reading the same YAML.

use super::keywords::{Schema, Type};
use crate::formats::yaml::{Entry, Node, Scalar, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    /// YAML 1.1 is turned into JSON and unmarshalled by Go. So keys match in any letter case, an empty
    /// value is as good as none, a number may stand for a string, and a string never stands for a number.
    Go,
    /// Keys and values count exactly as they are written.
    Strict,
}

impl Mode {
    pub fn property<'s, A>(self, map: &'s Schema<A>, key: &str) -> Option<(&'static str, &'s Schema<A>)> {
        let in_any_case = || map.properties.iter().find(|(name, _)| self == Self::Go && name.eq_ignore_ascii_case(key));
        map.properties.get_key_value(key).or_else(in_any_case).map(|(name, schema)| (*name, schema.as_ref()))
    }

    pub fn is_set(self, entry: &Entry) -> bool {
        match &entry.value.value {
            Value::Scalar(scalar) if self == Self::Go => !scalar.text.is_empty(),
            Value::List(items) if self == Self::Go => !items.is_empty(),
            _ => true,
        }
    }

    pub fn integer(self, node: &Node) -> Option<i64> {
        if self == Self::Go { node.scalar()?.as_whole_number() } else { node.number() }
    }

    pub fn is_boolean(self, node: &Node) -> bool {
        if self == Self::Go { node.scalar().and_then(Scalar::as_bool).is_some() } else { node.flag().is_some() }
    }

    pub fn describe(self, wanted: Type) -> &'static str {
        match (wanted, self) {
            (Type::String, Self::Go) => "a string",
            (Type::String, Self::Strict) => "a single value",
            (Type::Integer, Self::Go) => "a whole number",
            (Type::Integer, Self::Strict) => "a number",
            (Type::Object, Self::Go) => "a map",
            (Type::Object, Self::Strict) => "a mapping",
            (Type::Boolean, _) => "true or false",
            (Type::Array, _) => "a list",
        }
    }
}

/// The string that an unquoted number or boolean becomes: `no` is "false", and `4.10` is "4.1".
pub(super) fn as_go_prints(scalar: &Scalar) -> Option<String> {
    let boolean = scalar.as_bool().map(|boolean| boolean.to_string());
    let integer = || scalar.as_integer().map(|integer| integer.to_string());
    boolean.or_else(integer).or_else(|| scalar.as_float().map(|float| (float as f32).to_string()))
}

pub(super) fn describe_value(value: &Value) -> &'static str {
    match value {
        Value::List(_) => "a list",
        Value::Map(_) | Value::Unknown => "a map",
        Value::Scalar(scalar) if !scalar.plain => "a quoted string",
        Value::Scalar(scalar) if scalar.as_bool().is_some() => "a boolean",
        Value::Scalar(scalar) if scalar.as_float().is_some() => "a number",
        Value::Scalar(_) => "a string",
    }
}
