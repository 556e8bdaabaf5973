//! Terraform's view of a value: its conversions, its equality, and what is unknown of it.

use std::sync::Arc;

use crate::expand::traced::Traced;
use crate::expand::value::{Entry, Value};
use crate::source::{SortOn, Span, placeholder};

/// Why an expression has no value.
pub enum Failure {
    /// It depends on what this hole stands for.
    Unknown(Traced),
    /// Terraform would refuse it, unless `try` or `can` stands around it.
    Invalid,
    /// The same, for a reason that is worth telling, with the place of the value that is to blame.
    Refused(String, Option<Span>),
    /// A limit was passed, and the evaluation ends.
    Stopped,
}

pub type Evaluated<T = Value> = Result<T, Failure>;

pub fn unknown(what: &str, at: Span) -> Value {
    Value::Unknown(Arc::new(Traced::hole(what, at)))
}

pub fn boolean(truth: bool) -> Value {
    Value::Bool(Arc::new(Traced::plain(truth.to_string())))
}

pub fn integer(number: usize) -> Value {
    Value::Number(Arc::new(Traced::plain(number.to_string())))
}

pub fn decimal(number: f64) -> String {
    // Adding zero turns -0 into 0.
    (number + 0.0).to_string()
}

/// A number that the expression at `at` made of these values.
pub fn computed_number(number: f64, at: Span, inputs: &[Value]) -> Evaluated {
    let text = Traced::computed(decimal(number), at, inputs.iter().filter_map(Value::text));
    if number.is_finite() { Ok(Value::Number(Arc::new(text))) } else { Err(Failure::Invalid) }
}

/// The text of a scalar, which may hold holes.
pub fn text(value: &Value) -> Evaluated<&Traced> {
    value.text().ok_or(Failure::Invalid)
}

/// The text of a scalar that is wholly known.
pub fn known(value: &Value) -> Evaluated<&str> {
    let text = text(value)?;
    placeholder::holes(text.as_str()).next().map_or(Ok(text.as_str()), |hole| Err(Failure::Unknown(text.part(hole))))
}

pub fn number(value: &Value) -> Evaluated<f64> {
    known(value)?.parse().ok().filter(|number: &f64| number.is_finite()).ok_or(Failure::Invalid)
}

pub fn whole_number(value: &Value) -> Evaluated<i64> {
    number(value).and_then(|number| if number.fract() == 0.0 { Ok(number as i64) } else { Err(Failure::Invalid) })
}

pub fn truth(value: &Value) -> Evaluated<bool> {
    match known(value)? {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(Failure::Invalid),
    }
}

/// The failure for a value that is not of the type that is needed.
pub fn mismatch(value: &Value) -> Failure {
    if let Value::Unknown(hole) = value { Failure::Unknown(Traced::clone(hole)) } else { Failure::Invalid }
}

pub fn list(value: &Value) -> Evaluated<&[Value]> {
    if let Value::List(items) = value { Ok(items) } else { Err(mismatch(value)) }
}

/// A key with a hole in it means that the map may have any other keys, as a resource has.
pub fn open_key(map: &Value) -> Option<&Traced> {
    map.entries().map(|entry| &*entry.key).find(|key| key.is_unknown())
}

/// In the order of their keys, all of which are known.
pub fn entries(value: &Value) -> Evaluated<Vec<&Entry>> {
    let Value::Map(map) = value else { return Err(mismatch(value)) };
    if let Some(key) = open_key(value) {
        return Err(Failure::Unknown(key.part(placeholder::holes(key.as_str()).next().unwrap_or_default())));
    }
    let mut entries: Vec<_> = map.values().collect();
    entries.sort_on(|entry| entry.key.as_str());
    Ok(entries)
}

/// Every scalar in a value, in order.
pub fn scalars<'v>(value: &'v Value, visit: &mut impl FnMut(&'v Traced)) {
    value.text().into_iter().for_each(&mut *visit);
    value.items().iter().chain(value.entries().map(|entry| &entry.value)).for_each(|inner| scalars(inner, visit));
}

/// The place of the first scalar in it.
pub fn place(value: &Value) -> Option<Span> {
    let first = || value.items().first().or(value.entries().next().map(|entry| &entry.value));
    value.text().map_or_else(|| place(first()?), Traced::place)
}

/// A text that two values share only if they are equal.
pub fn identity(value: &Value) -> Evaluated<String> {
    Ok(match value {
        Value::Null => "null".to_owned(),
        Value::Text(_) => format!("{:?}", known(value)?),
        Value::Bool(_) | Value::Number(_) | Value::Unknown(_) => known(value)?.to_owned(),
        Value::List(items) => format!("[{}]", items.iter().map(identity).collect::<Evaluated<Vec<_>>>()?.join(",")),
        Value::Map(_) => {
            let entry = |entry: &Entry| Ok(format!("{:?}={}", entry.key.as_str(), identity(&entry.value)?));
            format!("{{{}}}", entries(value)?.into_iter().map(entry).collect::<Evaluated<Vec<_>>>()?.join(","))
        }
    })
}

pub fn are_equal(a: &Value, b: &Value) -> Evaluated<bool> {
    let is_empty = |value: &Value| value.as_str() == Some("");
    let has_known_part = |value: &Value| matches!(value, Value::Text(text) if !text.is_empty() && placeholder::hole(text.as_str()).is_none());
    match (a, b) {
        (Value::Unknown(_), _) => Err(mismatch(a)),
        (_, Value::Unknown(_)) => Err(mismatch(b)),
        _ if std::mem::discriminant(a) != std::mem::discriminant(b) => Ok(false),
        _ if (is_empty(a) && has_known_part(b)) || (is_empty(b) && has_known_part(a)) => Ok(false),
        _ => Ok(identity(a)? == identity(b)?),
    }
}

pub fn distinct(items: &[Value]) -> Evaluated<Vec<Value>> {
    let mut kept = indexmap::IndexMap::new();
    for item in items {
        kept.entry(identity(item)?).or_insert_with(|| item.clone());
    }
    Ok(kept.into_values().collect())
}

/// Each once, in the order in which Terraform goes through a set.
pub fn members(items: &[Value]) -> Evaluated<Vec<Value>> {
    let mut members = distinct(items)?;
    if members.iter().all(|member| matches!(member, Value::Number(_))) {
        members.sort_with(|a, b| number(a).unwrap_or_default().total_cmp(&number(b).unwrap_or_default()));
    } else {
        members.sort_with(|a, b| a.as_str().cmp(&b.as_str()));
    }
    Ok(members)
}

/// With each scalar replaced.
pub fn map_scalars(value: &Value, change: &impl Fn(&Traced) -> Traced) -> Value {
    match value {
        Value::Null | Value::Bool(_) | Value::Unknown(_) => value.clone(),
        Value::Number(text) => Value::Number(Arc::new(change(text))),
        Value::Text(text) => change(text).into(),
        Value::List(items) => items.iter().map(|item| map_scalars(item, change)).collect(),
        Value::Map(_) => {
            value.entries().map(|entry| (Traced::clone(&entry.key), map_scalars(&entry.value, change))).collect()
        }
    }
}

pub fn secret(value: &Value) -> Value {
    map_scalars(value, &|text| text.clone().secret_if(true))
}

/// A map with keys that nobody wrote.
pub fn object<'k>(entries: impl IntoIterator<Item = (&'k str, Value)>) -> Value {
    entries.into_iter().map(|(key, value)| (Traced::plain(key), value)).collect()
}
