//! Follows the tasks of playbooks, running none, to learn which templates they fill and from what.

use std::rc::Rc;
use std::sync::Arc;

use super::jinja::{self, Binding, Bindings, Scope, Style, Traced, bindings};
use super::plan::{Edit, Job, Plan};
use super::repository::Repository;
use super::tasks::{argument, arguments, module, one_or_more};
use crate::finding::{Defect, Effect};
use crate::formats::inventory::{Assignment, Data, Value, is_secret_name};
use crate::source::folders::ancestors;
use crate::source::paths::join;
use crate::source::{File, FileId, Span, limits, placeholder};

/// Tasks followed from one playbook.
const TASKS: usize = 20_000;

/// Where a task stands.
#[derive(Clone)]
struct Place {
    scope: Scope,
    /// Those of blocks, includes and loops, which beat facts that are set later.
    parameters: Vec<Arc<Bindings>>,
    /// Where relative paths are looked for, nearest last.
    folders: Vec<String>,
    /// None if that is unknown.
    runs: Option<bool>,
    depth: usize,
}

pub(super) struct Walk<'w, 't, 'a> {
    repository: &'w mut Repository<'t, 'a>,
    plan: &'w mut Plan<'a>,
    /// From `set_fact`, `register` and `include_vars`.
    facts: Arc<Bindings>,
    /// Some `include_vars` or task file could not be followed.
    is_open: bool,
    /// How many more tasks may be followed; None once that bound is passed.
    budget: Option<usize>,
    /// Some play has been followed for more than one host.
    repeats: bool,
    playbook: FileId,
    /// By their parts, which the repository keeps.
    joined: rustc_hash::FxHashMap<Vec<*const Bindings>, Arc<Bindings>>,
}

/// Adds a role's `defaults` and `vars`.
pub(super) fn add_role_variables(repository: &mut Repository<'_, '_>, role: &str, scope: &mut Scope) {
    for (stem, layers) in [("defaults/main", &mut scope.defaults), ("vars/main", &mut scope.layers)] {
        for file in repository.tree.variable_files(&join(role, stem)) {
            let variables = repository.variables(file);
            scope.is_open |= variables.is_none();
            layers.extend(variables);
        }
    }
}

impl<'w, 't, 'a> Walk<'w, 't, 'a> {
    pub fn playbook(repository: &'w mut Repository<'t, 'a>, plan: &'w mut Plan<'a>, file: &'a File) {
        let mut walk = Self {
            repository,
            plan,
            facts: Arc::default(),
            is_open: false,
            budget: Some(TASKS),
            repeats: false,
            playbook: file.id,
            joined: rustc_hash::FxHashMap::default(),
        };
        let may_fill_templates = ["template", "role", "_tasks", "include"].iter().any(|word| file.text.contains(word));
        let plays = walk.read(file, may_fill_templates);
        let mut facts_by_host = rustc_hash::FxHashMap::default();
        for play in plays.items() {
            let patterns: Vec<&str> = one_or_more(play.get("hosts")).iter().filter_map(Data::as_str).collect();
            if patterns.is_empty() {
                continue;
            }
            let scopes = walk.repository.scopes(file, file.folder(), &patterns.join(","));
            for (index, scope) in scopes.into_iter().enumerate() {
                walk.repeats |= index > 0;
                let host = scope.host;
                walk.facts = facts_by_host.remove(&host).unwrap_or_default();
                let folders = vec![file.folder().to_owned()];
                walk.play(play, Place { scope, parameters: Vec::new(), folders, runs: Some(true), depth: 0 });
                facts_by_host.insert(host, walk.facts.clone());
            }
        }
    }

    /// A playbook or task file. That Ansible cannot load it is said only if it `matters`.
    fn read(&mut self, file: &File, matters: bool) -> Rc<Data> {
        let tasks = self.repository.tasks(file);
        self.plan.followed.insert(file.id);
        if matters && self.repository.unloadable.contains_key(&file.id) {
            self.is_open = true;
            // Such a file is filled by something else before Ansible sees it.
            let is_template = file.text.lines().any(|line| line.starts_with("{%") || line.starts_with("{{"));
            let is_new = self.plan.defects.iter().all(|defect| defect.span().file != file.id);
            self.plan.defects.extend((is_new && !is_template).then(|| self.repository.unloadable[&file.id].clone()));
        }
        tasks
    }

    fn play(&mut self, play: &Data, mut place: Place) {
        place.scope.layers.extend(play.get("vars").map(|variables| bindings(arguments(variables))));
        for choices in one_or_more(play.get("vars_files")) {
            let file = one_or_more(Some(choices)).iter().find_map(|path| self.find(path, "vars", &place));
            let variables = file.and_then(|file| self.repository.variables(file));
            place.scope.is_open |= variables.is_none();
            place.scope.layers.extend(variables);
        }
        // Every task of a play sees the variables of all its roles.
        let roles = one_or_more(play.get("roles"));
        let (defaults, layers) = (place.scope.defaults.len(), place.scope.layers.len());
        for folder in roles.iter().filter_map(|role| self.role_folder(role, &place)).collect::<Vec<_>>() {
            add_role_variables(self.repository, &folder, &mut place.scope);
        }
        self.join_layers(&mut place.scope.defaults, defaults);
        self.join_layers(&mut place.scope.layers, layers);
        self.tasks(one_or_more(play.get("pre_tasks")), &place);
        roles.iter().for_each(|role| self.listed_role(role, &place));
        self.tasks(one_or_more(play.get("tasks")), &place);
        self.tasks(one_or_more(play.get("post_tasks")), &place);
    }

    /// Makes one of the layers from an index on. Every task copies the list, and every name is looked for in each.
    fn join_layers(&mut self, layers: &mut Vec<Arc<Bindings>>, from: usize) {
        let parts = layers.split_off(from);
        let join = || Arc::new(parts.iter().flat_map(|part| Bindings::clone(part)).collect());
        layers.push(self.joined.entry(parts.iter().map(Arc::as_ptr).collect()).or_insert_with(join).clone());
    }

    /// The `vars` of a task or a role. One that reads its own name hands on what a fact or `-e` gives.
    fn parameters<'d>(&self, given: impl IntoIterator<Item = &'d Assignment>) -> Arc<Bindings> {
        let binding = |(name, value): &Assignment| {
            let is_bare = value.as_str().is_some_and(|text| text.trim_matches(['{', '}', ' ']) == name.value);
            let binding = match jinja::reads_itself(&name.value, value) {
                true if is_bare || self.facts.contains_key(&name.value) => return None,
                true => Binding::Ready(Traced::unknown(&name.value)),
                false => Binding::Written(value.clone()),
            };
            Some((name.value.clone(), binding))
        };
        Arc::new(given.into_iter().filter_map(binding).collect())
    }

    fn scope(&self, place: &Place) -> Scope {
        let mut scope = place.scope.clone();
        scope.layers.push(self.facts.clone());
        scope.layers.extend(place.parameters.iter().cloned());
        scope.is_open |= self.is_open;
        scope
    }

    fn value(&self, data: &Data, name: &str, place: &Place) -> Traced {
        self.scope(place).variables().work_out(data, name, is_secret_name(name))
    }

    /// Parts of it may be markers.
    fn text(&self, data: &Data, place: &Place) -> Option<String> {
        self.value(data, "path", place).value.as_str().map(str::to_owned)
    }

    fn find(&self, path: &Data, usual_folder: &str, place: &Place) -> Option<&'a File> {
        let path = self.text(path, place)?;
        let is_root = |first| matches!(placeholder::hole(first), Some("playbook_dir" | "role_path" | "inventory_dir"));
        let path = path.split_once('/').filter(|(first, _)| is_root(first)).map_or(path.as_str(), |(_, rest)| rest);
        let within = |folder: &String| [join(&join(folder, usual_folder), path), join(folder, path)];
        place.folders.iter().rev().flat_map(within).find_map(|path| self.repository.tree.file(&path))
    }

    fn role_folder(&self, role: &Data, place: &Place) -> Option<String> {
        let name = self.text(role.get("role").or(role.get("name")).unwrap_or(role), place)?;
        let short = if name.contains('/') { &name } else { name.rsplit('.').next()? };
        let candidates = ancestors(&place.folders[0]).flat_map(|folder| {
            [join(&join(folder, "roles"), &name), join(&join(folder, "roles"), short), join(folder, &name)]
        });
        candidates.into_iter().find(|folder| {
            ["tasks", "defaults", "vars", "meta"]
                .iter()
                .any(|part| !self.repository.tree.under(&join(folder, part)).is_empty())
        })
    }

    fn listed_role(&mut self, role: &Data, place: &Place) {
        let mut place = place.clone();
        let is_parameter = |(key, _): &&Assignment| !matches!(&*key.value, "role" | "name" | "when" | "tags" | "vars");
        place.parameters.push(self.parameters(role.entries().iter().filter(is_parameter)));
        place.parameters.extend(role.get("vars").map(|variables| self.parameters(&arguments(variables))));
        self.apply_conditions(role, &mut place);
        self.role(role, place);
    }

    fn role(&mut self, role: &Data, mut place: Place) {
        let Some(folder) =
            self.role_folder(role, &place).filter(|_| place.depth < limits::INCLUDE_DEPTH && self.spend(1, role.span))
        else {
            return;
        };
        place.depth += 1;
        add_role_variables(self.repository, &folder, &mut place.scope);
        let tree = self.repository.tree;
        for file in tree.variable_files(&join(&folder, "meta/main")) {
            let meta = self.read(file, place.runs != Some(false));
            one_or_more(meta.get("dependencies")).iter().for_each(|role| self.listed_role(role, &place));
        }
        let entry =
            role.get("tasks_from").and_then(|name| self.text(name, &place)).unwrap_or_else(|| "main".to_owned());
        let files = tree.variable_files(&join(&folder, &format!("tasks/{entry}")));
        place.folders.push(folder);
        files.into_iter().for_each(|file| self.include(file, place.clone()));
    }

    fn include(&mut self, file: &File, mut place: Place) {
        place.depth += 1;
        place.folders.push(file.folder().to_owned());
        if place.depth < limits::INCLUDE_DEPTH {
            let tasks = self.read(file, place.runs != Some(false));
            self.tasks(tasks.items(), &place);
        }
    }

    /// False if the tasks at `span` are too many to follow.
    fn spend(&mut self, tasks: usize, span: Span) -> bool {
        let Some(left) = self.budget else { return false };
        self.budget = left.checked_sub(tasks);
        if self.budget.is_none() {
            let defect = Defect::over_limit("tasks in one playbook", TASKS, span);
            // A sound playbook may get here by the size of its inventory alone.
            self.plan.defects.push(if self.repeats { defect.with_effect(Effect::Suspect) } else { defect });
        }
        self.budget.is_some()
    }

    fn apply_conditions(&self, task: &Data, place: &mut Place) {
        for condition in one_or_more(task.get("when")) {
            if place.runs != Some(false) {
                let holds = self.scope(place).variables().holds(condition);
                place.runs = if holds == Some(true) { place.runs } else { holds };
            }
        }
    }

    fn tasks(&mut self, tasks: &[Data], place: &Place) {
        const FOLLOWED: [&str; 12] = [
            "block",
            "template",
            "set_fact",
            "include_vars",
            "include",
            "include_tasks",
            "import_tasks",
            "include_role",
            "import_role",
            "lineinfile",
            "blockinfile",
            "replace",
        ];
        for task in tasks {
            if self.budget.is_none() {
                return;
            }
            if let Some((name, arguments)) = FOLLOWED.iter().find_map(|name| Some((*name, module(task, name)?))) {
                let mut place = place.clone();
                place.parameters.extend(task.get("vars").map(|variables| self.parameters(variables.entries())));
                let rounds = self.rounds(task, place);
                if !self.spend(rounds.len(), task.span) {
                    return;
                }
                for mut place in rounds {
                    self.apply_conditions(task, &mut place);
                    self.act(name, arguments, task, place);
                }
            }
            if let Some(name) = task.get("register").and_then(Data::as_str) {
                Arc::make_mut(&mut self.facts).insert(name.to_owned(), Binding::Ready(Traced::unknown(name)));
            }
        }
    }

    /// A place for each item of the task's loop. An unknown loop has one, with an unknown item.
    fn rounds(&self, task: &Data, place: Place) -> Vec<Place> {
        let Some((key, items)) =
            task.entries().iter().find(|(key, _)| key.value == "loop" || key.value.starts_with("with_"))
        else {
            return vec![place];
        };
        let control = |key: &str| task.get("loop_control")?.get(key)?.as_str();
        let name = control("loop_var").unwrap_or("item");
        let known = place.runs.ne(&Some(false)).then(|| self.value(items, name, &place));
        let items = known.and_then(|value| match key.value.as_str() {
            "loop" | "with_list" => value.items(),
            "with_items" => Some(
                value
                    .items()
                    .unwrap_or_else(|| vec![value])
                    .into_iter()
                    .flat_map(|item| item.items().unwrap_or_else(|| vec![item]))
                    .collect(),
            ),
            "with_dict" => {
                let item = |(key, value): (String, _)| {
                    Traced::map([("key".to_owned(), Traced::text(&key)), ("value".to_owned(), value)])
                };
                Some(value.entries()?.into_iter().map(item).collect())
            }
            _ => None,
        });
        let round = |item: Traced, index: Traced, runs| {
            let mut place = Place { runs, ..place.clone() };
            let index = control("index_var").map(|name| (name.to_owned(), Binding::Ready(index)));
            place
                .parameters
                .push(Arc::new(index.into_iter().chain([(name.to_owned(), Binding::Ready(item))]).collect()));
            place
        };
        match items.filter(|items| !items.iter().any(Traced::is_unknown)) {
            Some(items) if items.is_empty() => vec![round(Traced::unknown(name), Traced::unknown(name), Some(false))],
            Some(items) => items
                .into_iter()
                .take(TASKS + 1)
                .enumerate()
                .map(|(index, item)| round(item, Traced::of(index), place.runs))
                .collect(),
            None => vec![round(Traced::unknown(name), Traced::unknown(name), place.runs.filter(|runs| !runs))],
        }
    }

    fn act(&mut self, module: &str, given: &Data, task: &Data, place: Place) {
        let file = || argument(given, &["file"]).unwrap_or_else(|| given.clone());
        match module {
            "block" => {
                self.tasks(given.items(), &place);
                // Whether a block fails is not known, so only what it left unset is taken from its rescue.
                let before = task.get("rescue").map(|_| self.facts.clone()).unwrap_or_default();
                self.tasks(
                    one_or_more(task.get("rescue")),
                    &Place { runs: place.runs.filter(|runs| !runs), ..place.clone() },
                );
                Arc::make_mut(&mut self.facts).extend(before.iter().map(|(name, value)| (name.clone(), value.clone())));
                self.tasks(one_or_more(task.get("always")), &place);
            }
            "template" => self.template(given, &place),
            "include_role" | "import_role" => {
                self.role(&Data { value: Value::Map(arguments(given)), span: given.span }, place)
            }
            "include" | "include_tasks" | "import_tasks" => {
                if let Some(file) = self.find(&file(), "tasks", &place) {
                    self.include(file, place);
                }
            }
            _ if place.runs == Some(false) => {}
            "set_fact" => {
                let fact = |(name, value): Assignment| {
                    let value = if place.runs.is_some() {
                        self.value(&value, &name.value, &place)
                    } else {
                        Traced::unknown(&name.value)
                    };
                    (name.value, Binding::Ready(value))
                };
                let facts: Vec<_> = arguments(given).into_iter().map(fact).collect();
                Arc::make_mut(&mut self.facts).extend(facts);
            }
            "include_vars" => {
                let file = self.find(&file(), "vars", &place).filter(|_| given.get("name").is_none());
                let variables = file.and_then(|file| self.repository.variables(file));
                self.is_open |= variables.is_none();
                for (name, binding) in variables.iter().flat_map(|variables| variables.iter()) {
                    let binding =
                        if place.runs.is_some() { binding.clone() } else { Binding::Ready(Traced::unknown(name)) };
                    Arc::make_mut(&mut self.facts).insert(name.clone(), binding);
                }
            }
            _ => {
                let path =
                    argument(given, &["path", "dest", "destfile", "name"]).and_then(|path| self.text(&path, &place));
                let Some(name) = path.as_ref().and_then(|path| path.rsplit('/').next()) else { return };
                let inserts = argument(given, &["insertafter", "insertbefore"]).is_some();
                let edit = self.plan.edited.entry(name.to_owned()).or_insert(Edit::AtTheEnd);
                *edit = if inserts { Edit::Anywhere } else { *edit };
            }
        }
    }

    fn template(&mut self, given: &Data, place: &Place) {
        let Some(template) = argument(given, &["src"]).and_then(|path| self.find(&path, "templates", place)) else {
            return;
        };
        self.plan.named.insert(template.id);
        if place.runs != Some(false) && self.plan.wanted.contains(&template.id) {
            let option = |name, default| argument(given, &[name]).and_then(|value| value.as_bool()).unwrap_or(default);
            self.plan.jobs.push(Job {
                template,
                destination: argument(given, &["dest"]).and_then(|path| self.text(&path, place)),
                scope: self.scope(place),
                style: Style {
                    trim_blocks: option("trim_blocks", true),
                    lstrip_blocks: option("lstrip_blocks", false),
                    is_yaml: false,
                    has_own_marks: arguments(given).iter().any(|(key, _)| key.value.ends_with("_string")),
                },
                is_certain: place.runs.is_some(),
                playbook: Some(self.playbook),
                variant: None,
            });
        }
    }
}
