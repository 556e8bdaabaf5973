//! Filters of lists. An unknown item stays an item, unless the result depends on what it is.

use std::cmp::Ordering;

use indexmap::IndexMap;

use super::call::Call;
use crate::expand::jinja::failure::{FUEL, OrUnknown, Outcome, Stop, beyond_us, room_for};
use crate::expand::jinja::operators::{self, order};
use crate::expand::jinja::spelling::Notation;
use crate::expand::jinja::value::{Sought, Value};
use crate::expand::traced::Traced;
use crate::source::{SortOn, Span};

pub fn apply(call: Call<'_>) -> Outcome<Value> {
    let Call { name, value, arguments, at } = call;
    let all_lists = || [value].into_iter().chain(&arguments.positional).map(Value::items).collect::<Outcome<Vec<_>>>();
    let or_undefined = |item: Option<Value>| item.unwrap_or_else(|| Value::undefined(name, Sought::Other));
    Ok(match name {
        "length" | "count" => {
            Value::count(value.str().map(|it| it.chars().count()).or_else(|_| value.items().map(|it| it.len()))?)
        }
        "list" => Value::list(value.items()?),
        "first" => or_undefined(value.items()?.into_iter().next()),
        "last" => or_undefined(value.items()?.pop()),
        "reverse" if matches!(value, Value::Text(_)) => operators::slice(value, None, None, -1)?,
        "reverse" => Value::list(value.items()?.into_iter().rev()),
        "flatten" => {
            let levels = usize::try_from(call.integer(0, "levels", -1)?).unwrap_or(usize::MAX);
            let mut flat = flattened(&Value::list(value.items()?), levels);
            // An unknown item may be a list of any length.
            flat.iter().try_for_each(|item| if let Value::Unknown(_) = item { Err(item.unfit()) } else { Ok(()) })?;
            flat.retain(|item| !matches!(item, Value::None));
            Value::list(flat)
        }
        "union" | "intersect" | "difference" => {
            let (mut own, other) = (distinct(value.items()?, at)?, distinct(call.required(0, "b")?.items()?, at)?);
            match name {
                "union" => own.extend(other),
                _ => own.retain(|key, _| other.contains_key(key) == (name == "intersect")),
            }
            Value::list(own.into_values())
        }
        "zip" => {
            let lists = all_lists()?;
            let row = |at: usize| Value::list(lists.iter().map(|list| list[at].clone()));
            Value::list((0..lists.iter().map(Vec::len).min().unwrap_or(0)).map(row))
        }
        "product" if arguments.named.is_empty() => Value::list(product(all_lists()?)?),
        "subelements" => Value::list(subelements(value, call.required(0, "subelements")?.str()?)?),
        "batch" if arguments.positional.len() == 1 => {
            let size = usize::try_from(call.integer(0, "", 0)?).ok().filter(|&size| size > 0).or_unknown()?;
            Value::list(value.items()?.chunks(size).map(|chunk| Value::list(chunk.to_vec())))
        }
        _ => return Err(Stop::NoSuchFilter),
    })
}

/// Filters that look at each item's key, which is the item itself or one of its attributes.
pub fn by_keys(call: Call<'_>, mut keyed: Vec<(Value, Value)>) -> Outcome<Value> {
    let Call { name, arguments, at, .. } = call;
    match name {
        "join" => {
            let separator = arguments.get(0, "d").map(|separator| separator.string(at)).unwrap_or_default();
            room_for(keyed.len().saturating_mul(8 * separator.weight()))?;
            let parts: Vec<_> = keyed.iter().map(|(key, _)| key.string(at)).collect();
            return Ok(Value::of_text(Traced::join(&parts, &Traced::plain(separator.as_str()))));
        }
        "sum" if matches!(arguments.named("start"), Some(Value::List(_))) => {
            let lists = arguments.named("start").into_iter().chain(keyed.iter().map(|(key, _)| key)).map(Value::items);
            return Ok(Value::list(lists.collect::<Outcome<Vec<_>>>()?.into_iter().flatten()));
        }
        "sum" => {
            let start = arguments.named("start").cloned().unwrap_or(Value::count(0));
            return keyed
                .iter()
                .try_fold(start, |sum, (key, _)| key.float().and_then(|_| operators::binary("+", &sum, key, at)));
        }
        "unique" => {
            let mut seen = IndexMap::new();
            for (key, item) in keyed {
                seen.entry(identity(&key, at)?.to_lowercase()).or_insert(item);
            }
            return Ok(Value::list(seen.into_values()));
        }
        _ => {}
    }
    if !call.flag(usize::MAX, "case_sensitive")? && name != "groupby" {
        keyed
            .iter_mut()
            .for_each(|(key, _)| *key = key.str().map_or(key.clone(), |it| Value::plain(&it.to_lowercase())));
    }
    // Sorting needs an order among all the keys, which texts have, and numbers.
    let is_text = keyed.first().is_some_and(|(key, _)| matches!(key, Value::Text(_)));
    keyed.iter().try_for_each(|(key, _)| if is_text { key.str().map(drop) } else { key.integer().map(drop) })?;
    let is_reversed = name == "max" || (name == "sort" && call.flag(0, "reverse")?);
    keyed.sort_with(|(a, _), (b, _)| if is_reversed { order(b, a) } else { order(a, b) }.unwrap_or(Ordering::Equal));
    let items = |part: &[(Value, Value)]| Value::list(part.iter().map(|(_, item)| item.clone()));
    match name {
        "sort" => Ok(items(&keyed)),
        "groupby" => {
            let groups = keyed.chunk_by(|(a, _), (b, _)| matches!(a.equals(b), Ok(true)));
            Ok(Value::list(groups.map(|group| Value::list([group[0].0.clone(), items(group)]))))
        }
        _ => keyed.into_iter().next().map(|(_, item)| item).or_unknown(),
    }
}

/// A text that two values share only if they are equal.
fn identity(value: &Value, at: Span) -> Outcome<String> {
    Value::from(value.spelt(Notation::Json, at)).key()
}

fn distinct(items: Vec<Value>, at: Span) -> Outcome<IndexMap<String, Value>> {
    items.into_iter().map(|item| Ok((identity(&item, at)?, item))).collect()
}

/// The items of a list, with those of the lists in it down to so many levels.
pub fn flattened(list: &Value, levels: usize) -> Vec<Value> {
    let Value::List(list) = list else { return vec![list.clone()] };
    let items = |item: &Value| if levels > 0 { flattened(item, levels - 1) } else { vec![item.clone()] };
    list.0.borrow().iter().flat_map(items).collect()
}

pub fn product(lists: Vec<Vec<Value>>) -> Outcome<Vec<Value>> {
    if lists.iter().map(|list| list.len().max(1)).fold(lists.len(), usize::saturating_mul) > FUEL / 4 {
        return Err(Stop::TooMuch);
    }
    let rows = lists.iter().fold(vec![Vec::new()], |rows: Vec<Vec<Value>>, list| {
        rows.iter()
            .flat_map(|row| list.iter().map(move |item| [&row[..], std::slice::from_ref(item)].concat()))
            .collect()
    });
    Ok(rows.into_iter().map(Value::list).collect())
}

/// Each item with each of the items that it holds under a path. One that lacks the path is left out.
pub fn subelements(list: &Value, path: &str) -> Outcome<Vec<Value>> {
    let mut pairs = Vec::new();
    for item in if let Value::Map(_) = list { return Err(beyond_us(())) } else { list.items()? } {
        let inner = path.split('.').try_fold(item.known()?.clone(), |value, key| value.get(key));
        pairs.extend(
            inner.map_or(Ok(Vec::new()), |it| it.items())?.into_iter().map(|it| Value::list([item.clone(), it])),
        );
    }
    Ok(pairs)
}
