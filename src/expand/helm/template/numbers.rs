//! Arithmetic, and what Sprig takes for a number.

use std::sync::Arc;

use super::call::{Call, known, number};
use super::heap::{VALUE_STEPS, map_of};
use crate::expand::traced::Traced;
use crate::expand::value::{Entry, Value};
use crate::formats::yaml::Scalar;

/// Helm reads YAML by way of JSON, so that every number in it is a float.
pub fn with_floats(value: &Value) -> Value {
    match value {
        Value::Number(text) if !text.as_str().contains('.') => {
            let mut text = Traced::clone(text);
            text.push_str(".0");
            Value::Number(Arc::new(text))
        }
        Value::List(items) => items.iter().map(with_floats).collect(),
        Value::Map(map) => {
            map_of(map.values().map(|entry| Entry { value: with_floats(&entry.value), ..entry.clone() }))
        }
        _ => value.clone(),
    }
}

fn to_float(value: &Value) -> Option<f64> {
    match value {
        Value::Number(_) => number(value),
        Value::Text(_) | Value::Unknown(_) => Some(known(value)?.parse().unwrap_or(0.0)),
        _ => Some(f64::from(value.as_str() == Some("true"))),
    }
}

fn to_integer(value: &Value) -> Option<i64> {
    let Some(text) = known(value) else { return number(value).or_else(|| Some(to_float(value)? as i64)) };
    let whole = text.split_once('.').filter(|(_, zeros)| zeros.bytes().all(|digit| digit == b'0'));
    Some(Scalar { text: whole.map_or(text, |(whole, _)| whole).to_owned(), plain: true }.as_integer().unwrap_or(0))
}

pub(super) fn call(call: &mut Call<'_>, name: &str) -> Option<Value> {
    let integers = |join: fn(i64, i64) -> Option<i64>| {
        let (first, others) = call.arguments.split_first()?;
        others.iter().try_fold(to_integer(first)?, |sum, value| join(sum, to_integer(value)?))
    };
    let floats = |join: fn(f64, f64) -> f64| {
        let all = call.arguments.iter().map(to_float).collect::<Option<Vec<_>>>()?;
        // Sprig counts in decimals, so 0.1 and 0.2 make 0.3.
        call.float(format!("{:.14e}", all.into_iter().reduce(join)?).parse().ok()?)
    };
    let integer = match (name, call.arguments) {
        ("int" | "int64", [value]) => to_integer(value),
        ("atoi", [value]) => Some(known(value)?.parse().unwrap_or(0)),
        ("add1", [value]) => to_integer(value)?.checked_add(1),
        ("add", _) => integers(i64::checked_add),
        ("sub", [_, _]) => integers(i64::checked_sub),
        ("mul", _) => integers(i64::checked_mul),
        ("div", [_, _]) => integers(i64::checked_div),
        ("mod", [_, _]) => integers(i64::checked_rem),
        ("max" | "biggest", _) => integers(|a, b| Some(a.max(b))),
        ("min", _) => integers(|a, b| Some(a.min(b))),
        ("float64", [value]) => return call.float(to_float(value)?),
        ("floor", [value]) => return call.float(to_float(value)?.floor()),
        ("ceil", [value]) => return call.float(to_float(value)?.ceil()),
        ("addf", _) => return floats(|a, b| a + b),
        ("subf", _) => return floats(|a, b| a - b),
        ("mulf", _) => return floats(|a, b| a * b),
        ("divf", _) => return floats(|a, b| a / b),
        ("until", [end]) => return counted(call, 0, number(end)?, number::<i64>(end)?.signum()),
        ("untilStep", [start, end, step]) => return counted(call, number(start)?, number(end)?, number(step)?),
        _ => None,
    };
    Some(call.integer(integer?))
}

pub(super) fn counted(call: &mut Call<'_>, start: i64, end: i64, step: i64) -> Option<Value> {
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step));
    let numbers = numbers.take_while(|&number| (step > 0 && number < end) || (step < 0 && number > end));
    numbers.map(|number| call.heap.spend(2 * VALUE_STEPS).map(|()| call.integer(number))).collect()
}
