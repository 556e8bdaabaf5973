//! What lasts through one release: the maps that templates changed, and the work that they did.

use std::sync::Arc;

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::expand::traced::Traced;
use crate::expand::value::{Entry, Map, Value};
use crate::source::{SortOn, limits, placeholder};

/// For one release. A step is a simple operation, or [`BYTES_IN_A_STEP`] of memory.
pub const STEPS: usize = 4_000_000;
const BYTES_IN_A_STEP: usize = 16;
/// What it costs to make one value or entry.
pub(super) const VALUE_STEPS: usize = 12;

#[derive(Default)]
pub(super) struct Heap {
    pub steps: usize,
    pub patterns: FxHashMap<String, Option<Regex>>,
    /// A Go map is shared, and `set` changes it for every holder. By its address: the map, and what it holds now.
    changed: FxHashMap<*const Map, (Arc<Map>, Arc<Map>)>,
    /// Collections that hold others, oldest first. Freeing them from the end needs no recursion.
    kept: Vec<Value>,
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.changed.clear();
        while self.kept.pop().is_some() {}
    }
}

/// A map whose keys nobody wrote.
pub fn record<'k>(entries: impl IntoIterator<Item = (&'k str, Value)>) -> Value {
    entries.into_iter().map(|(key, value)| (Traced::plain(key), value)).collect()
}

pub(super) fn map_of(entries: impl IntoIterator<Item = Entry>) -> Value {
    Value::Map(Arc::new(entries.into_iter().map(|entry| (entry.key.as_str().to_owned(), entry)).collect()))
}

impl Heap {
    /// None once the limit is passed.
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.saturating_add(steps);
        (self.steps <= STEPS).then_some(())
    }

    pub fn spend_bytes(&mut self, bytes: usize) -> Option<()> {
        self.spend(1 + bytes / BYTES_IN_A_STEP)
    }

    /// For making a value out of parts that exist.
    pub fn account_for(&mut self, value: &Value) -> Option<()> {
        self.spend_bytes(value.text().map_or(0, Traced::footprint))
    }

    /// For a new collection.
    pub fn keep(&mut self, value: Value) -> Option<Value> {
        let is_collection = |part: &Value| matches!(part, Value::List(_) | Value::Map(_));
        if value.items().iter().any(is_collection) || value.entries().any(|entry| is_collection(&entry.value)) {
            self.kept.push(value.clone());
        }
        self.spend(VALUE_STEPS * (1 + value.entries().count()) + value.items().len()).map(|()| value)
    }

    /// What a map holds now. Nil is an empty one, as in Go.
    pub fn map(&self, value: &Value) -> Option<Arc<Map>> {
        match value {
            Value::Map(map) => Some(self.changed.get(&Arc::as_ptr(map)).map_or(map, |(_, now)| now).clone()),
            Value::Null => Some(Arc::default()),
            _ => None,
        }
    }

    /// In the order of their keys.
    pub fn entries(&mut self, value: &Value) -> Option<Vec<Entry>> {
        let mut entries: Vec<Entry> = self.map(value)?.values().cloned().collect();
        entries.iter().try_for_each(|entry| self.spend_bytes(entry.key.len()))?;
        entries.sort_with(|a, b| a.key.as_str().cmp(b.key.as_str()));
        Some(entries)
    }

    pub fn change(&mut self, value: &Value) -> Option<&mut Map> {
        let Value::Map(map) = value else { return None };
        let copied = if self.changed.contains_key(&Arc::as_ptr(map)) { 0 } else { map.len() };
        self.spend(VALUE_STEPS * (1 + copied))?;
        Some(Arc::make_mut(&mut self.changed.entry(Arc::as_ptr(map)).or_insert_with(|| (map.clone(), map.clone())).1))
    }

    /// A map may hold itself, so whatever walks a value asks this at each level.
    pub fn descend(&mut self, depth: usize) -> Option<usize> {
        self.spend(if depth > 2 * limits::NESTING { STEPS } else { 1 }).map(|()| depth + 1)
    }

    /// A copy of the value as it is now, with each number respelt.
    pub fn copy(&mut self, value: &Value, spell: fn(&Traced) -> Traced, depth: usize) -> Option<Value> {
        let depth = self.descend(depth)?;
        let copy = match value {
            Value::List(items) => items.iter().map(|item| self.copy(item, spell, depth)).collect::<Option<_>>()?,
            Value::Map(_) => {
                let entries = self.entries(value)?.into_iter();
                let copy = |Entry { key, value }| Some(Entry { key, value: self.copy(&value, spell, depth)? });
                map_of(entries.map(copy).collect::<Option<Vec<_>>>()?)
            }
            Value::Number(text) => Value::Number(Arc::new(spell(text))),
            _ => value.clone(),
        };
        self.account_for(&copy)?;
        if copy.text().is_some() { Some(copy) } else { self.keep(copy) }
    }

    /// None if that cannot be known.
    pub fn is_true(&self, value: &Value) -> Option<bool> {
        Some(match value {
            Value::Null => false,
            Value::Bool(text) => text.as_str() == "true",
            Value::Number(text) => text.as_str().parse() != Ok(0.0),
            Value::Text(text) => {
                let is_only_holes = |text: &str| {
                    placeholder::opens_with_hole(text.trim_start()) && text.trim_end().ends_with(placeholder::MARKS[1])
                };
                (!is_only_holes(text.as_str())).then_some(!text.is_empty())?
            }
            Value::List(items) => !items.is_empty(),
            Value::Map(_) => !self.map(value)?.is_empty(),
            Value::Unknown(_) => return None,
        })
    }
}
