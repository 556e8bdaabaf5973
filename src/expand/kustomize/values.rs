//! Reading and changing values, which share all that is not changed.

use std::sync::Arc;

use crate::expand::traced::Traced;
use crate::expand::value::{Entry, Map, Value};
use crate::source::Span;

/// The text at a dotted path; empty if there is none.
pub(super) fn word<'v>(value: &'v Value, path: &str) -> &'v str {
    value.at(path).and_then(Value::as_str).unwrap_or_default()
}

/// The text at a dotted path, unless it is empty.
pub(super) fn text<'v>(value: &'v Value, path: &str) -> Option<&'v Traced> {
    value.at(path)?.text().filter(|text| !text.is_empty())
}

pub(super) fn list<'v>(value: &'v Value, path: &str) -> &'v [Value] {
    value.at(path).map_or(&[], Value::items)
}

/// Where a value begins.
pub(super) fn place(value: &Value) -> Option<Span> {
    match value {
        Value::Map(map) => map.first()?.1.key.place(),
        Value::List(items) => place(items.first()?),
        _ => value.text()?.place(),
    }
}

pub(super) fn hole(what: &str, at: Span) -> Value {
    Value::Unknown(Arc::new(Traced::hole(what, at)))
}

pub(super) fn empty_map() -> Value {
    Value::Map(Arc::default())
}

pub(super) fn map_mut(value: &mut Value) -> Option<&mut Map> {
    if let Value::Map(map) = value { Some(Arc::make_mut(map)) } else { None }
}

pub(super) fn list_mut(value: &mut Value) -> Option<&mut Vec<Value>> {
    if let Value::List(items) = value { Some(Arc::make_mut(items)) } else { None }
}

pub(super) fn get_mut<'v>(value: &'v mut Value, key: &str) -> Option<&'v mut Value> {
    value.get(key)?;
    Some(&mut map_mut(value)?.get_mut(key)?.value)
}

/// The value of a key, which is null if it is new. A null parent becomes a mapping. `at` asks for the key.
pub(super) fn slot<'v>(parent: &'v mut Value, key: &str, at: Span) -> Option<&'v mut Value> {
    if matches!(parent, Value::Null) {
        *parent = empty_map();
    }
    let new = || Entry { key: Arc::new(Traced::written(key, at)), value: Value::Null };
    Some(&mut map_mut(parent)?.entry(key.to_owned()).or_insert_with(new).value)
}

/// Equal as data, wherever it was written.
pub(super) fn are_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Map(a), Value::Map(b)) => {
            let is_in_b = |(key, own): (&String, &Entry)| b.get(key).is_some_and(|it| are_same(&own.value, &it.value));
            Arc::ptr_eq(a, b) || (a.len() == b.len() && a.iter().all(is_in_b))
        }
        (Value::List(a), Value::List(b)) => {
            Arc::ptr_eq(a, b) || (a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| are_same(a, b)))
        }
        _ => std::mem::discriminant(a) == std::mem::discriminant(b) && a.as_str() == b.as_str(),
    }
}

/// Takes its size from `room`; false if that runs out, or if it is nested more than `depth` deep.
pub(super) fn fits(value: &Value, room: &mut usize, depth: usize) -> bool {
    const BYTES_OF_A_VALUE: usize = 64;
    let Some(left) = room.checked_sub(BYTES_OF_A_VALUE + value.as_str().map_or(0, str::len)) else { return false };
    *room = left;
    let mut children = value.items().iter().chain(value.entries().map(|entry| &entry.value));
    children.all(|child| depth > 0 && fits(child, room, depth - 1))
}
