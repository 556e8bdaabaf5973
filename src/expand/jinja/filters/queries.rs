//! `json_query`, for paths such as `nodes[?role=='master'].ip`. Any other query is unknown.

use super::call::Call;
use super::lists::flattened;
use crate::expand::jinja::failure::{OrUnknown, Outcome, Stop, beyond_us};
use crate::expand::jinja::operators;
use crate::expand::jinja::value::Value;

const LONGEST: usize = 200;

pub fn apply(call: Call<'_>) -> Outcome<Value> {
    if call.name != "json_query" {
        return Err(Stop::NoSuchFilter);
    }
    let query = Some(call.required(0, "expr")?.str()?).filter(|query| query.len() <= LONGEST).or_unknown()?;
    query.split('|').try_fold(call.value.clone(), |value, stage| {
        // `[]` ends the projections before it, flattens their result, and begins another.
        let mut paths = stage.trim().split("[]");
        let first = follow(&value, paths.next().unwrap_or_default())?;
        paths.try_fold(first, |value, path| match value.known()? {
            Value::List(_) => project(flattened(&value, 1), path),
            _ => Ok(Value::None),
        })
    })
}

fn project(items: Vec<Value>, path: &str) -> Outcome<Value> {
    let found = items.iter().map(|item| follow(item, path)).collect::<Outcome<Vec<_>>>()?;
    Ok(Value::list(found.into_iter().filter(|value| !matches!(value, Value::None))))
}

fn follow(value: &Value, path: &str) -> Outcome<Value> {
    let path = path.strip_prefix('.').unwrap_or(path);
    if path.is_empty() {
        return Ok(value.clone());
    }
    if let Value::Unknown(_) | Value::Lazy(_) = value {
        return Err(value.unfit());
    }
    if let Some(rest) = path.strip_prefix('*') {
        return project(value.entries()?.into_values().map(|(_, value)| value).collect(), rest);
    }
    let Some((inside, rest)) = path.strip_prefix('[').and_then(|path| path.split_once(']')) else {
        let (key, rest) = path.split_at(path.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(path.len()));
        return if key.is_empty() { Err(beyond_us(())) } else { follow(&value.get(key).unwrap_or(Value::None), rest) };
    };
    let Value::List(_) = value else { return Ok(Value::None) };
    let items = value.items()?;
    match (inside, inside.strip_prefix('?')) {
        ("*", _) => project(items, rest),
        (_, Some(condition)) => {
            let (key, wanted) = condition.split_once("==").or(condition.split_once("!=")).or_unknown()?;
            let wanted = wanted.trim().strip_prefix(['\'', '`']).and_then(|it| it.strip_suffix(['\'', '`']));
            let wanted = wanted.filter(|it| !it.contains(['\'', '`', '"'])).or_unknown()?;
            let mut kept = Vec::new();
            for item in items {
                let is_same =
                    follow(&item, key.trim())?.key()?.replace("True", "true").replace("False", "false") == wanted;
                kept.extend((is_same == condition.contains("==")).then_some(item));
            }
            project(kept, rest)
        }
        _ => {
            let index = operators::index(inside.parse().map_err(beyond_us)?, items.len());
            follow(&index.map_or(Value::None, |index| items[index].clone()), rest)
        }
    }
}
