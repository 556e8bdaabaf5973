//! Functions of maps, the methods of `.Files`, and YAML and JSON.

use std::sync::Arc;

use ignore::gitignore::GitignoreBuilder;

use super::call::{Call, known, number, string, truth};
use super::heap::{Heap, VALUE_STEPS, map_of};
use super::numbers::with_floats;
use super::print::{show, without_point};
use crate::expand::draft::Draft;
use crate::expand::emit::{self, Keys};
use crate::expand::traced::Traced;
use crate::expand::value::{Entry, Value};
use crate::formats::yaml;

/// What one more text to parse costs, besides its bytes.
pub(super) const FILE_STEPS: usize = 100;

pub(super) fn call(call: &mut Call<'_>, name: &str) -> Option<Value> {
    let heap = &mut *call.heap;
    let get = |heap: &Heap, map: &Value, key: &Value| Some(heap.map(map)?.get(known(key)?).map(|it| it.value.clone()));
    let made = match (name, call.arguments) {
        ("index", [value, keys @ ..]) => {
            return keys.iter().try_fold(value.clone(), |value, key| match &value {
                Value::List(items) => items.get(number::<usize>(key)?).cloned(),
                _ => get(heap, &value, key).map(Option::unwrap_or_default),
            });
        }
        ("get" | "Get" | "GetBytes", [map, key]) => {
            return Some(get(heap, map, key)?.unwrap_or_else(|| Traced::default().into()));
        }
        ("hasKey", [map, key]) => return Some(truth(get(heap, map, key)?.is_some())),
        ("dig", [keys @ .., fallback, map]) => {
            let step = |found: Option<Value>, key| found.map_or(Some(None), |map| get(heap, &map, key));
            return Some(keys.iter().try_fold(Some(map.clone()), step)?.unwrap_or_else(|| fallback.clone()));
        }
        ("set", [map, key, value]) => {
            let entry = Entry { key: Arc::new(string(key)?.clone()), value: value.clone() };
            heap.change(map)?.insert(entry.key.as_str().to_owned(), entry);
            return Some(map.clone());
        }
        ("unset", [map, key]) => {
            heap.change(map)?.swap_remove(known(key)?);
            return Some(map.clone());
        }
        ("merge" | "mergeOverwrite", [target, others @ ..]) => {
            let target = if let Value::Null = target { &map_of([]) } else { target };
            others.iter().try_for_each(|other| merge(heap, target, other, name != "merge", 0))?;
            return Some(target.clone());
        }
        ("deepCopy", [value]) => return heap.copy(value, Traced::clone, 0),
        ("AsMap", [map]) => return Some(map.clone()),
        ("toYaml" | "toYamlPretty" | "AsConfig", [value]) => {
            let text = written(heap, value, emit::yaml)?;
            return Some(text.part(text.as_str().strip_suffix('\n')?).into());
        }
        ("toJson" | "toRawJson" | "toPrettyJson", [value]) => return written(heap, value, emit::json).map(Value::from),
        ("fromYaml" | "fromJson", [text]) => match read(call, string(text)?)? {
            Value::Null => map_of([]),
            value => Some(value).filter(|value| matches!(value, Value::Map(_)))?,
        },
        ("fromYamlArray" | "fromJsonArray", [text]) => match read(call, string(text)?)? {
            Value::Null => Value::List(Arc::default()),
            value => Some(value).filter(|value| matches!(value, Value::List(_)))?,
        },
        ("dict", all) => {
            let value = |pair: &[Value]| pair.get(1).cloned().unwrap_or_else(|| Traced::default().into());
            all.chunks(2).map(|pair| Some((show(heap, &pair[0])?, value(pair)))).collect::<Option<_>>()?
        }
        ("keys" | "values", maps) => {
            let entries = maps.iter().map(|map| heap.entries(map)).collect::<Option<Vec<_>>>()?.into_iter().flatten();
            entries.map(|entry| if name == "keys" { Value::Text(entry.key) } else { entry.value }).collect()
        }
        ("pluck", [key, maps @ ..]) => {
            maps.iter().map(|map| get(heap, map, key)).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect()
        }
        ("pick" | "omit", [map, keys @ ..]) => {
            let keys = keys.iter().map(known).collect::<Option<rustc_hash::FxHashSet<_>>>()?;
            map_of(heap.entries(map)?.into_iter().filter(|it| keys.contains(it.key.as_str()) == (name == "pick")))
        }
        ("Glob", [files, pattern]) => {
            heap.spend_bytes(FILE_STEPS * (FILE_STEPS + known(pattern)?.len()))?;
            let glob = GitignoreBuilder::new("").add_line(None, &format!("/{}", known(pattern)?)).ok()?.build().ok()?;
            map_of(heap.entries(files)?.into_iter().filter(|file| glob.matched(file.key.as_str(), false).is_ignore()))
        }
        ("Lines", [files, path]) => {
            let file = get(heap, files, path)??;
            let text = file.text()?;
            let line = |line| heap.spend(VALUE_STEPS).map(|()| Value::from(text.part(line)));
            text.as_str().split_terminator('\n').map(line).collect::<Option<_>>()?
        }
        _ => return None,
    };
    call.heap.keep(made)
}

fn written(
    heap: &mut Heap,
    value: &Value,
    write: fn(&Value, Keys, usize) -> Result<Traced, emit::TooLong>,
) -> Option<Traced> {
    const MOST_BYTES: usize = 16 << 20;
    let copy = heap.copy(value, without_point, 0).filter(|copy| !matches!(copy, Value::Unknown(_)))?;
    write(&copy, Keys::Sorted, MOST_BYTES).inspect_err(|_| heap.steps = usize::MAX).ok()
}

fn read(call: &mut Call<'_>, text: &Traced) -> Option<Value> {
    // Each byte may become a value.
    call.heap.spend(FILE_STEPS + VALUE_STEPS * text.len() / 4)?;
    let file = Draft::scratch(call.sources, call.sources.file(call.at.file), text.clone());
    let parsed = Some(yaml::parse(file)).filter(|parsed| parsed.defect.is_none())?;
    let value = parsed.documents.first().map_or(Value::Null, |root| with_floats(&Value::of_yaml(file, root)));
    // Aliases may have made much of little.
    call.heap.copy(&value, Traced::clone, 0)
}

/// As mergo does: without `overwrites`, only what is empty gives way.
fn merge(heap: &mut Heap, target: &Value, other: &Value, overwrites: bool, depth: usize) -> Option<()> {
    let depth = heap.descend(depth)?;
    for entry in heap.entries(other)? {
        let old = heap.map(target)?.get(entry.key.as_str()).map(|old| old.value.clone());
        match (&old, &entry.value) {
            (Some(old @ Value::Map(_)), Value::Map(_)) => merge(heap, old, &entry.value, overwrites, depth)?,
            (Some(old), _) if !overwrites && heap.is_true(old) != Some(false) => {}
            (_, Value::Null) if !overwrites => {}
            _ => drop(heap.change(target)?.insert(entry.key.as_str().to_owned(), entry)),
        }
    }
    Some(())
}
