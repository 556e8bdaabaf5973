//! Filters of mappings, and those that write and read YAML and JSON.

use super::call::Call;
use super::lists::flattened;
use crate::expand::emit::Keys;
use crate::expand::jinja::failure::{OrUnknown, Outcome, Stop, beyond_us};
use crate::expand::jinja::spelling::Notation;
use crate::expand::jinja::value::{Entries, Value};

pub fn apply(call: Call<'_>) -> Outcome<Value> {
    let Call { name, value, arguments, at } = call;
    let field = |index, name, default| arguments.get(index, name).map_or(Ok(default), Value::str);
    Ok(match name {
        "combine" => {
            let others = flattened(&Value::list(arguments.positional.clone()), 1);
            let mut combined = Entries::default();
            for map in flattened(value, 0).iter().chain(&others) {
                merge(
                    &mut combined,
                    map.entries()?,
                    call.flag(usize::MAX, "recursive")?,
                    field(usize::MAX, "list_merge", "replace")?,
                )?;
            }
            Value::of_entries(combined)
        }
        "dict2items" => {
            let names = [field(0, "key_name", "key")?, field(1, "value_name", "value")?];
            Value::list(
                value.entries()?.into_values().map(|(key, value)| Value::record(names.into_iter().zip([key, value]))),
            )
        }
        "items2dict" => {
            let (key, own) = (field(0, "key_name", "key")?, field(1, "value_name", "value")?);
            let entry = |item: &Value| item.get(key).zip(item.get(own)).ok_or_else(|| item.unfit());
            Value::map(value.items()?.iter().map(entry).collect::<Outcome<Vec<_>>>()?)?
        }
        "items" | "dictsort" if arguments.all().next().is_none() => {
            let mut entries = value.entries()?;
            if name == "dictsort" {
                entries.sort_by_cached_key(|text, (key, _)| (key.integer().ok(), text.to_lowercase()));
            }
            Value::list(entries.into_values().map(|(key, value)| Value::list([key, value])))
        }
        "to_json" | "tojson" | "to_nice_json" | "to_yaml" | "to_nice_yaml" if matches!(value, Value::Unknown(_)) => {
            value.clone()
        }
        "to_json" | "tojson" | "to_nice_json" => value.spelt(Notation::Json, at).into(),
        "to_yaml" | "to_nice_yaml" => {
            let inner =
                value.entries().map(|it| it.into_values().map(|(_, value)| value).collect()).or_else(|_| value.items());
            let is_flat =
                value.is_collection() && inner.is_ok_and(|inner: Vec<_>| !inner.iter().any(Value::is_collection));
            if name == "to_yaml" && is_flat && arguments.named("default_flow_style").is_none() {
                let mut line = value.spelt(Notation::Json, at);
                line.push_str("\n");
                return Ok(line.into());
            }
            let is_sorted = arguments.named("sort_keys").map_or(Ok(true), Value::truth)?;
            value.as_yaml(if is_sorted { Keys::Sorted } else { Keys::AsWritten }, at)?.into()
        }
        "from_json" | "from_yaml" | "from_yaml_all" => match value {
            Value::Text(text) if name == "from_yaml_all" => Value::list(Value::parsed(text, at)?),
            Value::Text(text) if name == "from_yaml" || text.as_str().trim_start().starts_with(['{', '[', '"']) => {
                Some(Value::parsed(text, at)?).filter(|it| it.len() < 2).or_unknown()?.pop().unwrap_or(Value::None)
            }
            Value::Text(_) => return Err(value.unfit()),
            _ => value.clone(),
        },
        "type_debug" => Value::plain(match value.known()? {
            Value::List(_) => "list",
            Value::Map(_) => "dict",
            Value::Integer(..) => "int",
            Value::Bool(..) => "bool",
            _ => return Err(beyond_us(())),
        }),
        _ => return Err(Stop::NoSuchFilter),
    })
}

fn merge(entries: &mut Entries, others: Entries, is_recursive: bool, lists: &str) -> Outcome<()> {
    for (text, (key, value)) in others {
        let merged = match (entries.get(&text).map(|(_, earlier)| earlier), &value) {
            (Some(earlier @ Value::Map(_)), Value::Map(_)) if is_recursive => {
                let mut inner = earlier.entries()?;
                merge(&mut inner, value.entries()?, true, lists)?;
                Value::of_entries(inner)
            }
            (Some(unknown @ Value::Unknown(_)), Value::Map(_)) if is_recursive => unknown.clone(),
            (Some(earlier @ Value::List(_)), Value::List(_)) if lists != "replace" => match lists {
                "append" => Value::list(earlier.items()?.into_iter().chain(value.items()?)),
                "prepend" => Value::list(value.items()?.into_iter().chain(earlier.items()?)),
                "keep" => earlier.clone(),
                _ => Value::unknown("list_merge"),
            },
            _ => value,
        };
        entries.insert(text, (key, merged));
    }
    Ok(())
}
