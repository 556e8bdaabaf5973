//! What an expression gives. Unlike the data of other engines it may be undefined, lazy, or changed in place.

use std::cell::RefCell;
use std::fmt::Debug;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::failure::{FUEL, Outcome, Stop, beyond_us};
use super::syntax::{Macro, Template};
use super::work::Work;
use crate::expand::traced::Traced;
use crate::source::{Span, limits, placeholder};

#[derive(Clone, Debug)]
pub enum Value {
    Undefined(Rc<Lack>),
    /// It could be anything. The name says what it stands for.
    Unknown(Rc<str>),
    None,
    Bool(bool, Origin),
    Integer(i64, Origin),
    Float(f64, Origin),
    /// It may hold holes.
    Text(Rc<Traced>),
    List(Rc<List>),
    Map(Rc<Map>),
    Lazy(Rc<dyn Names>),
    Macro(Rc<Callable>),
}

/// Any text that leads back to where a number or a truth was written.
pub type Origin = Option<Rc<Traced>>;

#[derive(Debug)]
pub struct List(pub RefCell<Vec<Value>>);

/// Each key and value, by the key's text.
pub type Entries = IndexMap<String, (Value, Value), FxBuildHasher>;

#[derive(Debug)]
pub struct Map(pub RefCell<Entries>);

pub type Frame = FxHashMap<String, Value>;

#[derive(Debug)]
pub struct Callable {
    pub definition: Rc<Macro>,
    pub template: Rc<Template>,
    /// The names of the template that it was imported from.
    pub module: Option<Rc<Frame>>,
}

/// A name that was not found.
#[derive(Debug)]
pub struct Lack {
    pub name: String,
    pub sought: Sought,
}

#[derive(Debug)]
pub enum Sought {
    Variable,
    /// A key of this mapping.
    Key(Rc<Map>),
    /// Something that `-e` would not supply, such as an item, a host, or a fact that another playbook sets.
    Other,
    /// The value of an `if` with no `else`, which prints as nothing.
    Nothing,
}

/// Variables that are worked out when they are first read.
pub trait Names: Debug {
    /// An undefined value if there is none.
    fn get(self: Rc<Self>, name: &str, work: &mut Work<'_, '_>) -> Outcome<Value>;

    /// None if they cannot be listed.
    fn keys(&self) -> Option<Vec<Value>> {
        None
    }

    /// The names that the user's files define. Some may be for other hosts.
    fn defined(&self) -> Vec<&str> {
        Vec::new()
    }
}

/// A template can nest collections without bound, and dropping them must not overflow the stack.
impl Drop for List {
    fn drop(&mut self) {
        stacker::maybe_grow(32 << 10, 1 << 20, || self.0.get_mut().clear());
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        stacker::maybe_grow(32 << 10, 1 << 20, || self.0.get_mut().clear());
    }
}

impl From<Traced> for Value {
    fn from(text: Traced) -> Self {
        Self::Text(Rc::new(text))
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth, None)
    }
}

impl Value {
    pub fn unknown(name: &str) -> Self {
        Self::Unknown(name.into())
    }

    pub fn undefined(name: &str, sought: Sought) -> Self {
        Self::Undefined(Rc::new(Lack { name: name.to_owned(), sought }))
    }

    pub fn plain(text: &str) -> Self {
        Traced::plain(text).into()
    }

    pub fn count(number: usize) -> Self {
        Self::Integer(number as i64, None)
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::List(Rc::new(List(RefCell::new(items.into_iter().collect()))))
    }

    pub fn of_entries(entries: Entries) -> Self {
        Self::Map(Rc::new(Map(RefCell::new(entries))))
    }

    /// Unknown if a key is.
    pub fn map(entries: impl IntoIterator<Item = (Value, Value)>) -> Outcome<Self> {
        let entry = |(key, value): (Value, Value)| Ok((key.key()?, (key, value)));
        entries.into_iter().map(entry).collect::<Outcome<_>>().map(Self::of_entries)
    }

    /// With keys that nobody wrote.
    pub fn record<'n>(fields: impl IntoIterator<Item = (&'n str, Value)>) -> Self {
        Self::of_entries(fields.into_iter().map(|(key, value)| (key.to_owned(), (Self::plain(key), value))).collect())
    }

    pub fn is_undefined(&self) -> bool {
        matches!(self, Self::Undefined(_))
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Self::List(_) | Self::Map(_))
    }

    /// Itself, unless it is unknown or is a text with a hole. The items of a collection are not looked at.
    pub fn known(&self) -> Outcome<&Self> {
        match self {
            Self::Unknown(name) => Err(Stop::Unknown(name.clone())),
            Self::Undefined(lack) => Err(Stop::Unknown(lack.name.as_str().into())),
            Self::Text(text) if text.is_unknown() => {
                let name = placeholder::holes(text.as_str()).find_map(placeholder::hole);
                Err(Stop::Unknown(name.unwrap_or("expression").into()))
            }
            _ => Ok(self),
        }
    }

    /// For a value that is not of the type that is needed.
    pub fn unfit(&self) -> Stop {
        self.known().err().unwrap_or_else(|| beyond_us(()))
    }

    /// A string without holes.
    pub fn text(&self) -> Outcome<&Traced> {
        if let Self::Text(text) = self.known()? { Ok(text) } else { Err(self.unfit()) }
    }

    pub fn str(&self) -> Outcome<&str> {
        self.text().map(Traced::as_str)
    }

    pub fn integer(&self) -> Outcome<i64> {
        match self {
            Self::Integer(number, _) => Ok(*number),
            Self::Bool(truth, _) => Ok(i64::from(*truth)),
            _ => Err(self.unfit()),
        }
    }

    pub fn float(&self) -> Outcome<f64> {
        if let Self::Float(number, _) = self { Ok(*number) } else { self.integer().map(|number| number as f64) }
    }

    /// A known scalar as Python's `str` spells it.
    pub fn key(&self) -> Outcome<String> {
        Ok(match self.known()? {
            Self::Text(text) => text.as_str().to_owned(),
            Self::Integer(number, _) => number.to_string(),
            Self::Float(number, _) => format!("{number:?}"),
            Self::Bool(truth, _) => if *truth { "True" } else { "False" }.to_owned(),
            Self::None => "None".to_owned(),
            _ => return Err(self.unfit()),
        })
    }

    pub fn truth(&self) -> Outcome<bool> {
        Ok(match self {
            Self::None => false,
            Self::Undefined(lack) if matches!(lack.sought, Sought::Nothing) => false,
            Self::Text(text) if placeholder::holes(text.as_str()).map(str::len).sum::<usize>() < text.len() => true,
            Self::Text(_) => !self.str()?.is_empty(),
            Self::List(list) => !list.0.borrow().is_empty(),
            Self::Map(map) => !map.0.borrow().is_empty(),
            Self::Lazy(_) | Self::Macro(_) => true,
            _ => self.float()? != 0.0,
        })
    }

    /// What a loop over it goes through.
    pub fn items(&self) -> Outcome<Vec<Value>> {
        match self {
            Self::Undefined(lack) if matches!(lack.sought, Sought::Nothing) => Ok(Vec::new()),
            Self::List(list) => Ok(list.0.borrow().clone()),
            Self::Map(map) => Ok(map.0.borrow().values().map(|(key, _)| key.clone()).collect()),
            Self::Lazy(names) => names.keys().ok_or_else(|| Stop::Unknown("hostvars".into())),
            Self::Text(text) if text.len() > FUEL / 4 => Err(Stop::TooMuch),
            _ => {
                let text = self.text()?;
                Ok(text.as_str().char_indices().map(|(at, c)| text.slice(at..at + c.len_utf8()).into()).collect())
            }
        }
    }

    pub fn entries(&self) -> Outcome<Entries> {
        if let Self::Map(map) = self { Ok(map.0.borrow().clone()) } else { Err(self.unfit()) }
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        if let Self::Map(map) = self { map.0.borrow().get(key).map(|(_, value)| value.clone()) } else { None }
    }

    /// What leads back to where a scalar was written.
    pub fn origin(&self) -> Option<&Traced> {
        match self {
            Self::Bool(_, from) | Self::Integer(_, from) | Self::Float(_, from) => from.as_deref(),
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A scalar that the expression at `at` worked out of other values.
    pub fn made_of<'v>(self, at: Span, inputs: impl IntoIterator<Item = &'v Value>) -> Self {
        let made = |text: &str| Rc::new(Traced::computed(text, at, inputs.into_iter().filter_map(Value::origin)));
        match self {
            Self::Bool(truth, _) => Self::Bool(truth, Some(made("."))),
            Self::Integer(number, _) => Self::Integer(number, Some(made("."))),
            Self::Float(number, _) => Self::Float(number, Some(made("."))),
            Self::Text(text) => Self::Text(made(text.as_str())),
            other => other,
        }
    }

    /// The steps that going through all of it takes. Anything that recurses into a value asks this first.
    pub fn size(&self) -> Outcome<usize> {
        fn add(value: &Value, depth: usize, size: &mut usize) -> Outcome<()> {
            *size += 1;
            match value {
                _ if *size > FUEL || depth > limits::NESTING => return Err(Stop::TooMuch),
                Value::Text(text) => *size += text.weight(),
                Value::List(list) => list.0.borrow().iter().try_for_each(|item| add(item, depth + 1, size))?,
                Value::Map(map) => map.0.borrow().iter().try_for_each(|(key, (_, value))| {
                    *size += key.len() / 32;
                    add(value, depth + 1, size)
                })?,
                _ => {}
            }
            Ok(())
        }
        let mut size = 0;
        add(self, 0, &mut size).map(|()| size)
    }

    /// A copy that shares no collection, with each scalar changed. Its size must have been asked.
    pub fn rebuilt(&self, change: &impl Fn(&Value) -> Value) -> Self {
        match self {
            Self::List(list) => Self::list(list.0.borrow().iter().map(|item| item.rebuilt(change))),
            Self::Map(map) => {
                let entry = |(text, (key, value)): (&String, &(Value, Value))| {
                    (text.clone(), (key.clone(), value.rebuilt(change)))
                };
                Self::of_entries(map.0.borrow().iter().map(entry).collect())
            }
            _ => change(self),
        }
    }

    /// Only copies are put into a collection, since one that held itself would never be freed.
    pub fn copy(&self, work: &mut Work<'_, '_>) -> Outcome<Self> {
        if self.is_collection() {
            work.spend(self.size()? / 8)?;
        }
        Ok(self.rebuilt(&|scalar| match scalar {
            Self::Macro(_) => Self::unknown("macro"),
            Self::Undefined(lack) if matches!(lack.sought, Sought::Key(_)) => {
                Self::undefined(&lack.name, Sought::Other)
            }
            _ => scalar.clone(),
        }))
    }

    /// A scalar with a change to what leads back from it.
    pub fn retraced(&self, change: impl Fn(Traced) -> Traced) -> Self {
        let changed = |from: &Origin| from.as_ref().map(|from| Rc::new(change(Traced::clone(from))));
        match self {
            Self::Bool(truth, from) => Self::Bool(*truth, changed(from)),
            Self::Integer(number, from) => Self::Integer(*number, changed(from)),
            Self::Float(number, from) => Self::Float(*number, changed(from)),
            Self::Text(text) => change(Traced::clone(text)).into(),
            _ => self.clone(),
        }
    }

    /// As Python's `==`. The sizes must have been asked.
    pub fn equals(&self, other: &Self) -> Outcome<bool> {
        let all = |pairs: &mut dyn Iterator<Item = (&Value, &Value)>| {
            pairs.map(|(a, b)| a.equals(b)).find(|same| !matches!(same, Ok(true))).unwrap_or(Ok(true))
        };
        match (self, other) {
            // An unknown part cannot make a text that has known parts empty, or anything but a text.
            (Self::Text(text), Self::None) | (Self::None, Self::Text(text)) if text.is_unknown() => Ok(false),
            (Self::Text(a), Self::Text(b)) if a.is_empty() || b.is_empty() => Ok(self.truth()? == other.truth()?),
            _ => match (self.known()?, other.known()?) {
                (Self::Text(a), Self::Text(b)) => Ok(a.as_str() == b.as_str()),
                (Self::None, Self::None) => Ok(true),
                (Self::List(a), Self::List(b)) => {
                    let (a, b) = (a.0.borrow(), b.0.borrow());
                    Ok(a.len() == b.len() && all(&mut a.iter().zip(b.iter()))?)
                }
                (Self::Map(a), Self::Map(b)) => {
                    let (a, b) = (a.0.borrow(), b.0.borrow());
                    let has_same_keys = a.len() == b.len() && a.keys().all(|key| b.contains_key(key));
                    Ok(has_same_keys && all(&mut a.iter().map(|(key, (_, value))| (value, &b[key].1)))?)
                }
                (Self::Lazy(_), Self::Lazy(_)) => Err(self.unfit()),
                (Self::Integer(a, _), Self::Integer(b, _)) => Ok(a == b),
                (a, b) => Ok(a.float().is_ok_and(|a| b.float().is_ok_and(|b| a == b))),
            },
        }
    }
}
