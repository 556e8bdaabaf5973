//! JSON patches (RFC 6902), with the liberties that Kustomize takes.

use std::sync::Arc;

use super::values::{are_same, fits, get_mut, list_mut, map_mut, slot, word};
use crate::expand::traced::Traced;
use crate::expand::value::{Entry, Value};
use crate::source::{Span, limits, spelling};

pub(super) enum Failure {
    /// With the key of the operation that is at fault, and a clause that says why.
    Refused(&'static str, String),
    /// It lands in a hole, which it leaves as it is.
    Unknown,
    TooLarge,
}

/// `at` is the place of the operation's path, and `room` what it may still copy.
pub(super) fn apply(resource: &mut Value, operation: &Value, at: Span, room: &mut usize) -> Result<(), Failure> {
    let path = pointer(word(operation, "path"));
    let given = || operation.get("value").cloned().unwrap_or_default();
    let value = match word(operation, "op") {
        "add" | "replace" => given(),
        "remove" => return take(resource, &path, "path").map(drop),
        "move" => take(resource, &pointer(word(operation, "from")), "from")?,
        "copy" => read(resource, &pointer(word(operation, "from")), "from")?,
        "test" => {
            let is_met = are_same(&read(resource, &path, "path")?, &given());
            return is_met
                .then_some(())
                .ok_or_else(|| Failure::Refused("path", "the value here is another".to_owned()));
        }
        other => return Err(Failure::Refused("op", format!("there is no operation `{other}`"))),
    };
    // Only what is moved or copied can make a resource outgrow its files.
    let mut unbounded = usize::MAX;
    let room = if matches!(word(operation, "op"), "move" | "copy") { room } else { &mut unbounded };
    if !fits(&value, room, limits::NESTING.saturating_sub(path.len())) {
        return Err(Failure::TooLarge);
    }
    let Some((last, above)) = path.split_last() else {
        *resource = value;
        return Ok(());
    };
    // Kustomize keeps notes of its own in the annotations, so they are always there.
    if above == ["metadata", "annotations"] {
        get_mut(resource, "metadata").and_then(|metadata| slot(slot(metadata, "annotations", at)?, last, at));
    }
    let parent = descend(resource, above, "path")?;
    let (length, is_replaced) = (parent.items().len(), word(operation, "op") == "replace");
    if let Some(map) = map_mut(parent) {
        // A key that is not there may be replaced all the same.
        let (key, value) = (Arc::new(Traced::written(last, at)), value.under_name(last));
        map.insert(last.clone(), Entry { key, value });
        return Ok(());
    }
    let index =
        if is_replaced { index(last, length) } else { index(last, length + 1).or((last == "-").then_some(length)) };
    let Some((items, index)) = list_mut(parent).zip(index) else { return Err(absence(parent, last, "path")) };
    items.splice(index..index + usize::from(is_replaced), [value]);
    Ok(())
}

/// Whatever stands before the first slash is passed over.
fn pointer(text: &str) -> Vec<String> {
    text.split('/').skip(1).map(|part| part.replace("~1", "/").replace("~0", "~")).collect()
}

/// A negative one counts from the end.
fn index(part: &str, length: usize) -> Option<usize> {
    let number: isize = part.parse().ok()?;
    usize::try_from(number).ok().or_else(|| length.checked_add_signed(number)).filter(|&index| index < length)
}

fn descend<'v>(mut value: &'v mut Value, path: &[String], key: &'static str) -> Result<&'v mut Value, Failure> {
    for part in path {
        let index = index(part, value.items().len());
        if index.is_none() && value.get(part).is_none() {
            return Err(absence(value, part, key));
        }
        value = match index {
            Some(index) => list_mut(value).and_then(|items| items.get_mut(index)),
            None => get_mut(value, part),
        }
        .ok_or(Failure::Unknown)?;
    }
    Ok(value)
}

/// A key that a mapping lacks is null.
fn read(resource: &mut Value, path: &[String], key: &'static str) -> Result<Value, Failure> {
    let Some((last, above)) = path.split_last() else { return Ok(resource.clone()) };
    match descend(resource, above, key)? {
        parent @ Value::Map(_) => Ok(parent.get(last).cloned().unwrap_or_default()),
        parent => descend(parent, std::slice::from_ref(last), key).map(|value| value.clone()),
    }
}

fn take(resource: &mut Value, path: &[String], key: &'static str) -> Result<Value, Failure> {
    let (last, above) = path.split_last().ok_or_else(|| Failure::Refused(key, "the path is empty".to_owned()))?;
    let parent = descend(resource, above, key)?;
    let taken = match index(last, parent.items().len()) {
        Some(index) => list_mut(parent).map(|items| items.remove(index)),
        None => map_mut(parent).and_then(|map| map.swap_remove(last)).map(|entry| entry.value),
    };
    taken.ok_or_else(|| absence(parent, last, key))
}

fn absence(parent: &Value, part: &str, key: &'static str) -> Failure {
    let why = match (parent, spelling::nearest(part, parent.entries().map(|entry| entry.key.as_str()))) {
        (Value::Unknown(_), _) => return Failure::Unknown,
        (Value::List(items), _) => {
            format!("there is no `{part}` in a list of {}", spelling::count(items.len(), "item"))
        }
        (_, Some(meant)) => format!("there is no `{part}`; did you mean `{meant}`?"),
        _ => format!("there is no `{part}`"),
    };
    Failure::Refused(key, why)
}
