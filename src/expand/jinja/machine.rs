//! The state of one render.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::failure::{Outcome, Stop};
use super::syntax::{Style, Template};
use super::value::{Frame, Lack, Names, Sought, Value};
use super::work::Work;
use crate::expand::traced::Traced;
use crate::source::{Span, limits};

/// Macros, includes and lookups within one another.
const DEPTH: usize = 80;

pub struct Machine<'w, 't, 'a> {
    pub work: &'w mut Work<'t, 'a>,
    pub names: Rc<dyn Names>,
    pub style: Style,
    /// The one whose statements are running.
    pub template: Rc<Template>,
    /// What the template has set, innermost last.
    pub frames: Vec<Frame>,
    /// A macro does not see the frames of its caller, which lie below this one.
    pub floor: usize,
    /// Stands for the outermost frame while an imported macro runs.
    pub module: Option<Rc<Frame>>,
    /// The tag that is running.
    pub at: Span,
    pub out: Traced,
    /// The collections that were printed, which a variable may hand on as they are.
    pub printed: Vec<Value>,
    /// The first name that each tag needed and did not find.
    pub lacks: Vec<(Span, Rc<Lack>)>,
    /// Tags that have printed a known value.
    pub filled: FxHashSet<Span>,
}

#[derive(Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(String, Value)>,
}

impl Arguments {
    pub fn named(&self, name: &str) -> Option<&Value> {
        self.named.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    pub fn get(&self, index: usize, name: &str) -> Option<&Value> {
        self.positional.get(index).or_else(|| self.named(name))
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }
}

/// Makes a value of what could not be worked out, and passes on any other stop.
pub fn or_unknown(outcome: Outcome<Value>) -> Outcome<Value> {
    match outcome {
        Err(Stop::Unknown(name)) => Ok(Value::Unknown(name)),
        other => other,
    }
}

impl Machine<'_, '_, '_> {
    pub fn enter(&mut self, tag: &Range<usize>) {
        self.at = self.template.source.written_at(tag.clone()).unwrap_or(self.at);
    }

    pub fn variable(&mut self, name: &str) -> Outcome<Value> {
        let outermost = self.module.as_deref().or(self.frames.first());
        match self.frames[self.floor..].iter().rev().chain(outermost).find_map(|frame| frame.get(name)) {
            Some(value) => Ok(value.clone()),
            None => self.names.clone().get(name, self.work),
        }
    }

    pub fn bind(&mut self, name: &str, value: Value) {
        self.frames.last_mut().map(|frame| frame.insert(name.to_owned(), value));
    }

    /// Runs with a frame of its own, and gives that back.
    pub fn framed<T>(&mut self, frame: Frame, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<(T, Frame)> {
        self.frames.push(frame);
        let result = run(self);
        let frame = self.frames.pop().unwrap_or_default();
        Ok((result?, frame))
    }

    /// Runs statements of another template, or of a macro.
    pub fn within<T>(&mut self, template: Rc<Template>, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.work.depth > DEPTH {
            return Err(Stop::TooMuch);
        }
        let (outer, at) = (std::mem::replace(&mut self.template, template), self.at);
        self.work.depth += 1;
        let result = run(self);
        self.work.depth -= 1;
        self.template = outer;
        if !matches!(result, Err(Stop::TooMuch)) {
            self.at = at;
        }
        result
    }

    /// What is printed while this runs, which does not reach the output.
    pub fn captured<T>(&mut self, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<Traced> {
        let outer = std::mem::take(&mut self.out);
        let result = run(self);
        let text = std::mem::replace(&mut self.out, outer);
        result.map(|_| text)
    }

    /// A value that must be there. If it is not, that is noted, and it is unknown.
    pub fn needed(&mut self, value: Value) -> Value {
        let Value::Undefined(lack) = &value else { return value };
        if matches!(lack.sought, Sought::Nothing) {
            return value;
        }
        if matches!(lack.sought, Sought::Variable) && !self.work.notes.missing.contains(&lack.name) {
            self.work.notes.missing.push(lack.name.clone());
        }
        if self.lacks.len() < limits::DEFECTS_PER_FILE && self.lacks.iter().all(|(tag, _)| *tag != self.at) {
            self.lacks.push((self.at, lack.clone()));
        }
        Value::unknown(&lack.name)
    }

    /// A value that is tested or gone through. Outside Ansible, an undefined one is then false and empty.
    pub fn tested(&mut self, value: Value) -> Value {
        if self.style.is_lenient && value.is_undefined() {
            Value::undefined("", Sought::Nothing)
        } else {
            self.needed(value)
        }
    }

    /// Pays for going through a value, which makes it safe to recurse into.
    pub fn weigh(&mut self, value: &Value) -> Outcome<()> {
        self.work.spend(value.size()? / if value.is_collection() { 8 } else { 1 })
    }
}
