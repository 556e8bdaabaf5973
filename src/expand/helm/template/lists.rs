//! Functions of lists.

use rustc_hash::FxHashSet;

use super::call::{Call, known, list, number, truth};
use super::logic::fingerprint;
use super::print::show;
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::SortOn;

pub(super) fn call(call: &mut Call<'_>, name: &str) -> Option<Value> {
    let items: Vec<Value> = match (name, call.arguments) {
        ("len", [value]) => {
            let length = list(value).map(<[_]>::len).or(known(value).map(str::len));
            return Some(call.integer(length.or_else(|| Some(call.heap.map(value)?.len()))? as i64));
        }
        ("first", [items]) => return Some(list(items)?.first().cloned().unwrap_or_default()),
        ("last", [items]) => return Some(list(items)?.last().cloned().unwrap_or_default()),
        ("has", [_, Value::Null]) => return Some(truth(false)),
        ("has", [wanted, items]) => {
            let wanted = fingerprint(call.heap, wanted)?;
            return Some(truth(fingerprints(call, list(items)?)?.contains(&wanted)));
        }
        ("join", [separator, items]) => {
            let (separator, texts) = (separator.text()?, strings(call, items)?);
            call.heap.spend_bytes(separator.footprint().saturating_mul(texts.len()))?;
            return Some(Traced::join(&texts, separator).into());
        }
        ("list" | "tuple", all) => all.to_vec(),
        ("append" | "push", [items, item]) => [list(items)?, std::slice::from_ref(item)].concat(),
        ("prepend", [items, item]) => [std::slice::from_ref(item), list(items)?].concat(),
        ("concat", all) => {
            let lists = all.iter().map(list).collect::<Option<Vec<_>>>()?;
            call.heap.spend(lists.iter().map(|items| items.len()).sum())?;
            lists.concat()
        }
        ("rest", [items]) => list(items)?.get(1..).unwrap_or_default().to_vec(),
        ("initial", [items]) => list(items)?.split_last().map_or(Vec::new(), |(_, others)| others.to_vec()),
        ("reverse", [items]) => list(items)?.iter().rev().cloned().collect(),
        ("slice", [items, bounds @ ..]) => {
            let bound = |index: usize, default: usize| bounds.get(index).map_or(Some(default), number);
            list(items)?.get(bound(0, 0)?..bound(1, items.items().len())?)?.to_vec()
        }
        ("chunk", [size, items]) => {
            let chunks = list(items)?.chunks(number(size).filter(|&size| size > 0)?);
            chunks.map(|chunk| call.heap.keep(chunk.iter().cloned().collect())).collect::<Option<_>>()?
        }
        ("compact", [items]) => {
            call.heap.spend(items.items().len())?;
            list(items)?.iter().filter(|item| call.heap.is_true(item) != Some(false)).cloned().collect()
        }
        ("uniq" | "without", [items, unwanted @ ..]) => {
            let mut seen: FxHashSet<String> = fingerprints(call, unwanted)?.into_iter().collect();
            let mut stays = |mark: String| if name == "uniq" { seen.insert(mark) } else { !seen.contains(&mark) };
            let marked = list(items)?.iter().zip(fingerprints(call, items.items())?);
            marked.filter_map(|(item, mark)| stays(mark).then(|| item.clone())).collect()
        }
        ("toStrings" | "sortAlpha", [items]) => {
            let mut texts = strings(call, items)?;
            if name == "sortAlpha" {
                texts.sort_with(|a, b| a.as_str().cmp(b.as_str()));
            }
            texts.into_iter().map(Value::from).collect()
        }
        _ => return None,
    };
    call.heap.keep(Value::List(items.into()))
}

fn fingerprints(call: &mut Call<'_>, items: &[Value]) -> Option<Vec<String>> {
    items.iter().map(|item| fingerprint(call.heap, item)).collect()
}

/// Nil is left out, and what is no list is its own only item.
fn strings(call: &mut Call<'_>, value: &Value) -> Option<Vec<Traced>> {
    let items = list(value).unwrap_or(std::slice::from_ref(value));
    call.heap.spend(items.len()).filter(|()| !matches!(value, Value::Unknown(_)))?;
    items.iter().filter(|item| !matches!(item, Value::Null)).map(|item| show(call.heap, item)).collect()
}
