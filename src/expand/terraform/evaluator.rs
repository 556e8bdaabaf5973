//! The state of one root module while it is evaluated for one set of variables.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::modules::{Module, Modules};
use super::syntax::{Block, Expr};
use super::values::{self, Evaluated, Failure};
use crate::expand::budget::Budget;
use crate::expand::traced::Traced;
use crate::expand::tree::Tree;
use crate::expand::value::Value;
use crate::finding::Defect;
use crate::source::{File, FileId, Sources, Span, limits, placeholder};

/// Expressions that wait for each other's values.
pub const MOST_DEPTH: usize = 1_000;
pub const MOST_TEXT_BYTES: usize = 1 << 20;
/// Of one `count`, `for_each` or function.
pub const MOST_ITEMS: usize = 10_000;
/// The steps that it costs to make one value. Text costs one for every few bytes.
pub const VALUE_STEPS: usize = 10;

/// What a root module's variable is set to.
#[derive(Clone, Copy)]
pub enum Setting<'m> {
    Written(&'m Expr),
    /// As `-var` gives it: a string, unless the variable's type needs more.
    Argument(&'m Traced),
    /// By a script or a playbook, to something that is not known.
    Elsewhere,
}

pub type Settings<'m> = IndexMap<&'m str, Setting<'m>>;

pub struct Evaluator<'m, 'a> {
    pub sources: &'a Sources,
    pub tree: Tree<'m, 'a>,
    pub modules: &'m Modules<'a>,
    pub settings: Settings<'m>,
    pub budget: Budget,
    /// The root comes first.
    pub instances: Vec<Instance<'m, 'a>>,
    /// By instance and reference. None while it is being worked out.
    pub memo: FxHashMap<(usize, String), Option<Value>>,
    pub calls: FxHashMap<(usize, &'m str), Option<Repeated<usize>>>,
    pub templates: FxHashMap<FileId, Option<Rc<Expr>>>,
    pub depth: usize,
    /// Inside `try` or `can`.
    pub is_trying: bool,
    /// Lists that are sets, by their address. Holding them keeps the address theirs.
    sets: FxHashMap<usize, Value>,
    /// Empty strings that a root variable was left at, by their address, with the hole that shows each.
    blanks: FxHashMap<usize, (Value, Traced)>,
    pub plan: Plan<'a>,
}

/// What the evaluation found.
#[derive(Default)]
pub struct Plan<'a> {
    pub resources: Vec<Resource>,
    pub rendered: Vec<(&'a File, Traced)>,
    /// Files that `file()` read as they stand.
    pub read: Vec<&'a File>,
    /// The root's variables, each with the head of its declaration.
    pub variables: Vec<(Traced, Value)>,
    /// The root's local values.
    pub locals: Vec<(Traced, Value)>,
    /// The arguments of modules that could not be seen, as a map for each.
    pub arguments: Vec<(Traced, Value)>,
    /// Those that have no value.
    pub missing: Vec<String>,
    /// The texts that an encoded text or a hole stands for.
    pub contents: FxHashMap<String, Vec<Traced>>,
    /// Holes for the modules and blocks that could not be seen.
    pub unseen: Vec<Traced>,
    pub defects: Vec<Defect>,
    pub is_stopped: bool,
}

/// One instance of a resource, a data source or a provisioner.
pub struct Resource {
    /// Its type, after `data.` or `provisioner.` for those.
    pub kind: String,
    pub address: String,
    pub head: Span,
    pub values: Value,
    /// If it is not known how many there are, the hole that this depends on.
    pub doubt: Option<Traced>,
}

pub struct Instance<'m, 'a> {
    pub module: &'m Module<'a>,
    /// With a final dot, unless it is the root.
    pub address: String,
    /// `path.module`
    pub path: String,
    pub call: Option<(&'m Block, Scope)>,
    pub doubt: Option<Traced>,
}

/// What `count` or `for_each` makes of a block.
#[derive(Clone)]
pub enum Repeated<T> {
    Once(T),
    Count(Vec<T>),
    Each(Vec<(Traced, T)>),
    /// One that stands for an unknown number.
    Unknown(Traced, T),
}

/// The names that an expression sees.
#[derive(Clone, Default)]
pub struct Scope {
    pub instance: usize,
    bound: Option<Rc<Binding>>,
    /// Inside a template these take the place of the module's names.
    pub template_variables: Option<Value>,
}

struct Binding {
    name: String,
    value: Value,
    outer: Option<Rc<Binding>>,
}

impl Scope {
    pub fn of(instance: usize) -> Self {
        Self { instance, ..Self::default() }
    }

    pub fn of_template(variables: Value) -> Self {
        Self { template_variables: Some(variables), ..Self::default() }
    }

    pub fn with(&self, name: &str, value: Value) -> Self {
        let binding = Binding { name: name.to_owned(), value, outer: self.bound.clone() };
        Self { bound: Some(Rc::new(binding)), ..self.clone() }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        let mut bindings = std::iter::successors(self.bound.as_deref(), |binding| binding.outer.as_deref());
        bindings.find(|binding| binding.name == name).map(|binding| &binding.value)
    }
}

impl<T> Repeated<T> {
    /// `make` also gets the index as an address shows it, and the hole if the number is unknown.
    pub fn map<U>(self, mut make: impl FnMut(T, String, Option<&Traced>) -> Evaluated<U>) -> Evaluated<Repeated<U>> {
        Ok(match self {
            Self::Once(only) => Repeated::Once(make(only, String::new(), None)?),
            Self::Count(all) => {
                let made = all.into_iter().enumerate().map(|(index, one)| make(one, format!("[{index}]"), None));
                Repeated::Count(made.collect::<Evaluated<_>>()?)
            }
            Self::Each(all) => {
                let one =
                    |(key, one): (Traced, T)| make(one, format!("[{:?}]", key.as_str()), None).map(|made| (key, made));
                Repeated::Each(all.into_iter().map(one).collect::<Evaluated<_>>()?)
            }
            Self::Unknown(hole, any) => {
                let made = make(any, String::new(), Some(&hole))?;
                Repeated::Unknown(hole, made)
            }
        })
    }
}

impl From<Repeated<Value>> for Value {
    fn from(repeated: Repeated<Value>) -> Self {
        match repeated {
            Repeated::Once(only) => only,
            Repeated::Count(all) => all.into_iter().collect(),
            Repeated::Each(all) => all.into_iter().collect(),
            Repeated::Unknown(hole, _) => Self::Unknown(Arc::new(hole)),
        }
    }
}

impl Plan<'_> {
    /// The text, and all that its holes and encoded parts stand for.
    pub fn unwrapped(&self, text: &Traced) -> Vec<Traced> {
        const MOST: usize = 200;
        let (mut all, mut done) = (vec![text.clone()], 0);
        while let Some(next) = all.get(done).filter(|_| all.len() < MOST) {
            let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
            let keys = placeholder::holes(next.as_str()).chain(next.as_str().split(|c| !is_base64(c)));
            let inner: Vec<_> = keys.filter_map(|key| self.contents.get(key)).flatten().take(MOST).cloned().collect();
            all.extend(inner);
            done += 1;
        }
        all
    }
}

impl<'m, 'a> Evaluator<'m, 'a> {
    pub fn new(sources: &'a Sources, tree: Tree<'m, 'a>, modules: &'m Modules<'a>, budget: Budget) -> Self {
        Self {
            sources,
            tree,
            modules,
            settings: Settings::default(),
            budget,
            instances: Vec::new(),
            memo: FxHashMap::default(),
            calls: FxHashMap::default(),
            templates: FxHashMap::default(),
            depth: 0,
            is_trying: false,
            sets: FxHashMap::default(),
            blanks: FxHashMap::default(),
            plan: Plan::default(),
        }
    }

    /// Ends the evaluation with this one defect.
    pub fn stop(&mut self, defect: Defect) -> Failure {
        if !std::mem::replace(&mut self.plan.is_stopped, true) {
            self.plan.defects = vec![defect];
        }
        Failure::Stopped
    }

    pub fn spend(&mut self, steps: usize, at: Span) -> Evaluated<()> {
        self.budget.spend(steps);
        self.budget.defect("Terraform", at).map_or(Ok(()), |defect| Err(self.stop(defect)))
    }

    pub fn at_most(&mut self, count: usize, most: usize, what: &str, at: Span) -> Evaluated<()> {
        if count > most { Err(self.stop(Defect::over_limit(what, most, at))) } else { Ok(()) }
    }

    pub fn room_for_text(&mut self, bytes: usize, at: Span) -> Evaluated<()> {
        self.at_most(bytes, MOST_TEXT_BYTES, "bytes in one text", at)
    }

    pub fn room_for_items(&mut self, count: usize, at: Span) -> Evaluated<()> {
        self.at_most(count, MOST_ITEMS, "instances or items of one block or function", at)?;
        self.spend(count * VALUE_STEPS, at)
    }

    /// Pays for a walk through a value. Values share their parts, so a cheap one may be huge or deep.
    pub fn weigh(&mut self, value: &Value, depth: usize, at: Span) -> Evaluated<()> {
        self.at_most(depth, limits::NESTING, "nested lists and maps", at)?;
        self.spend(VALUE_STEPS / 2 + value.text().map_or(0, |text| text.footprint() / 16), at)?;
        let mut inner = value.items().iter().chain(value.entries().map(|entry| &entry.value));
        inner.try_for_each(|inner| self.weigh(inner, depth + 1, at))
    }

    pub fn set_of(&mut self, items: &[Value]) -> Evaluated {
        let members = Arc::new(values::members(items)?);
        self.sets.insert(Arc::as_ptr(&members).addr(), Value::List(members.clone()));
        Ok(Value::List(members))
    }

    pub fn is_set(&self, value: &Value) -> bool {
        matches!(value, Value::List(items) if self.sets.contains_key(&Arc::as_ptr(items).addr()))
    }

    /// An empty string that conditions take at its word, and that a template shows as this hole.
    pub fn blank(&mut self, hole: Traced) -> Value {
        let empty = Arc::new(Traced::default());
        self.blanks.insert(Arc::as_ptr(&empty).addr(), (Value::Text(empty.clone()), hole));
        Value::Text(empty)
    }

    /// The text that a template shows for a value.
    pub fn shown<'v>(&'v self, value: &'v Value) -> Evaluated<&'v Traced> {
        let text = values::text(value)?;
        Ok(self.blanks.get(&std::ptr::from_ref(text).addr()).map_or(text, |(_, hole)| hole))
    }

    /// A hole for something that is made of these texts, in a way that need not be imitated.
    pub fn wrap(&mut self, what: &str, contents: Vec<Traced>, at: Span) -> Value {
        let hole = Traced::hole(&format!("{what}_{}", self.plan.contents.len()), at);
        self.plan.contents.insert(hole.as_str().to_owned(), contents);
        Value::Unknown(Arc::new(hole))
    }
}
