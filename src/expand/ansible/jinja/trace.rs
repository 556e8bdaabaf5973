//! Values that remember where they were written, and the record of which an expression read.
//!
//! minijinja hands an object no state when it reads from it, so the record is kept for the thread.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use minijinja::{Error, ErrorKind, State, Value};
use rustc_hash::FxHashMap;

use crate::expand::budget::Budget;
use crate::finding::Defect;
use crate::source::{Span, limits, placeholder};

/// Definitions that one value is traced to; a finding has room for few labels.
const MOST_SOURCES: usize = 4;

/// A value with the definitions that supplied it. An unknown one is a string that holds a marker.
#[derive(Clone, Debug, Default)]
pub struct Traced {
    pub value: Value,
    pub from: Vec<Span>,
    pub is_secret: bool,
}

/// What the expression under way has read.
#[derive(Default)]
pub struct Reading {
    pub tag: usize,
    pub guards: usize,
    pub sources: Traced,
    pub unknown: Option<String>,
    pub undefined: Vec<(String, Sought)>,
}

/// What a name that was not found should have been.
#[derive(Clone)]
pub enum Sought {
    Variable,
    /// A key of this mapping.
    Key(Value),
    /// A host, or a variable of one.
    Other,
}

/// A name on which Ansible would stop.
pub struct Lack {
    pub tag: usize,
    pub name: String,
    pub sought: Sought,
}

impl Reading {
    fn lack(&self) -> Option<Lack> {
        let (name, sought) = self.undefined.last().filter(|_| self.guards == 0 && self.unknown.is_none())?.clone();
        Some(Lack { tag: self.tag, name, sought })
    }
}

/// What one pass over one template did.
#[derive(Default)]
pub struct Pass {
    pub reading: Reading,
    /// For each `{{ }}` in turn, its tag and its value.
    pub shown: Vec<(usize, Traced)>,
    /// Tags that needed something unknown in order to decide, each with its name.
    pub undecided: FxHashMap<usize, String>,
    /// The first of each tag.
    pub lacks: Vec<Lack>,
    pub bytes: usize,
    /// Those that the budget has been charged for.
    pub steps: u64,
}

/// What a template and all the variables behind it did.
#[derive(Default)]
pub struct Record {
    pub pass: Pass,
    /// By the address of a string's bytes, which survives loops, lists and assignments.
    strings: FxHashMap<usize, Traced>,
    /// Variables that were needed and are defined nowhere.
    pub missing: Vec<String>,
    pub defects: Vec<Defect>,
    /// How many variables are being worked out, one for the other.
    pub depth: usize,
    pub budget: Budget,
}

thread_local!(static RECORD: RefCell<Record> = RefCell::default());

pub fn record<R>(act: impl FnOnce(&mut Record) -> R) -> R {
    RECORD.with_borrow_mut(act)
}

pub fn undefined(name: &str, sought: Sought) {
    record(|record| {
        let undefined = &mut record.pass.reading.undefined;
        if undefined.len() < limits::NESTING && undefined.iter().all(|(other, _)| other != name) {
            undefined.push((name.to_owned(), sought));
        }
    });
}

/// Runs one pass, keeping aside the pass of the template that needs its result.
pub fn in_own_pass<R>(run: impl FnOnce() -> R) -> (R, Pass) {
    let outer = record(|record| std::mem::take(&mut record.pass));
    let result = run();
    (result, record(|record| std::mem::replace(&mut record.pass, outer)))
}

impl Pass {
    /// Notes what the expression under way has not found.
    pub fn note_lack(&mut self) {
        let is_new = |lack: &Lack| {
            self.lacks.len() < limits::DEFECTS_PER_FILE && self.lacks.iter().all(|other| other.tag != lack.tag)
        };
        if let Some(lack) = self.reading.lack().filter(is_new) {
            self.lacks.push(lack);
        }
    }

    /// What to call the value of the expression that made the pass fail.
    pub fn blame(&self) -> String {
        let Reading { unknown, undefined, guards, .. } = &self.reading;
        let lacking = undefined.last().filter(|_| unknown.is_none() && undefined.len() > *guards);
        if let Some((name, Sought::Variable)) = lacking {
            record(|record| record.missing.push(name.clone()));
        }
        unknown.clone().or(lacking.map(|(name, _)| name.clone())).unwrap_or_else(|| "expression".to_owned())
    }
}

impl Traced {
    pub fn of(value: impl Into<Value>) -> Self {
        Self { value: value.into(), ..Self::default() }
    }

    /// A string with an address of its own.
    pub fn text(text: &str) -> Self {
        Self::of(Arc::<str>::from(text))
    }

    pub fn unknown(name: &str) -> Self {
        Self::text(&placeholder::unrendered(name))
    }

    pub fn is_unknown(&self) -> bool {
        self.value.as_str().is_some_and(placeholder::is_unrendered)
    }

    pub fn list(items: impl IntoIterator<Item = Traced>) -> Self {
        Self::of(Value::from_object(List(Mutex::new(items.into_iter().collect()))))
    }

    pub fn map(entries: impl IntoIterator<Item = (String, Traced)>) -> Self {
        Self::of(Value::from_object(Map(Mutex::new(entries.into_iter().collect()))))
    }

    pub fn items(&self) -> Option<Vec<Traced>> {
        self.value.downcast_object_ref::<List>().map(|list| locked(&list.0).clone())
    }

    pub fn entries(&self) -> Option<IndexMap<String, Traced>> {
        self.value.downcast_object_ref::<Map>().map(|map| locked(&map.0).clone())
    }

    pub fn draw_on(&mut self, other: &Traced) {
        self.is_secret |= other.is_secret;
        for span in &other.from {
            if self.from.len() < MOST_SOURCES && !self.from.contains(span) {
                self.from.push(*span);
            }
        }
    }

    /// Hands the value to the expression under way.
    pub fn read(&self) -> Value {
        record(|record| {
            record.pass.reading.sources.draw_on(self);
            if let Some(text) = self.value.as_str() {
                record.strings.entry(text.as_ptr() as usize).or_insert_with(|| self.clone());
                // A filter may have cut the marker short.
                let name =
                    placeholder::holes(text).find_map(placeholder::hole).or(self.is_unknown().then_some("expression"));
                let unknown = &mut record.pass.reading.unknown;
                *unknown = unknown.take().or(name.map(str::to_owned));
            }
        });
        self.value.clone()
    }
}

pub fn recalled(value: &Value) -> Option<Traced> {
    record(|record| record.strings.get(&(value.as_str()?.as_ptr() as usize)).cloned())
}

/// Makes a value that an expression built into one that is traced and can be changed in place.
pub fn adopt(value: &Value, sources: &Traced, room: &mut usize, depth: usize) -> Result<Traced, Error> {
    *room = room.checked_sub(1).filter(|_| depth < limits::NESTING).ok_or(ErrorKind::OutOfFuel)?;
    let is_ours = value.downcast_object_ref::<List>().is_some()
        || value.downcast_object_ref::<Map>().is_some()
        || value.as_object().is_some_and(|object| object.type_name().ends_with("::Variables"));
    let mut inner = |value: &Value| adopt(value, sources, room, depth + 1);
    Ok(match value.kind() {
        _ if is_ours => Traced::of(value.clone()),
        ValueKind::Seq | ValueKind::Iterable => {
            Traced::list(value.try_iter()?.map(|item| inner(&item)).collect::<Result<Vec<_>, _>>()?)
        }
        ValueKind::Map => {
            let entry = |key: Value| Ok((key.to_string(), inner(&value.get_item(&key)?)?));
            Traced::map(value.try_iter()?.map(entry).collect::<Result<Vec<_>, Error>>()?)
        }
        _ => recalled(value).unwrap_or_else(|| {
            let value = value.as_str().map_or_else(|| value.clone(), |text| Traced::text(text).value);
            // What a whole collection was made from says little about one item of it.
            Traced {
                value,
                from: if depth == 0 { sources.from.clone() } else { Vec::new() },
                is_secret: sources.is_secret,
            }
        }),
    })
}

pub fn adopted(value: &Value) -> Result<Traced, Error> {
    let sources = record(|record| record.pass.reading.sources.clone());
    adopt(value, &sources, &mut { limits::ALIAS_NODES }, 0)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A collection that held itself would never print, so only copies are put into one.
fn copied(value: &Value, room: &mut usize, depth: usize) -> Result<Traced, Error> {
    fn copy(traced: Traced, room: &mut usize, depth: usize) -> Result<Traced, Error> {
        *room = room.checked_sub(1).filter(|_| depth < limits::NESTING).ok_or(ErrorKind::OutOfFuel)?;
        Ok(if let Some(items) = traced.items() {
            Traced::list(items.into_iter().map(|item| copy(item, room, depth + 1)).collect::<Result<Vec<_>, _>>()?)
        } else if let Some(entries) = traced.entries() {
            let entry = |(key, value)| Ok((key, copy(value, room, depth + 1)?));
            Traced::map(entries.into_iter().map(entry).collect::<Result<Vec<_>, Error>>()?)
        } else {
            traced
        })
    }
    copy(adopted(value)?, room, depth)
}

#[derive(Debug)]
struct List(Mutex<Vec<Traced>>);

#[derive(Debug)]
struct Map(Mutex<IndexMap<String, Traced>>);

/// What a method that changes its object returns. If it read anything unknown, so is the object.
fn changed() -> Result<Value, Error> {
    let is_known = record(|record| record.pass.reading.unknown.is_none());
    if is_known { Ok(Value::from(())) } else { Err(ErrorKind::InvalidOperation.into()) }
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        locked(&self.0).get(key.as_usize()?).map(Traced::read)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(locked(&self.0).len())
    }

    fn call_method(self: &Arc<Self>, state: &mut State<'_, '_>, method: &str, args: &[Value]) -> Result<Value, Error> {
        let mut room = limits::ALIAS_NODES;
        let added = match (method, args) {
            ("append", [item]) => vec![copied(item, &mut room, 0)?],
            ("extend", [items]) => copied(items, &mut room, 0)?.items().ok_or(ErrorKind::InvalidOperation)?,
            _ => return Err(ErrorKind::UnknownMethod.into()),
        };
        state.consume_fuel((limits::ALIAS_NODES - room) as u64)?;
        locked(&self.0).extend(added);
        changed()
    }
}

impl Object for Map {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let key = key.to_string();
        let value = locked(&self.0).get(&key).map(Traced::read);
        if value.is_none() && !matches!(key.as_str(), "items" | "keys" | "values" | "get") {
            undefined(&key, Sought::Key(Value::from_dyn_object(self.clone())));
        }
        value
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(locked(&self.0).keys().map(Value::from).collect())
    }

    fn call_method(self: &Arc<Self>, _: &mut State<'_, '_>, method: &str, args: &[Value]) -> Result<Value, Error> {
        let ("update", [other]) = (method, args) else { return Err(ErrorKind::UnknownMethod.into()) };
        let added = copied(other, &mut { limits::ALIAS_NODES }, 0)?.entries().ok_or(ErrorKind::InvalidOperation)?;
        locked(&self.0).extend(added);
        changed()
    }
}
