//! The state of one release's templates while they run.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::heap::{Heap, STEPS};
use super::holes::Blank;
use crate::expand::traced::Traced;
use crate::expand::value::{Map, Value};
use crate::formats::go_template::{Node, Pipeline};
use crate::source::{Sources, Span, placeholder};

/// A limit that was passed.
pub struct Stop {
    pub what: &'static str,
    pub limit: usize,
    pub at: Span,
}

/// The variables of one template, the latest last.
pub(super) type Scope<'a> = Vec<Variable<'a>>;

pub(super) struct Variable<'a> {
    pub(super) name: &'a str,
    pub(super) value: Value,
    pub(super) unset: Option<Blank>,
    /// How many undecided branches it was declared in.
    pub(super) doubts: usize,
}

pub struct Machine<'m, 'a> {
    pub(super) sources: &'a Sources,
    pub(super) named: &'m FxHashMap<&'m str, &'m [Node<'a>]>,
    pub(super) heap: Heap,
    /// Where each map lies among the values, by its address.
    pub(super) paths: FxHashMap<*const Map, String>,
    /// The latest value that the current action asked for in vain.
    pub(super) unset: Option<Blank>,
    /// The same of the condition that led to the current branch.
    pub(super) cause: Option<Blank>,
    pub(super) doubts: usize,
    /// The templates that are running, by their addresses.
    pub(super) callers: Vec<*const Node<'a>>,
    pub blanks: Vec<Blank>,
    /// The lists that were ranged over, with their lengths.
    pub ranges: FxHashMap<&'a str, usize>,
    /// Each `fail` that was reached, with its message.
    pub failures: Vec<(Span, Traced)>,
}

impl<'m, 'a> Machine<'m, 'a> {
    pub fn new(sources: &'a Sources, named: &'m FxHashMap<&'m str, &'m [Node<'a>]>, values: &Value) -> Self {
        let (mut paths, mut left) = (FxHashMap::default(), vec![(String::new(), values)]);
        while let Some((path, value)) = left.pop() {
            let Value::Map(map) = value else { continue };
            let inner = map.iter().filter(|(_, entry)| matches!(entry.value, Value::Map(_)));
            left.extend(inner.map(|(key, entry)| (format!("{path}{key}."), &entry.value)));
            paths.insert(Arc::as_ptr(map), path);
        }
        let (blanks, ranges, failures, callers, heap) = Default::default();
        Self { sources, named, heap, paths, unset: None, cause: None, doubts: 0, callers, blanks, ranges, failures }
    }

    pub fn steps(&self) -> usize {
        self.heap.steps.min(STEPS)
    }

    pub(super) fn spend(&mut self, steps: usize, at: Span) -> Result<(), Stop> {
        self.heap.spend(steps).ok_or(Stop { what: "steps for one release of a chart", limit: STEPS, at })
    }

    pub(super) fn hole(&self, at: Span) -> Traced {
        const LONGEST: usize = 40;
        if let Some(blank) = &self.unset {
            return Traced::hole(&blank.name, at);
        }
        // Strings are left out, since they may be secrets.
        let code = self.sources.text(at).split(['"', '`', '|']).next().unwrap_or_default();
        let code = code.trim_matches(|c: char| !c.is_alphanumeric());
        Traced::hole(&code[..code.floor_char_boundary(LONGEST)], at)
    }

    /// Where Helm would stop for want of a value, that value is missed.
    pub(super) fn unknown(&mut self, at: Span) -> Value {
        self.blanks.extend(self.unset.clone());
        Value::Unknown(Arc::new(self.hole(at)))
    }

    pub(super) fn hole_of(&self, value: &Value, at: Span) -> Traced {
        let first = placeholder::holes(value.as_str().unwrap_or_default()).next();
        first.map_or_else(|| self.hole(at), |hole| Traced::written(hole, at))
    }

    /// The last variable gets the last value.
    pub(super) fn bind<const N: usize>(&mut self, pipeline: &Pipeline<'a>, values: [Value; N], scope: &mut Scope<'a>) {
        for (&name, value) in pipeline.variables.iter().rev().zip(values.into_iter().rev()) {
            let unset = self.unset.clone().filter(|_| self.heap.is_true(&value) != Some(true));
            let assigned = pipeline.assigns.then(|| self.find(name, scope)).flatten();
            match assigned.map(|at| &mut scope[at]) {
                Some(old) if old.doubts < self.doubts => {
                    old.value = Value::Unknown(Arc::new(Traced::hole(&name[1..], pipeline.span)))
                }
                Some(old) => (old.value, old.unset) = (value, unset),
                None => scope.push(Variable { name, value, unset, doubts: self.doubts }),
            }
        }
    }

    pub(super) fn find(&mut self, name: &str, scope: &Scope<'a>) -> Option<usize> {
        let found = scope.iter().rposition(|variable| variable.name == name);
        self.heap.spend_bytes(scope.len() - found.unwrap_or(0));
        found
    }
}

/// Blocks, brackets and templates each nest up to a limit, and together they may outgrow a thread's stack.
pub(super) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 4 << 20, work)
}
