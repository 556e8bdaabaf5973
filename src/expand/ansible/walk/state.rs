//! What is known at one point of a playbook.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::expand::ansible::hosts::{Binding, Bindings, Hosts, World};
use crate::expand::ansible::repository::Repository;
use crate::expand::ansible::run::{Run, Way, Written};
use crate::expand::ansible::scope::Scope;
use crate::expand::ansible::tasks::reads_itself;
use crate::expand::jinja::{self, Filled, Names, Value, Work};
use crate::finding::{Defect, Effect};
use crate::formats::inventory::{Assignment, Data};
use crate::source::{File, FileId, Span};

/// Tasks followed from one playbook.
pub const TASKS: usize = 20_000;

/// What all the playbooks of a repository share.
#[derive(Default)]
pub struct Seen {
    /// The templates that some reader may want.
    pub wanted: FxHashSet<FileId>,
    /// Templates that a task names, whether or not it runs.
    pub named: FxHashSet<FileId>,
    /// Playbooks and task files.
    pub followed: FxHashSet<FileId>,
    /// Playbooks that were imported or run, and not skipped.
    pub played: FxHashSet<FileId>,
    /// What kept tasks from being followed.
    pub defects: Vec<Defect>,
}

/// Where a task stands, for one host.
#[derive(Clone)]
pub struct Place {
    pub scope: Scope,
    /// Where relative paths are looked for, nearest last.
    pub folders: Vec<String>,
    /// A condition on the way to it does not hold. It is followed only to learn which templates it names.
    pub is_skipped: bool,
    /// The conditions on the way to it that are not known to hold.
    pub doubts: Vec<Rc<str>>,
}

pub struct Walk<'w, 't, 'a> {
    pub(super) repository: &'w mut Repository<'t, 'a>,
    pub(super) seen: &'w mut Seen,
    pub(super) work: &'w mut Work<'t, 'a>,
    pub(super) hosts: Rc<RefCell<Hosts>>,
    pub(super) run: Run<'a>,
    /// Some `include_vars` or task file could not be read.
    pub(super) is_open: bool,
    /// The defaults and variables of roles that the rest of the play sees.
    pub(super) exported: [Vec<Rc<Bindings>>; 2],
    /// The playbooks and task files that are under way.
    pub(super) stack: Vec<FileId>,
    /// How many more tasks may be followed; None once that bound is passed.
    pub(super) left: Option<usize>,
    /// Some play has been followed for more than one host.
    pub(super) repeats: bool,
    /// Undefined variables that the path of some file of variables needed.
    pub(super) missing: Vec<String>,
}

impl Place {
    pub fn new(scope: Scope, folders: Vec<String>) -> Self {
        Self { scope, folders, is_skipped: false, doubts: Vec::new() }
    }

    pub fn writing<'a>(&self, filled: Filled<'a>, way: Way, host: Rc<str>, path: String) -> Written<'a> {
        let (played_on, doubts) = (self.scope.host.clone(), self.doubts.clone());
        Written { filled, way, host, played_on, path, doubts, unseen: None, is_final: false, variant: None }
    }
}

impl<'w, 't, 'a> Walk<'w, 't, 'a> {
    pub fn new(
        repository: &'w mut Repository<'t, 'a>,
        seen: &'w mut Seen,
        work: &'w mut Work<'t, 'a>,
        world: Rc<World>,
        root: &'a File,
    ) -> Self {
        let (run, is_open) = (Run::new(root, world.source), repository.is_open);
        let (hosts, exported) = (Rc::new(RefCell::new(Hosts::of(world))), Default::default());
        Self {
            repository,
            seen,
            work,
            hosts,
            run,
            is_open,
            exported,
            stack: Vec::new(),
            left: Some(TASKS),
            repeats: false,
            missing: Vec::new(),
        }
    }

    pub(super) fn finish(mut self) -> Run<'a> {
        // A fact may hold the variables of a host, which would then keep each other in memory.
        let mut hosts = self.hosts.borrow_mut();
        let held = (std::mem::take(&mut hosts.facts), std::mem::take(&mut hosts.added));
        drop((hosts, held));
        self.run.files.iter_mut().for_each(|file| file.filled.missing.extend(self.missing.iter().cloned()));
        self.run
    }

    /// A playbook or task file. That Ansible cannot load it is said only if it `matters`.
    pub(super) fn read(&mut self, file: &File, matters: bool) -> Rc<Data> {
        let tasks = self.repository.tasks(file);
        self.seen.followed.insert(file.id);
        if matters && self.repository.unloadable.contains_key(&file.id) {
            self.is_open = true;
            // Such a file is filled by something else before Ansible sees it.
            let is_template = file.text.lines().any(|line| line.starts_with("{%") || line.starts_with("{{"));
            self.seen.defects.extend((!is_template).then(|| self.repository.unloadable[&file.id].clone()));
        }
        tasks
    }

    /// False if the tasks at `span` are too many to follow.
    pub(super) fn spend(&mut self, tasks: usize, span: Span) -> bool {
        let Some(left) = self.left.filter(|_| !self.work.budget.is_spent()) else { return false };
        self.left = left.checked_sub(tasks);
        if self.left.is_none() {
            let defect = Defect::over_limit("tasks in one playbook", TASKS, span);
            // A sound playbook may get here by the size of its inventory alone.
            self.seen.defects.push(if self.repeats { defect.with_effect(Effect::Suspect) } else { defect });
        }
        self.left.is_some()
    }

    /// The `vars` of a task or a role. One that reads its own name hands on what a fact or `-e` gives.
    pub(super) fn parameters<'d>(given: impl IntoIterator<Item = &'d Assignment>) -> Rc<Bindings> {
        let binding = |(name, value): &Assignment| {
            let binding = match reads_itself(&name.value, value) {
                true if value.as_str().is_some_and(|text| text.trim_matches(['{', '}', ' ']) == name.value) => {
                    return None;
                }
                true => Binding::Ready(Value::unknown(&name.value)),
                false => Binding::Written(value.clone()),
            };
            Some((name.value.clone(), Rc::new(binding)))
        };
        Rc::new(given.into_iter().filter_map(binding).collect())
    }

    /// The variables at a place. Relative paths are looked for from there until this is called again.
    pub(super) fn scope(&mut self, place: &Place) -> Scope {
        self.work.folders.clone_from(&place.folders);
        let mut scope = place.scope.clone();
        scope.defaults.splice(..0, self.exported[0].iter().cloned());
        scope.layers.extend(self.exported[1].iter().cloned());
        scope.is_open |= self.is_open;
        scope
    }

    pub(super) fn names(&mut self, place: &Place) -> Rc<dyn Names> {
        self.scope(place).variables()
    }

    pub(super) fn value(&mut self, data: &Data, name: &str, place: &Place) -> Value {
        let names = self.names(place);
        let value = jinja::work_out(data, name, &names, self.work);
        value.ok().filter(|value| value.size().is_ok()).unwrap_or_else(|| Value::unknown(name))
    }

    /// Parts of it may be holes.
    pub(super) fn text(&mut self, data: &Data, place: &Place) -> String {
        self.value(data, "path", place).string(data.span).as_str().to_owned()
    }

    pub(super) fn find(&mut self, path: &Data, usual_folder: &str, place: &Place) -> Option<&'a File> {
        self.work.notes.missing.clear();
        let path = self.text(path, place);
        if usual_folder == "vars" {
            self.missing.append(&mut self.work.notes.missing);
        }
        self.work.find(&path, usual_folder)
    }
}
