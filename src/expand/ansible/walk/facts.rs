//! Tasks that change what later ones see: `set_fact`, `include_vars` and `add_host`.

use std::rc::Rc;

use super::loops;
use super::state::{Place, Walk};
use crate::expand::ansible::hosts::{Binding, Bindings, ready};
use crate::expand::ansible::scope::Scope;
use crate::expand::ansible::tasks::{Task, argument};
use crate::expand::jinja::{self, Value};
use crate::formats::inventory::{self as syntax, Data};
use crate::source::paths::join;
use crate::source::{File, SortOn, placeholder};

impl<'a> Walk<'_, '_, 'a> {
    pub(super) fn set_facts(&self, host: &str, facts: Bindings) {
        Rc::make_mut(self.hosts.borrow_mut().facts.entry(host.to_owned()).or_default()).extend(facts);
    }

    /// After tasks that may not have run. A name that had no value before has theirs, or else is never read.
    pub(super) fn doubt_facts(&mut self, scope: &Scope, before: &Bindings, is_loop: bool) {
        let Some(now) = self.hosts.borrow().facts.get(&*scope.host).cloned() else { return };
        self.work.budget.spend(now.len() / 8);
        let is_in_doubt = |name: &str, binding: &Rc<Binding>| match before.get(name) {
            Some(earlier) if Rc::ptr_eq(earlier, binding) => false,
            Some(earlier) => match (&**earlier, &**binding) {
                (Binding::Ready(earlier), Binding::Ready(own)) => !matches!(earlier.equals(own), Ok(true)),
                _ => true,
            },
            None => is_loop || scope.defines_below_facts(name),
        };
        let mut facts = Bindings::clone(&now);
        for (name, binding) in now.iter().filter(|(name, binding)| is_in_doubt(name, binding)) {
            // A file that is read once more changes nothing.
            if !before.contains_key(name) && scope.hides_itself(name, binding) {
                facts.remove(name);
            } else {
                facts.extend(ready([(name.as_str(), Value::unknown(name))]));
            }
        }
        self.hosts.borrow_mut().facts.insert(scope.host.to_string(), Rc::new(facts));
    }

    /// The host that a task acts on.
    pub(super) fn target(&mut self, task: &Task<'_>, place: &Place) -> Rc<str> {
        match task.whole.get("delegate_to") {
            Some(host) => self.text(host, place).replace("127.0.0.1", "localhost").into(),
            None if task.whole.get("local_action").is_some() => "localhost".into(),
            None => place.scope.host.clone(),
        }
    }

    pub(super) fn set_fact(&mut self, task: &Task<'_>, place: &Place, those: &[Place]) {
        let mut facts = Bindings::default();
        for (name, written) in task.arguments() {
            let name = self.text(&Data::text_at(name.value, name.span), place);
            let value = self.value(&written, &name, place);
            let truth = value.str().ok().and_then(|text| match text.to_ascii_lowercase().as_str() {
                "true" | "yes" => Some(true),
                "false" | "no" => Some(false),
                _ => None,
            });
            self.is_open |= placeholder::is_unrendered(&name);
            facts.extend(ready([(name.as_str(), truth.map_or(value, Value::from))]));
        }
        if task.is_set("delegate_facts") {
            let host = self.target(task, place);
            return self.set_facts(&host, facts);
        }
        those.iter().for_each(|place| self.set_facts(&place.scope.host, facts.clone()));
    }

    pub(super) fn include_vars(&mut self, task: &Task<'_>, place: &Place, those: &[Place]) {
        let files: Vec<&'a File> = match argument(task.given, &["dir"]) {
            Some(folder)
                if ["files_matching", "ignore_files", "depth"].iter().all(|it| task.given.get(it).is_none()) =>
            {
                let folder = self.text(&folder, place);
                let mut found =
                    self.work.places(&folder, "vars").into_iter().map(|it| self.work.tree.variable_files(&it));
                found.find(|files| !files.is_empty()).unwrap_or_default()
            }
            _ => {
                let path = argument(task.given, &["file"]).unwrap_or_else(|| task.given.clone());
                self.find(&path, "vars", place).into_iter().collect()
            }
        };
        let read: Option<Vec<_>> = files.iter().map(|file| self.repository.variables(file)).collect();
        let mut variables: Bindings = read.iter().flatten().flat_map(|layer| Bindings::clone(layer)).collect();
        self.work.budget.spend(variables.len());
        let is_read = read.is_some_and(|read| !read.is_empty());
        match argument(task.given, &["name"]).map(|name| self.text(&name, place)) {
            Some(name) if is_read => {
                variables = [(name, Rc::new(Binding::Written(mapping(&variables, files[0]))))].into_iter().collect()
            }
            Some(name) => variables = ready([(name.as_str(), Value::unknown(&name))]),
            None => self.is_open |= !is_read,
        }
        for host in those.iter().map(|place| &*place.scope.host) {
            // A fact is the stronger, even if it was set earlier.
            let facts = self.hosts.borrow().facts.get(host).cloned().unwrap_or_default();
            let mut own = variables.clone();
            own.retain(|name, _| facts.get(name).is_none_or(|fact| matches!(**fact, Binding::Written(_))));
            drop(facts);
            self.set_facts(host, own);
        }
    }

    pub(super) fn add_host_by(&mut self, task: &Task<'_>, place: &Place, is_sure: bool) {
        let (mut name, mut groups, mut variables) = (Value::None, Vec::new(), Bindings::default());
        for (key, written) in task.arguments() {
            let value = self.value(&written, &key.value, place);
            match key.value.as_str() {
                "name" | "hostname" | "host" => name = value,
                "groups" | "groupname" | "group" => {
                    for listed in jinja::flattened(&value, 1) {
                        groups.extend(listed.string(written.span).as_str().split(',').map(|it| it.trim().to_owned()));
                    }
                }
                _ => variables.extend(ready([(key.value.as_str(), value)])),
            }
        }
        let text = name.string(task.given.span);
        // Two names that differ only where they are unknown would be taken for one.
        let is_distinct = !text.is_unknown()
            || (placeholder::hole(text.as_str()).is_none() && !self.hosts.borrow().added.contains_key(text.as_str()));
        let is_looped = place.doubts.iter().any(|doubt| doubt.starts_with(loops::UNKNOWN));
        let is_known = is_distinct && !is_looped && (is_sure || task.looping().is_none());
        if is_known {
            self.add_host(text.as_str(), Some(text.clone().into()), &groups, variables);
        }
        let mut hosts = self.hosts.borrow_mut();
        hosts.is_lost |= groups.iter().any(|group| placeholder::is_unrendered(group));
        for group in
            groups.iter().map(String::as_str).chain(["all"]).flat_map(|it| hosts.with_parents(it)).collect::<Vec<_>>()
        {
            let members = hosts.groups.entry(group).or_insert_with(|| Some(Default::default()));
            match members.as_mut().filter(|_| is_known) {
                Some(members) => drop(members.insert(text.as_str().to_owned())),
                None => *members = None,
            }
        }
    }

    /// Gives a host the files of `group_vars` and `host_vars` that its inventory has not read for it.
    pub(super) fn add_host(&mut self, host: &str, name: Option<Value>, groups: &[String], variables: Bindings) {
        let shared = self.hosts.clone();
        let mut hosts = shared.borrow_mut();
        let (world, all) =
            (hosts.world.clone(), groups.iter().flat_map(|it| hosts.with_parents(it)).collect::<Vec<_>>());
        let mut layers = |folder: &str, stem: &str| {
            let files =
                world.folders.iter().flat_map(|home| self.work.tree.variable_files(&join(&join(home, folder), stem)));
            let read: Vec<_> = files.map(|file| self.repository.variables(file)).collect();
            self.is_open |= read.iter().any(Option::is_none);
            read.into_iter().flatten()
        };
        let is_new = !hosts.added.contains_key(host) && !world.inventory.hosts.contains_key(host);
        let added = hosts.added.entry(host.to_owned()).or_default();
        added.name = name.or(added.name.take());
        for group in all.into_iter().filter(|group| group != "all") {
            if added.groups.insert(group.clone()) {
                added.shared.extend(layers("group_vars", &group));
            }
        }
        if is_new {
            added.own.extend(layers("host_vars", host));
        }
        added.own.extend((!variables.is_empty()).then(|| Rc::new(variables)));
    }
}

/// The variables of files as one value, in the order in which they are written.
fn mapping(variables: &Bindings, file: &File) -> Data {
    let written = variables.iter().filter_map(|(name, binding)| match &**binding {
        Binding::Written(data) => Some((data.span.holding(name.clone()), data.clone())),
        Binding::Ready(_) => None,
    });
    let mut entries: Vec<_> = written.collect();
    entries.sort_on(|(name, _)| name.span);
    Data { value: syntax::Value::Map(entries), span: file.first_line() }
}
