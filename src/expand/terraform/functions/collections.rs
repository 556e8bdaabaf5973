//! Functions of lists, sets and maps, and conversions.

use super::call::{Answer, Call};
use crate::expand::terraform::evaluator::Evaluator;
use crate::expand::terraform::expressions::member;
use crate::expand::terraform::types::primitive;
use crate::expand::terraform::values::{self, Evaluated, Failure, boolean, computed_number, integer};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::SortOn;
use crate::source::spelling::count;

/// Terraform's own bound on `range`.
const LONGEST_RANGE: usize = 1024;

impl Evaluator<'_, '_> {
    pub(super) fn on_collections(&mut self, call: Call<'_>) -> Answer {
        let lists = || call.arguments.iter().map(values::list).collect::<Evaluated<Vec<_>>>();
        Ok(Some(match call.name {
            "length" => integer(match call.value(0)? {
                Value::List(items) => items.len(),
                map @ Value::Map(_) => self.pairs(map, call.at)?.len(),
                text => values::known(text)?.chars().count(),
            }),
            "element" => {
                let (items, index) = (call.list(0)?, call.whole_number(1)?);
                items[index.checked_rem_euclid(items.len() as i64).ok_or(Failure::Invalid)? as usize].clone()
            }
            "lookup" => match member(call.value(0)?, call.known(1)?, call.at) {
                Err(Failure::Invalid) => call.value(2)?.clone(),
                found => found?,
            },
            "keys" => values::entries(call.value(0)?)?.iter().map(|entry| Value::Text(entry.key.clone())).collect(),
            "values" => values::entries(call.value(0)?)?.iter().map(|entry| entry.value.clone()).collect(),
            "merge" => {
                let maps = || call.arguments.iter().filter(|map| !matches!(map, Value::Null));
                maps()
                    .find(|map| !matches!(map, Value::Map(_)))
                    .map_or(Ok(()), |other| Err(values::mismatch(other)))?;
                maps().flat_map(Value::entries).map(|entry| (Traced::clone(&entry.key), entry.value.clone())).collect()
            }
            "zipmap" => zipped(call.list(0)?, call.list(1)?)?,
            "concat" => lists()?.concat().into_iter().collect(),
            "list" => call.arguments.iter().cloned().collect(),
            "flatten" => {
                let mut flat = Vec::new();
                flatten(call.list(0)?, &mut flat)?;
                flat.into_iter().collect()
            }
            "compact" => {
                let mut kept = Vec::new();
                for item in call.list(0)? {
                    kept.extend((!is_absent(item)?).then(|| item.clone()));
                }
                kept.into_iter().collect()
            }
            "coalesce" => first_where(call.arguments, |item| Ok(!is_absent(item)?))?.ok_or(Failure::Invalid)?.1,
            "coalescelist" => {
                first_where(call.arguments, |item| Ok(!values::list(item)?.is_empty()))?.ok_or(Failure::Invalid)?.1
            }
            "contains" => {
                boolean(first_where(call.list(0)?, |item| values::are_equal(item, call.value(1)?))?.is_some())
            }
            "index" => integer(
                first_where(call.list(0)?, |item| values::are_equal(item, call.value(1)?))?.ok_or(Failure::Invalid)?.0,
            ),
            "anytrue" => boolean(first_where(call.list(0)?, values::truth)?.is_some()),
            "alltrue" => boolean(first_where(call.list(0)?, |item| Ok(!values::truth(item)?))?.is_none()),
            "distinct" => values::distinct(call.list(0)?)?.into_iter().collect(),
            "reverse" => call.list(0)?.iter().rev().cloned().collect(),
            "sort" => {
                let mut items = call
                    .list(0)?
                    .iter()
                    .map(|item| values::known(item).and(values::text(item)))
                    .collect::<Evaluated<Vec<_>>>()?;
                items.sort_on(|item| item.as_str());
                items.into_iter().map(|item| Value::from(item.clone())).collect()
            }
            "slice" => {
                call.list(0)?.get(call.size(1)?..call.size(2)?).ok_or(Failure::Invalid)?.iter().cloned().collect()
            }
            "chunklist" => {
                let size = Some(call.size(1)?).filter(|&size| size > 0).unwrap_or(usize::MAX);
                call.list(0)?.chunks(size).map(|chunk| chunk.iter().cloned().collect::<Value>()).collect()
            }
            "one" => match call.list(0)? {
                [] => Value::Null,
                [only] => only.clone(),
                _ => return Err(Failure::Invalid),
            },
            "range" => {
                let numbers = range(call)?;
                self.room_for_items(numbers.items().len(), call.at)?;
                numbers
            }
            "setproduct" => {
                let lists = lists()?;
                let size = lists.iter().fold(1_usize, |size, list| size.saturating_mul(list.len().max(1)));
                self.room_for_items(size, call.at)?;
                self.spend(size * lists.len() * lists.len(), call.at)?;
                let rows = lists.iter().fold(vec![Vec::new()], |rows, list| {
                    rows.iter()
                        .flat_map(|row| list.iter().map(|item| [row, std::slice::from_ref(item)].concat()))
                        .collect()
                });
                rows.into_iter().map(Value::from_iter).collect()
            }
            "toset" => self.set_of(call.list(0)?)?,
            "setunion" => self.set_of(&lists()?.concat())?,
            "setsubtract" | "setintersection" => {
                let mut kept = call.list(0)?.to_vec();
                for other in &lists()?[1..] {
                    let other = other.iter().map(values::identity).collect::<Evaluated<rustc_hash::FxHashSet<_>>>()?;
                    kept.retain(|item| {
                        values::identity(item)
                            .map_or(true, |item| other.contains(&item) == (call.name == "setintersection"))
                    });
                }
                self.set_of(&kept)?
            }
            "tolist" => call.list(0)?.iter().cloned().collect(),
            "tomap" | "nonsensitive" | "ephemeralasnull" => call.value(0)?.clone(),
            "sensitive" => values::secret(call.value(0)?),
            "tostring" | "tonumber" | "tobool" => match call.value(0)? {
                Value::Null => Value::Null,
                value => primitive(value, &call.name[2..])
                    .map_or_else(|| values::known(value).and(Err(Failure::Invalid)), Ok)?,
            },
            _ => return Ok(None),
        }))
    }
}

fn is_absent(value: &Value) -> Evaluated<bool> {
    Ok(matches!(value, Value::Null) || values::are_equal(value, &Traced::default().into())?)
}

fn first_where(items: &[Value], fits: impl Fn(&Value) -> Evaluated<bool>) -> Evaluated<Option<(usize, Value)>> {
    for (index, item) in items.iter().enumerate() {
        if fits(item)? {
            return Ok(Some((index, item.clone())));
        }
    }
    Ok(None)
}

fn zipped(keys: &[Value], items: &[Value]) -> Evaluated {
    if keys.len() != items.len() {
        let message = format!("zipmap is given {} and {}", count(keys.len(), "key"), count(items.len(), "value"));
        return Err(Failure::Refused(message, items.first().and_then(values::place)));
    }
    keys.iter().zip(items).map(|(key, item)| Ok((values::text(key)?.clone(), item.clone()))).collect()
}

/// An unknown item may be a list of any length.
fn flatten(items: &[Value], flat: &mut Vec<Value>) -> Evaluated<()> {
    items.iter().try_for_each(|item| match item {
        Value::List(inner) => flatten(inner, flat),
        Value::Unknown(_) => Err(values::mismatch(item)),
        _ => {
            flat.push(item.clone());
            Ok(())
        }
    })
}

fn range(call: Call<'_>) -> Evaluated {
    let given = call.arguments.iter().map(values::number).collect::<Evaluated<Vec<_>>>()?;
    let towards = |start: f64, limit: f64| if limit < start { -1.0 } else { 1.0 };
    let (start, limit, step) = match given[..] {
        [limit] => (0.0, limit, towards(0.0, limit)),
        [start, limit] => (start, limit, towards(start, limit)),
        [start, limit, step] => (start, limit, step),
        _ => return Err(Failure::Invalid),
    };
    let length = ((limit - start) / step).ceil();
    if !(0.0..=LONGEST_RANGE as f64).contains(&length) {
        return Err(Failure::Invalid);
    }
    let first = &call.arguments[..usize::from(given.len() > 1)];
    (0..length as usize).map(|index| computed_number(start + step * index as f64, call.at, first)).collect()
}
