//! Tasks in their order, each for all the hosts of its play: conditions, blocks and includes.

use std::rc::Rc;

use super::loops;
use super::state::{Place, Walk};
use crate::expand::ansible::hosts::ready;
use crate::expand::ansible::tasks::{Task, argument, one_or_more};
use crate::expand::jinja::{self, Value};
use crate::finding::Defect;
use crate::formats::inventory::{self as syntax, Data};
use crate::source::{File, limits};

const NESTING: [&str; 6] = ["block", "include", "include_tasks", "import_tasks", "include_role", "import_role"];
const ACTING: [&str; 9] =
    ["set_fact", "include_vars", "add_host", "template", "copy", "k8s", "lineinfile", "blockinfile", "replace"];

impl<'a> Walk<'_, '_, 'a> {
    pub(super) fn tasks(&mut self, tasks: &[Data], places: &[Place]) {
        for whole in tasks {
            if self.left.is_none() {
                return;
            }
            if let Some(task) = Task::of(whole) {
                stacker::maybe_grow(256 << 10, 2 << 20, || self.task(&task, places));
            }
            if let Some(name) = whole.get("register").and_then(Data::as_str) {
                places
                    .iter()
                    .for_each(|place| self.set_facts(&place.scope.host, ready([(name, Value::unknown(name))])));
            }
        }
    }

    fn task(&mut self, task: &Task<'_>, all: &[Place]) {
        let is_running = all.iter().any(|place| !place.is_skipped);
        self.run.has_begun |= is_running && task.waits_for_install();
        let nests = NESTING.contains(&task.module);
        let matters =
            ACTING.contains(&task.module) || task.here_document().is_some() || task.lookups().next().is_some();
        if !(nests || (matters && (is_running || task.module == "template"))) {
            return;
        }
        let is_once = !nests && (task.module == "add_host" || task.is_set("run_once"));
        let first = all.iter().position(|place| !place.is_skipped).unwrap_or(0);
        let variables = task.whole.get("vars").map(|variables| Self::parameters(variables.entries()));
        let mut rounds = Vec::new();
        for mut place in if is_once || !is_running { &all[first..=first] } else { all }.iter().cloned() {
            let is_parameter = task.module.starts_with("include") && nests;
            if is_parameter { &mut place.scope.parameters } else { &mut place.scope.tasks }.extend(variables.clone());
            let own = self.rounds(task.whole, place);
            if !self.spend(own.len(), task.whole.span) {
                return;
            }
            rounds.push(own);
        }
        let (conditions, is_loop) = (one_or_more(task.whole.get("when")), task.looping().is_some());
        let longest = rounds.iter().map(Vec::len).max().unwrap_or(0);
        let batches: Vec<Vec<Place>> = match nests {
            true => {
                (0..longest).map(|index| rounds.iter().filter_map(|own| own.get(index).cloned()).collect()).collect()
            }
            false => rounds.into_iter().flatten().map(|place| vec![place]).collect(),
        };
        for places in batches {
            // It is known to run only if nothing more is in doubt than was around it.
            let outer =
                all.iter().find(|outer| outer.scope.host == places[0].scope.host).map_or(0, |it| it.doubts.len());
            self.guarded(conditions, places, is_loop, |walk, places| match nests {
                true => walk.enter(task, places),
                false => {
                    walk.act(task, &places[0], places[0].doubts.len() == outer, if is_once { all } else { places })
                }
            });
        }
    }

    /// Follows tasks under conditions. What they set under an unknown one is known within them, and in doubt after.
    pub(super) fn guarded(
        &mut self,
        conditions: &[Data],
        mut places: Vec<Place>,
        is_loop: bool,
        follow: impl FnOnce(&mut Self, &[Place]),
    ) {
        let mut doubted = Vec::new();
        for place in &mut places {
            let mut is_in_doubt = is_loop && place.doubts.last().is_some_and(|doubt| doubt.starts_with(loops::UNKNOWN));
            for condition in conditions {
                if !place.is_skipped {
                    let names = self.names(place);
                    let holds = jinja::holds(condition, &names, self.work);
                    place.is_skipped = holds == Some(false);
                    place.doubts.extend(holds.is_none().then(|| Rc::from(condition.as_str().unwrap_or_default())));
                    is_in_doubt |= holds.is_none();
                }
            }
            if is_in_doubt && !place.is_skipped {
                doubted.push((place.scope.clone(), self.hosts.borrow().facts.get(&*place.scope.host).cloned()));
            }
        }
        follow(self, &places);
        for (scope, before) in doubted {
            self.doubt_facts(&scope, &before.unwrap_or_default(), is_loop);
        }
    }

    fn enter(&mut self, task: &Task<'_>, places: &[Place]) {
        match task.module {
            "block" => {
                self.tasks(task.given.items(), places);
                if let Some(rescue) = task.whole.get("rescue") {
                    // Whether a block fails is not known, so only what it left unset is taken from its rescue.
                    let (before, mut places) = (self.hosts.borrow().facts.clone(), places.to_vec());
                    places.iter_mut().for_each(|place| place.doubts.push("rescue".into()));
                    self.tasks(rescue.items(), &places);
                    before.iter().for_each(|(host, facts)| self.set_facts(host, (**facts).clone()));
                }
                self.tasks(one_or_more(task.whole.get("always")), places);
            }
            "include_role" | "import_role" => {
                let role = Data { value: syntax::Value::Map(task.arguments()), span: task.given.span };
                let is_public =
                    task.module == "import_role" || role.get("public").and_then(Data::as_bool) == Some(true);
                self.role(&role, places, is_public);
            }
            _ => {
                let path = argument(task.given, &["file"]).unwrap_or_else(|| task.given.clone());
                let mut by_file = indexmap::IndexMap::<_, (_, Vec<Place>)>::new();
                for place in places {
                    match self.find(&path, "tasks", place) {
                        Some(file) => by_file.entry(file.id).or_insert((file, Vec::new())).1.push(place.clone()),
                        None => self.hosts.borrow_mut().is_lost |= !place.is_skipped,
                    }
                }
                for (file, places) in by_file.into_values() {
                    if task.module == "import_tasks" && self.stack.last() == Some(&file.id) {
                        self.seen.defects.push(Defect::over_limit(
                            "task files that import one another",
                            limits::INCLUDE_DEPTH,
                            path.span,
                        ));
                    } else {
                        self.include(file, places);
                    }
                }
            }
        }
    }

    pub(super) fn include(&mut self, file: &'a File, mut places: Vec<Place>) {
        let is_sure = |place: &Place| !place.is_skipped && place.doubts.is_empty();
        // A file that includes itself while something is unknown is trying again.
        if self.stack.contains(&file.id) && !places.iter().any(is_sure) {
            return;
        }
        if self.stack.len() >= 2 * limits::INCLUDE_DEPTH {
            self.hosts.borrow_mut().is_lost = true;
            return;
        }
        places.iter_mut().for_each(|place| place.folders.push(file.folder().to_owned()));
        let tasks = self.read(file, places.iter().any(|place| !place.is_skipped));
        self.stack.push(file.id);
        self.tasks(tasks.items(), &places);
        self.stack.pop();
    }

    /// `is_sure` says that its own conditions hold. It sets facts for all of `those`.
    fn act(&mut self, task: &Task<'_>, place: &Place, is_sure: bool, those: &[Place]) {
        self.work.notes.looked_up.clear();
        match task.module {
            "template" => self.template(task, place),
            _ if place.is_skipped => {}
            "set_fact" => self.set_fact(task, place, those),
            "include_vars" => self.include_vars(task, place, those),
            "add_host" => self.add_host_by(task, place, is_sure),
            "copy" => self.copy(task, place),
            "k8s" => self.apply(task, place),
            "lineinfile" | "blockinfile" | "replace" => self.edit(task, place),
            _ => self.other(task, place),
        }
        self.keep_lookups(place);
    }
}
