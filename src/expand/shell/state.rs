//! What a script has done so far, and what is still known of it where two branches meet.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::{text, yaml_holes};
use crate::expand::traced::Traced;
use crate::source::{SortOn, Span, placeholder};

/// A copy costs nothing until one of the two changes.
#[derive(Clone, Default)]
pub struct State {
    /// A name that is not here may come from the environment.
    pub variables: Rc<FxHashMap<String, Rc<Variable>>>,
    /// By absolute path. Pipes and substitutions are here too, since branches write to them alike.
    pub files: Rc<IndexMap<String, Rc<Written>>>,
    /// None for those that the user gives.
    pub arguments: Option<Rc<Vec<Traced>>>,
    pub folder: Rc<str>,
    pub status: Option<u8>,
}

#[derive(Clone, Default)]
pub struct Variable {
    pub value: Value,
    pub is_exported: bool,
    /// It is written as `NAME=""`, which is how a setting is left for its user to fill in.
    pub is_blank: bool,
}

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Unset,
    Text(Traced),
    List(BTreeMap<i64, Traced>),
    /// Each key, with its place, and its value.
    Map(IndexMap<String, (Traced, Traced)>),
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Traced>) -> Self {
        Self::List((0..).zip(items).collect())
    }

    /// Keys and values, in the order in which bash lists them.
    pub fn entries(&self) -> Vec<(Traced, &Traced)> {
        match self {
            Self::Unset => Vec::new(),
            Self::Text(text) => vec![(Traced::plain("0"), text)],
            Self::List(items) => items.iter().map(|(at, item)| (Traced::plain(at.to_string()), item)).collect(),
            Self::Map(map) => {
                let mut entries: Vec<_> = map.values().rev().map(|(key, value)| (key.clone(), value)).collect();
                let hash = |hash: u32, byte: u8| hash.wrapping_mul(16_777_619) ^ u32::from(byte);
                entries.sort_on(|(key, _)| key.as_str().bytes().fold(2_166_136_261, hash) % 1024);
                entries
            }
        }
    }

    /// What `$name` gives.
    pub fn first(&self) -> Option<&Traced> {
        match self {
            Self::Unset => None,
            Self::Text(text) => Some(text),
            Self::List(items) => items.get(&0),
            Self::Map(map) => map.get("0").map(|(_, value)| value),
        }
    }

    pub fn cost(&self) -> usize {
        match self {
            Self::Unset | Self::Text(_) => self.first().map_or(0, Traced::cost),
            Self::List(items) => items.values().map(Traced::cost).sum(),
            Self::Map(map) => map.values().map(|(_, value)| value.cost()).sum(),
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        let (own, others) = (self.entries(), other.entries());
        own.len() == others.len()
            && own.iter().zip(&others).all(|(a, b)| a.0.as_str() == b.0.as_str() && a.1.as_str() == b.1.as_str())
    }
}

#[derive(Clone)]
pub struct Written {
    pub text: Traced,
    /// The command that began it.
    pub span: Span,
    /// When it was begun and last changed, in the script's steps.
    pub begun: usize,
    pub changed: usize,
    /// The script added these lines to a file that it did not make.
    pub is_fragment: bool,
    /// A command that is not understood has edited it.
    pub is_edited: bool,
    pub is_removed: bool,
}

impl Written {
    pub fn new(text: Traced, span: Span, now: usize) -> Self {
        Self { text, span, begun: now, changed: now, is_fragment: false, is_edited: false, is_removed: false }
    }
}

/// What an undecided condition asked about.
#[derive(Clone, Default)]
pub struct Guard {
    /// Variables that it found empty, or that the script has not set.
    pub unset: Vec<String>,
    /// It searched a file, as scripts do before they add a line once.
    pub searches: bool,
    /// One of the two paths has left early, so a variable that it lacks is never asked of it.
    pub has_left: bool,
}

impl State {
    /// Keeps what holds on both paths. A file that each path wrote anew keeps this one's text; the other's is returned.
    pub fn merge(&mut self, other: &Self, guard: &Guard, at: Span, spent: &mut usize) -> Vec<(String, Rc<Written>)> {
        if self.status != other.status {
            self.status = None;
        }
        if self.arguments.as_ref().map(|own| own.len()) != other.arguments.as_ref().map(|others| others.len()) {
            self.arguments = None;
        }
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            *spent += (self.variables.len() + other.variables.len()) / 8;
            let only_theirs = other.variables.keys().filter(|name| !self.variables.contains_key(*name));
            let mut changed = Vec::new();
            for name in self.variables.keys().chain(only_theirs) {
                let pair = [&self.variables, &other.variables].map(|variables| variables.get(name));
                if !matches!(pair, [Some(a), Some(b)] if Rc::ptr_eq(a, b)) {
                    *spent += pair.iter().flatten().map(|variable| variable.value.cost()).sum::<usize>();
                    changed.push((name.clone(), merged_variable(name, pair, guard, at)));
                }
            }
            Rc::make_mut(&mut self.variables).extend(changed);
        }
        let mut rivals = Vec::new();
        if !Rc::ptr_eq(&self.files, &other.files) {
            *spent += other.files.len() / 4;
            for (path, theirs) in other.files.iter() {
                let merged = match self.files.get(path) {
                    Some(own) if Rc::ptr_eq(own, theirs) => continue,
                    Some(own) if own.begun == theirs.begun => {
                        *spent += own.text.cost() + theirs.text.cost();
                        merged_file(own, theirs, guard, at)
                    }
                    Some(own) if !own.text.is_empty() && !own.is_removed => {
                        rivals.push((path.clone(), theirs.clone()));
                        continue;
                    }
                    _ => theirs.clone(),
                };
                Rc::make_mut(&mut self.files).insert(path.clone(), merged);
            }
        }
        rivals
    }

    /// Takes over the files that a path wrote before it ended.
    pub fn adopt_files(&mut self, ended: &Self) {
        for (path, written) in ended.files.iter() {
            if !self.files.contains_key(path) {
                Rc::make_mut(&mut self.files).insert(path.clone(), written.clone());
            }
        }
    }
}

fn merged_variable(name: &str, pair: [Option<&Rc<Variable>>; 2], guard: &Guard, at: Span) -> Rc<Variable> {
    // `[ -n "$answer" ] && NAME=$answer` leaves a default in force, as `${answer:-…}` does.
    let is_given = |variable: &Variable| {
        let hole = variable.value.first().and_then(|text| placeholder::hole(text.as_str()));
        hole.is_some_and(|hole| guard.unset.iter().any(|name| name == hole))
    };
    let is_default = |variable: &Variable| variable.value.first().is_some_and(|text| !text.is_empty());
    match pair {
        [Some(a), Some(b)] if a.value.is_same(&b.value) => if a.is_exported { a } else { b }.clone(),
        [Some(given), Some(default)] | [Some(default), Some(given)] if is_given(given) && is_default(default) => {
            default.clone()
        }
        [Some(only), None] | [None, Some(only)] if guard.has_left || guard.unset.iter().any(|own| own == name) => {
            only.clone()
        }
        _ => Rc::new(Variable {
            value: Value::Text(Traced::hole(name, at)),
            is_exported: pair.iter().flatten().any(|variable| variable.is_exported),
            is_blank: false,
        }),
    }
}

fn merged_file(a: &Rc<Written>, b: &Rc<Written>, guard: &Guard, at: Span) -> Rc<Written> {
    let (short, long) = if a.text.len() <= b.text.len() { (&a.text, &b.text) } else { (&b.text, &a.text) };
    let is_added_once = guard.searches && long.as_str().starts_with(short.as_str());
    Rc::new(Written {
        text: if is_added_once || short.as_str() == long.as_str() { long.clone() } else { common(short, long, at) },
        changed: a.changed.max(b.changed),
        is_edited: a.is_edited || b.is_edited,
        is_removed: a.is_removed && b.is_removed,
        ..**a
    })
}

/// The lines that two texts share, with a hole for the rest.
fn common(short: &Traced, long: &Traced, at: Span) -> Traced {
    let [few, many] = [short, long].map(|text| text.as_str().split_inclusive('\n').collect::<Vec<_>>());
    let mut kept = Traced::default();
    let hole = |kept: &mut Traced, opening: &str, line: &str| {
        kept.push(&long.part(opening));
        kept.push(&Traced::hole(yaml_holes::BRANCH, at));
        kept.push_str(if line.ends_with('\n') { "\n" } else { "" });
    };
    if few.len() == many.len() {
        for (other, line) in few.iter().zip(&many) {
            let same = line.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
            match line.as_bytes()[..same].iter().rposition(|byte| *byte == b' ') {
                _ if line == other => kept.push(&long.part(line)),
                blank => hole(&mut kept, &line[..blank.map_or(0, |at| at + 1)], line),
            }
        }
        return kept;
    }
    let head = few.iter().zip(&many).take_while(|(a, b)| a == b).count();
    let tail = few[head..].iter().rev().zip(many[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let length = |lines: &[&str]| lines.iter().map(|line| line.len()).sum::<usize>();
    kept.push(&long.slice(0..length(&many[..head])));
    let first = many[head..].iter().find(|line| !line.trim().is_empty()).map_or(&long.as_str()[..0], |line| line);
    let margin = &first[..first.len() - first.trim_start().len()];
    let is_repeated =
        head > 0 && many[head - 1].strip_prefix(margin).is_some_and(|rest| text::is_hole(&long.part(rest.trim_end())));
    let keys = yaml_holes::keys(&many[head..many.len() - tail]).filter(|_| head + tail == few.len());
    match keys {
        // An entry that may be absent is one whose value is not known, which leaves the rest of the file whole.
        Some(keys) => keys.into_iter().for_each(|key| {
            kept.push(&long.part(key));
            kept.push_str(" ");
            hole(&mut kept, &key[..0], "\n");
        }),
        None if is_repeated => {}
        None => hole(&mut kept, margin, "\n"),
    }
    kept.push(&long.slice(long.len() - length(&many[many.len() - tail..])..long.len()));
    kept
}
