//! The operators and functions whose operands are all evaluated first.

use std::cmp::Ordering;

use indexmap::IndexSet;
use ipnetwork::IpNetwork;

use super::Value;
use super::types::{TEXT, Type};

type Applied = Result<Value, String>;

#[derive(Debug)]
pub(super) struct Function {
    /// An operator has CEL's own name for it, such as `_+_`.
    pub name: &'static str,
    /// The type of the result, if it takes operands of these types. A receiver is the first.
    pub result: fn(&[Type]) -> Option<Type>,
    pub apply: fn(&[Value]) -> Applied,
    /// Its operands are addresses or networks.
    pub takes_networks: bool,
}

const fn plain(name: &'static str, result: fn(&[Type]) -> Option<Type>, apply: fn(&[Value]) -> Applied) -> Function {
    Function { name, result, apply, takes_networks: false }
}

const fn of_networks(
    name: &'static str,
    result: fn(&[Type]) -> Option<Type>,
    apply: fn(&[Value]) -> Applied,
) -> Function {
    Function { name, result, apply, takes_networks: true }
}

pub(super) static FUNCTIONS: &[Function] = &[
    plain("!_", |t| matches!(t, [Type::Bool]).then_some(Type::Bool), |v| Ok(Value::Bool(!v[0].is_true()))),
    plain(
        "-_",
        |t| matches!(t, [Type::Int]).then_some(Type::Int),
        |v| calculate(&[Value::Int(0), v[0].clone()], i64::checked_sub),
    ),
    plain("_==_", alike, |v| Ok(Value::Bool(v[0] == v[1]))),
    plain("_!=_", alike, |v| Ok(Value::Bool(v[0] != v[1]))),
    plain("_<_", ordered, |v| compare(v, Ordering::is_lt)),
    plain("_<=_", ordered, |v| compare(v, Ordering::is_le)),
    plain("_>_", ordered, |v| compare(v, Ordering::is_gt)),
    plain("_>=_", ordered, |v| compare(v, Ordering::is_ge)),
    plain(
        "_+_",
        |t| t[0].join(&t[1]).filter(|sum| matches!(sum, Type::Int | Type::Text(_) | Type::List(_))).map(widen),
        add,
    ),
    plain("_-_", numbers, |v| calculate(v, i64::checked_sub)),
    plain("_*_", numbers, |v| calculate(v, i64::checked_mul)),
    plain("_/_", numbers, |v| calculate(v, i64::checked_div)),
    plain("_%_", numbers, |v| calculate(v, i64::checked_rem)),
    plain(
        "@in",
        |t| t[0].clone().list().join(&t[1]).map(|_| Type::Bool),
        |v| Ok(Value::Bool(v[1].items().contains(&v[0]))),
    ),
    plain("_[_]", |t| if let [Type::List(item), Type::Int] = t { Some((**item).clone()) } else { None }, index),
    plain("size", |t| matches!(t, [Type::Text(_) | Type::List(_)]).then_some(Type::Int), size),
    plain("contains", texts, |v| Ok(Value::Bool(v[0].as_text().contains(v[1].as_text())))),
    plain("startsWith", texts, |v| Ok(Value::Bool(v[0].as_text().starts_with(v[1].as_text())))),
    plain("endsWith", texts, |v| Ok(Value::Bool(v[0].as_text().ends_with(v[1].as_text())))),
    plain("lowerAscii", |t| text(t, TEXT), |v| Ok(Value::text(&v[0].as_text().to_ascii_lowercase()))),
    plain("upperAscii", |t| text(t, TEXT), |v| Ok(Value::text(&v[0].as_text().to_ascii_uppercase()))),
    plain("split", |t| texts(t).map(|_| TEXT.list()), split),
    plain("distinct", |t| matches!(t, [Type::List(_)]).then(|| t[0].clone()), distinct),
    plain(
        "string",
        |t| matches!(t, [Type::Bool | Type::Int | Type::Text(_)]).then_some(TEXT),
        |v| Ok(Value::text(&v[0].to_string())),
    ),
    plain(
        "int",
        |t| text(t, Type::Int),
        |v| v[0].as_text().parse().map(Value::Int).map_err(|_| format!("`{}` is not a number", v[0])),
    ),
    of_networks("inCidr", texts, |v| Ok(Value::Bool(holds(network(&v[1])?, network(&v[0])?)))),
    of_networks("cidrsOverlap", texts, overlap),
    of_networks("prefixLength", |t| text(t, Type::Int), |v| Ok(Value::Int(network(&v[0])?.prefix().into()))),
    of_networks("isIPv4", |t| text(t, Type::Bool), |v| Ok(Value::Bool(network(&v[0])?.is_ipv4()))),
];

fn alike(types: &[Type]) -> Option<Type> {
    types[0].join(&types[1]).map(|_| Type::Bool)
}

fn ordered(types: &[Type]) -> Option<Type> {
    numbers(types).or(texts(types)).map(|_| Type::Bool)
}

fn numbers(types: &[Type]) -> Option<Type> {
    matches!(types, [Type::Int, Type::Int]).then_some(Type::Int)
}

fn texts(types: &[Type]) -> Option<Type> {
    matches!(types, [Type::Text(_), Type::Text(_)]).then_some(Type::Bool)
}

fn text(types: &[Type], result: Type) -> Option<Type> {
    matches!(types, [Type::Text(_)]).then_some(result)
}

/// Two roles put together are no role.
fn widen(sum: Type) -> Type {
    if matches!(sum, Type::Text(_)) { TEXT } else { sum }
}

fn compare(values: &[Value], is_wanted: fn(Ordering) -> bool) -> Applied {
    Ok(Value::Bool(is_wanted(match values {
        [Value::Int(left), Value::Int(right)] => left.cmp(right),
        _ => values[0].as_text().cmp(values[1].as_text()),
    })))
}

fn calculate(values: &[Value], operation: fn(i64, i64) -> Option<i64>) -> Applied {
    let result = if let [Value::Int(left), Value::Int(right)] = values { operation(*left, *right) } else { None };
    result.map(Value::Int).ok_or_else(|| "it overflows, or divides by zero".to_owned())
}

fn add(values: &[Value]) -> Applied {
    match values {
        [Value::Text(left), Value::Text(right)] => Ok(Value::text(&format!("{left}{right}"))),
        [Value::List(left, _), Value::List(right, _)] => Ok(Value::list([&left[..], &right[..]].concat())),
        _ => calculate(values, i64::checked_add),
    }
}

fn index(values: &[Value]) -> Applied {
    let items = values[0].items();
    let position = if let Value::Int(position) = values[1] { usize::try_from(position).ok() } else { None };
    let item = position.and_then(|position| items.get(position)).cloned();
    item.ok_or_else(|| format!("a list of {} has no item {}", items.len(), values[1]))
}

fn size(values: &[Value]) -> Applied {
    let size = if let Value::Text(text) = &values[0] { text.chars().count() } else { values[0].items().len() };
    Ok(Value::Int(i64::try_from(size).unwrap_or(i64::MAX)))
}

fn split(values: &[Value]) -> Applied {
    let separator = values[1].as_text();
    let parts = values[0].as_text().split(separator).filter(|part| !(separator.is_empty() && part.is_empty()));
    Ok(Value::list(parts.map(Value::text).collect()))
}

fn distinct(values: &[Value]) -> Applied {
    Ok(Value::list(values[0].items().iter().collect::<IndexSet<_>>().into_iter().cloned().collect()))
}

/// An address is a network of one.
pub(super) fn network(value: &Value) -> Result<IpNetwork, String> {
    let text = value.as_text();
    // The crate alone would take `10.20/16`.
    let has_address = text.split('/').next().is_some_and(|address| address.parse::<std::net::IpAddr>().is_ok());
    let network = text.parse().ok().filter(|_| has_address);
    network.ok_or_else(|| format!("`{text}` is not an address or a network such as 10.20.0.0/24"))
}

fn holds(outer: IpNetwork, inner: IpNetwork) -> bool {
    outer.prefix() <= inner.prefix() && outer.contains(inner.ip())
}

fn overlap(values: &[Value]) -> Applied {
    let (left, right) = (network(&values[0])?, network(&values[1])?);
    Ok(Value::Bool(holds(left, right) || holds(right, left)))
}
