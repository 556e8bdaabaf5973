//! One evaluation of one script. The other files of this folder give it its abilities.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::repository::Repository;
use super::state::{Guard, State, Value, Variable, Written};
use super::text::{ROOT, absolute};
use crate::expand::traced::Traced;
use crate::finding::Defect;
use crate::formats::shell::tree::Node;
use crate::source::{File, FileId, Span};

/// A command is a few steps, and so is each short text that it copies.
const MOST_STEPS: usize = 1_000_000;
/// Functions, scripts, substitutions and blocks within each other.
const MOST_DEPTH: usize = 200;

/// How a command ends. Of two branches, the one that comes first here goes on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flow {
    Next,
    /// With the number of loops.
    Continue(usize),
    Break(usize),
    Return,
    Exit,
}

/// A function or a script that has not returned.
#[derive(Default)]
pub struct Call {
    pub name: String,
    /// What its local variables hide.
    pub hidden: Vec<(String, Option<Rc<Variable>>)>,
    /// The paths that have returned already, merged.
    pub returned: Option<State>,
    pub may_fail: bool,
    /// [`Machine::doubts`] when it was called.
    pub doubts: usize,
    pub is_function: bool,
}

/// The paths that have left a round of a loop early, merged.
#[derive(Default)]
pub struct Loop {
    pub continued: Option<State>,
    pub broken: Option<State>,
}

/// The settings files to evaluate a script with, beside those that it finds itself.
#[derive(Clone, Default)]
pub struct Setup<'a> {
    pub files: Vec<&'a File>,
    /// They are read where the script sources a file that is not found, and not before its first line.
    pub fills_gap: bool,
    /// The second is read in place of the first.
    pub swap: Option<(FileId, &'a File)>,
    /// What `yq` and `jq` read in place of a file that the user names.
    pub values: Option<&'a File>,
}

impl<'a> Setup<'a> {
    pub fn instead_of(&self, file: &'a File) -> &'a File {
        self.swap.filter(|(old, _)| *old == file.id).map_or(file, |(_, new)| new)
    }
}

/// What an evaluation noticed along the way.
#[derive(Default)]
pub struct Record<'a> {
    /// The scripts and settings that it sourced or ran.
    pub ran: IndexMap<FileId, &'a File>,
    /// The other inputs that it read.
    pub read: FxHashSet<FileId>,
    /// The variables that it used and had not set.
    pub lacked: IndexSet<String>,
    pub lacks_source: bool,
    /// The first key of each query of a file that is not known.
    pub lacked_keys: FxHashSet<String>,
    /// Those that it exported before it set them.
    pub exported: FxHashSet<String>,
    /// When each written file was last read.
    pub read_at: FxHashMap<String, usize>,
    /// What was handed to a program and is not on the disk at the end.
    pub handed: Vec<(String, Rc<Written>)>,
    /// What another branch wrote to the same path.
    pub rivals: Vec<(String, Rc<Written>)>,
    /// The commands that install or boot a node, with their variables filled in.
    pub boot_commands: IndexMap<String, Traced>,
    pub defects: Vec<Defect>,
    /// With this, the evaluation was given up.
    pub over_limit: Option<Defect>,
}

pub struct Machine<'r, 'a> {
    pub repository: &'r Repository<'r, 'a>,
    pub setup: Setup<'a>,
    pub state: State,
    pub record: Record<'a>,
    /// `$0`.
    pub script: &'a File,
    /// The file of the text that is being evaluated, and the command in it.
    pub file: &'a File,
    pub at: Span,
    pub functions: IndexMap<&'a str, (&'a File, Rc<Node<'a>>)>,
    pub called: FxHashSet<&'a str>,
    /// A command's name was not known, so any function may be called.
    pub dispatches: bool,
    pub calls: Vec<Call>,
    pub loops: Vec<Loop>,
    /// Standard input, and how much of it has been read. None for the terminal.
    pub input: Option<(Rc<Traced>, usize)>,
    /// The file that standard output goes to.
    pub output: Option<String>,
    pub guard: Guard,
    /// The variables of `-e`, which the script's own settings do not change.
    pub pinned: FxHashSet<String>,
    /// The variable whose new value is being worked out.
    pub assigning: Option<&'a str>,
    pub exports_all: bool,
    /// The installer has been waited for, so what the script edits now is no longer what the install used.
    pub is_installed: bool,
    pub folders: FxHashSet<String>,
    pub folder_stack: Vec<Rc<str>>,
    /// The files that have been named to a program, by [`Written::begun`].
    pub used: FxHashSet<usize>,
    pub expressions: FxHashMap<String, Option<Regex>>,
    /// How many conditions could not be decided, and how many programs were not understood.
    pub doubts: usize,
    pub strangers: usize,
    pub steps: usize,
    depth: usize,
}

impl<'r, 'a> Machine<'r, 'a> {
    pub fn new(repository: &'r Repository<'r, 'a>, script: &'a File, setup: Setup<'a>) -> Self {
        Self {
            repository,
            setup,
            state: State { folder: absolute(ROOT, script.folder()).into(), status: Some(0), ..State::default() },
            record: Record::default(),
            script,
            file: script,
            at: script.first_line(),
            functions: IndexMap::new(),
            called: FxHashSet::default(),
            dispatches: false,
            calls: Vec::new(),
            loops: Vec::new(),
            input: None,
            output: None,
            guard: Guard::default(),
            pinned: FxHashSet::default(),
            assigning: None,
            exports_all: false,
            is_installed: false,
            folders: FxHashSet::default(),
            folder_stack: Vec::new(),
            used: FxHashSet::default(),
            expressions: FxHashMap::default(),
            doubts: 0,
            strangers: 0,
            steps: 0,
            depth: 0,
        }
    }

    /// Whether the evaluation may go on.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MOST_STEPS {
            self.give_up("steps in one shell script", MOST_STEPS);
        }
        self.record.over_limit.is_none()
    }

    pub fn steps_left(&self) -> usize {
        MOST_STEPS.saturating_sub(self.steps)
    }

    fn give_up(&mut self, what: &str, limit: usize) {
        self.record.over_limit.get_or_insert_with(|| Defect::over_limit(what, limit, self.at));
    }

    /// Every recursion goes through here. None once a limit is passed.
    pub fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MOST_DEPTH {
            self.give_up("levels of calls and blocks in a shell script", MOST_DEPTH);
        }
        self.spend(1).then(|| {
            self.depth += 1;
            let result = stacker::maybe_grow(256 << 10, 2 << 20, || work(self));
            self.depth -= 1;
            result
        })
    }

    pub fn hole(&self, what: &str) -> Traced {
        Traced::hole(what, self.at)
    }

    pub fn succeed(&mut self, truth: Option<bool>) {
        self.state.status = truth.map(|truth| u8::from(!truth));
    }

    pub fn truth(&self) -> Option<bool> {
        self.state.status.map(|status| status == 0)
    }

    pub fn variable(&self, name: &str) -> Option<Rc<Variable>> {
        self.state.variables.get(name).cloned()
    }

    /// Makes the variable if there is none.
    pub fn change(&mut self, name: &str) -> &mut Variable {
        if Rc::strong_count(&self.state.variables) > 1 {
            self.steps += self.state.variables.len() / 4;
        }
        let variable = Rc::make_mut(&mut self.state.variables).entry(name.to_owned()).or_default();
        if Rc::strong_count(variable) > 1 {
            self.steps += variable.value.cost();
        }
        Rc::make_mut(variable)
    }

    pub fn set(&mut self, name: &str, value: Value) {
        let exports_all = self.exports_all || self.record.exported.contains(name);
        let variable = self.change(name);
        *variable = Variable { value, is_exported: variable.is_exported || exports_all, is_blank: false };
    }

    /// Without a variable, the name is one that the script has not set.
    pub fn restore(&mut self, name: &str, variable: Option<Rc<Variable>>) {
        self.change(name);
        let variables = Rc::make_mut(&mut self.state.variables);
        _ = match variable {
            Some(variable) => variables.insert(name.to_owned(), variable),
            None => variables.remove(name),
        };
    }

    pub fn merge(&mut self, into: &mut State, other: &State, guard: &Guard) {
        let rivals = into.merge(other, guard, self.at, &mut self.steps);
        self.record.rivals.extend(rivals);
    }
}
