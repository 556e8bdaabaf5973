//! Python's operators. The sizes of the operands must have been asked.

use std::cmp::Ordering;

use super::failure::{FUEL, OrUnknown, Outcome, Stop, beyond_us, room_for};
use super::formats;
use super::value::Value;
use crate::expand::traced::Traced;
use crate::source::{Span, placeholder};

pub fn binary(operator: &str, left: &Value, right: &Value, at: Span) -> Outcome<Value> {
    use Value::{Integer, List, Text, Undefined, Unknown};
    Ok(match (operator, left, right) {
        ("==" | "!=", Undefined(_), other) | ("==" | "!=", other, Undefined(_)) if !other.is_undefined() => {
            other.known().map(|_| operator == "!=")?.into()
        }
        ("==" | "!=", ..) => (left.equals(right)? == (operator == "==")).into(),
        ("<", ..) => order(left, right)?.is_lt().into(),
        ("<=", ..) => order(left, right)?.is_le().into(),
        (">", ..) => order(left, right)?.is_gt().into(),
        (">=", ..) => order(left, right)?.is_ge().into(),
        ("in", ..) => contains(right, left)?.into(),
        ("~", ..) | ("+", Text(_), Text(_) | Unknown(_)) | ("+", Unknown(_), Text(_)) => {
            Traced::join([&left.string(at), &right.string(at)], &Traced::default()).into()
        }
        ("+", List(_), List(_)) => Value::list(left.items()?.into_iter().chain(right.items()?)),
        ("%", Text(_), _) => formats::percent(left.text()?, right, at)?.into(),
        ("*", Text(text), Integer(times, _)) | ("*", Integer(times, _), Text(text)) => {
            let times = usize::try_from(*times).unwrap_or(0);
            room_for(text.len().saturating_mul(times))?;
            Traced::computed(text.as_str().repeat(times), at, [&**text]).into()
        }
        ("*", List(_), Integer(times, _)) => {
            let items = left.items()?;
            let length = items.len().saturating_mul(usize::try_from(*times).unwrap_or(0));
            Value::list(items.into_iter().cycle().take(Some(length).filter(|&it| it <= FUEL).ok_or(Stop::TooMuch)?))
        }
        _ => arithmetic(operator, left.known()?, right.known()?)?.made_of(at, [left, right]),
    })
}

fn arithmetic(operator: &str, left: &Value, right: &Value) -> Outcome<Value> {
    if let (Ok(a), Ok(b), false) = (left.integer(), right.integer(), operator == "/") {
        // Python rounds down, and gives a remainder the sign of the divisor.
        let remainder =
            || a.checked_rem(b).map(|rest| if rest != 0 && (rest < 0) != (b < 0) { rest + b } else { rest });
        let result = match operator {
            "+" => a.checked_add(b),
            "-" => a.checked_sub(b),
            "*" => a.checked_mul(b),
            "%" => remainder(),
            "//" => remainder().and_then(|rest| a.checked_sub(rest)?.checked_div(b)),
            _ => u32::try_from(b).ok().and_then(|power| a.checked_pow(power)),
        };
        return Ok(Value::Integer(result.or_unknown()?, None));
    }
    let (a, b) = (left.float()?, right.float()?);
    let result = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "//" => (a / b).floor(),
        "%" => a - b * (a / b).floor(),
        _ => a.powf(b),
    };
    result.is_finite().then_some(Value::Float(result, None)).or_unknown()
}

pub fn order(left: &Value, right: &Value) -> Outcome<Ordering> {
    match (left.known()?, right.known()?) {
        (Value::Text(a), Value::Text(b)) => Ok(a.as_str().cmp(b.as_str())),
        (Value::List(_), Value::List(_)) => {
            let (a, b) = (left.items()?, right.items()?);
            let first = a.iter().zip(&b).map(|(a, b)| order(a, b)).find(|it| !matches!(it, Ok(Ordering::Equal)));
            first.unwrap_or(Ok(a.len().cmp(&b.len())))
        }
        _ => left.float()?.partial_cmp(&right.float()?).or_unknown(),
    }
}

/// What is found among the known parts is there, whatever the others are.
pub fn contains(whole: &Value, part: &Value) -> Outcome<bool> {
    if let Value::Text(text) = whole {
        let part = part.str()?;
        let is_found =
            text.as_str().contains(part) && placeholder::holes(text.as_str()).all(|hole| !hole.contains(part));
        return if is_found { Ok(true) } else { whole.known().map(|_| false) };
    }
    let mut answer = Ok(false);
    for item in whole.items()? {
        match item.equals(part) {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            unknown => answer = unknown,
        }
    }
    answer
}

/// A negative one counts from the end.
pub fn index(index: i64, length: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + length as i64 } else { index }).ok().filter(|&index| index < length)
}

pub fn slice(value: &Value, start: Option<i64>, end: Option<i64>, step: i64) -> Outcome<Value> {
    let items = value.items()?;
    let length = items.len() as i64;
    let (lowest, highest) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let bound = |at: i64| (if at < 0 { at + length } else { at }).clamp(lowest, highest);
    let stride = usize::try_from(step.unsigned_abs()).ok().filter(|&stride| stride > 0).or_unknown()?;
    let indexes: Vec<i64> = match step > 0 {
        true => (start.map_or(lowest, bound)..end.map_or(highest, bound)).step_by(stride).collect(),
        false => (end.map_or(lowest, bound) + 1..=start.map_or(highest, bound)).rev().step_by(stride).collect(),
    };
    let chosen = indexes.into_iter().map(|index| &items[index as usize]);
    match value {
        Value::List(_) => Ok(Value::list(chosen.cloned())),
        Value::Text(_) => Ok(Traced::join(chosen.filter_map(Value::origin), &Traced::default()).into()),
        _ => Err(beyond_us(())),
    }
}
