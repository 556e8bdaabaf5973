//! Strategic merge patches. A list is replaced whole, unless an OpenAPI schema gives it a merge key.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::resource::Id;
use super::values::{empty_map, hole, list, map_mut, place, word};
use crate::expand::value::{Entry, Value};

const DIRECTIVE: &str = "$patch";

/// What a kustomization's `openapi` says of one value.
#[derive(Clone, Copy, Default)]
pub(super) struct Schema<'v> {
    document: Option<&'v Value>,
    own: Option<&'v Value>,
}

impl<'v> Schema<'v> {
    pub fn of(document: Option<&'v Value>, id: Id<'_>) -> Self {
        let is_its = |definition: &&Value| {
            let kinds = list(definition, "x-kubernetes-group-version-kind");
            kinds
                .iter()
                .any(|it| ["group", "version", "kind"].map(|key| word(it, key)) == [id.group, id.version, id.kind])
        };
        let definitions =
            document.and_then(|document| document.get("definitions")).into_iter().flat_map(Value::entries);
        Self { document, own: definitions.map(|entry| &entry.value).find(is_its) }
    }

    fn inner(self, find: impl Fn(&'v Value) -> Option<&'v Value>) -> Self {
        let referred = |own: &'v Value| self.document?.get("definitions")?.get(word(own, "$ref").rsplit('/').next()?);
        Self { own: self.own.and_then(|own| find(referred(own).unwrap_or(own))), ..self }
    }

    fn merge_key(self) -> Option<&'v str> {
        let own = self.own.filter(|own| word(own, "x-kubernetes-patch-strategy").contains("merge"))?;
        own.get("x-kubernetes-patch-merge-key")?.as_str()
    }
}

/// None if the patch deletes the value.
pub(super) fn merge(own: Value, patch: &Value, schema: Schema<'_>) -> Option<Value> {
    match (patch, word(patch, DIRECTIVE)) {
        (Value::Null, _) | (_, "delete") => None,
        (Value::Map(_), directive) => {
            let mut merged = match own {
                Value::Unknown(_) if directive != "replace" => return Some(own),
                Value::Map(_) if directive != "replace" => own,
                _ => empty_map(),
            };
            let map = map_mut(&mut merged)?;
            for Entry { key, value } in patch.entries().filter(|entry| entry.key.as_str() != DIRECTIVE) {
                let name = key.as_str();
                let old = map.get_mut(name).map(|entry| std::mem::take(&mut entry.value)).unwrap_or_default();
                match merge(old, value, schema.inner(|own| own.get("properties")?.get(name))) {
                    Some(value) => drop(map.insert(name.to_owned(), Entry { key: Arc::clone(key), value })),
                    // Moving the last entry into its place keeps a long run of deletions linear.
                    None => drop(map.swap_remove(name)),
                }
            }
            Some(merged)
        }
        (Value::List(items), _) => match (schema.merge_key(), schema.document, place(patch)) {
            (Some(key), ..) => merge_items(own.items(), items, key, schema.inner(|own| own.get("items"))),
            (_, Some(Value::Null), Some(at)) if !own.items().is_empty() => Some(hole("openapi", at)),
            _ => Some(patch.clone()),
        },
        _ => Some(patch.clone()),
    }
}

/// The items of the patch come first.
fn merge_items(own: &[Value], patch: &[Value], key: &str, schema: Schema<'_>) -> Option<Value> {
    let is_directive = |item: &&Value| item.entries().count() == 1 && item.get(DIRECTIVE).is_some();
    let own = match patch.iter().find(is_directive).map(|item| word(item, DIRECTIVE)) {
        Some("delete") => return None,
        Some("replace") => &[],
        _ => own,
    };
    let name = |item: &Value| item.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
    let mut left: FxHashMap<String, &Value> = own.iter().map(|item| (name(item), item)).collect();
    let merged = |item: &Value| merge(left.remove(&name(item)).cloned().unwrap_or_default(), item, schema);
    let merged: Vec<Value> = patch.iter().filter(|item| !is_directive(item)).filter_map(merged).collect();
    Some(merged.into_iter().chain(own.iter().filter(|item| left.contains_key(&name(item))).cloned()).collect())
}
