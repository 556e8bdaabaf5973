//! Playbooks and their plays.

use std::rc::Rc;

use super::state::{Place, Walk};
use crate::expand::ansible::hosts::{Bindings, bindings, ready};
use crate::expand::ansible::run::Run;
use crate::expand::ansible::scope::Scope;
use crate::expand::ansible::tasks::{arguments, imported_playbook, one_or_more};
use crate::expand::ansible::tree::role_of;
use crate::expand::jinja::{self, Value};
use crate::finding::Defect;
use crate::formats::inventory::Data;
use crate::source::secrets::names::is_secret_name;
use crate::source::{File, limits, placeholder};

/// The hosts of one play that its tasks are followed for.
const HOSTS: usize = 32;

/// What the `import_playbook` lines on the way to a playbook give to its plays.
#[derive(Clone, Default)]
struct Imports {
    variables: Vec<Rc<Bindings>>,
    conditions: Vec<Data>,
}

impl<'a> Walk<'_, '_, 'a> {
    pub fn playbook(mut self) -> Run<'a> {
        self.plays(self.run.playbook, &Imports::default());
        self.finish()
    }

    /// A template that no task was seen to fill gets the variables of its role and of the inventory.
    pub fn unnamed(mut self, folder: &str) -> Run<'a> {
        let (template, host) = (self.run.playbook, self.hosts_of("localhost").swap_remove(0));
        self.hosts.borrow_mut().is_lost = true;
        let mut place = self.place(&host, folder);
        let role = role_of(template, self.repository.tree);
        self.add_role_variables(role.unwrap_or(folder), None, &mut place.scope);
        // Whatever fills it may pass it more.
        place.scope.is_open |= role.is_some();
        self.fill(template, None, jinja::Style::default(), &place);
        self.finish()
    }

    /// A role that no playbook here applies. Whatever does may pass it more.
    pub fn role_alone(mut self, role: &str, folder: &str) -> Run<'a> {
        let host = self.hosts_of("localhost").swap_remove(0);
        self.hosts.borrow_mut().is_lost = true;
        self.is_open = true;
        let (place, whole) = (self.place(&host, folder), self.run.playbook.first_line());
        self.role_in(role.to_owned(), &Data::text_at(role, whole), &[place], false);
        self.finish()
    }

    fn place(&self, host: &str, folder: &str) -> Place {
        let inventory = self.hosts.borrow().world.folders[0].clone();
        Place::new(Scope::new(&self.hosts, host), vec![inventory, folder.to_owned()])
    }

    fn plays(&mut self, file: &'a File, imports: &Imports) {
        let may_write = file.mentions(&["template", "role", "_tasks", "include", "import"]);
        self.stack.push(file.id);
        self.seen.played.extend(imports.conditions.is_empty().then_some(file.id));
        for play in self.read(file, may_write).items() {
            if !self.spend(1, play.span) {
                break;
            }
            match imported_playbook(play) {
                Some(path) => self.import(path, play, file, imports),
                None => self.play(play, file, imports),
            }
        }
        self.stack.pop();
    }

    fn import(&mut self, path: &Data, entry: &Data, importer: &File, outer: &Imports) {
        let mut imports = outer.clone();
        // Those of an outer import are the stronger.
        imports.variables.splice(..0, entry.get("vars").map(|variables| Self::parameters(variables.entries())));
        imports.conditions.extend(one_or_more(entry.get("when")).iter().cloned());
        let mut place = self.place("localhost", importer.folder());
        place.scope.layers.clone_from(&imports.variables);
        match self.find(path, "", &place) {
            Some(file) if self.stack.contains(&file.id) || self.stack.len() >= limits::INCLUDE_DEPTH => {
                self.seen.defects.push(Defect::over_limit(
                    "playbooks that import one another",
                    limits::INCLUDE_DEPTH,
                    path.span,
                ));
                self.left = None;
            }
            Some(file) => self.plays(file, &imports),
            None => self.hosts.borrow_mut().is_lost = true,
        }
    }

    /// At least one: a stand-in, if no host is known to fit.
    fn hosts_of(&mut self, pattern: &str) -> Vec<String> {
        let mut hosts = self.hosts.borrow().matching(pattern);
        if hosts.len() > HOSTS {
            self.hosts.borrow_mut().is_lost = true;
            hosts.truncate(HOSTS);
        }
        if hosts.is_empty() && matches!(pattern, "localhost" | "127.0.0.1") {
            hosts.push("localhost".to_owned());
            self.add_host("localhost", Some(Value::plain("localhost")), &[], Bindings::default());
        } else if hosts.is_empty() {
            hosts.push(pattern.to_owned());
            self.add_host(
                pattern,
                None,
                &[pattern.split([',', ':']).next().unwrap_or_default().to_owned()],
                Bindings::default(),
            );
        }
        hosts
    }

    fn play(&mut self, play: &Data, file: &File, imports: &Imports) {
        let Some(pattern) = play.get("hosts") else { return };
        let own = play.get("vars").map(|variables| bindings(arguments(variables)));
        let prompts = one_or_more(play.get("vars_prompt")).iter().filter_map(|prompt| prompt.get("name")?.as_str());
        let prompts = Rc::new(ready(prompts.map(|name| (name, Value::unknown(name)))));
        let place_of = |walk: &Self, host: &str| {
            let mut place = walk.place(host, file.folder());
            place.scope.layers.extend(own.iter().chain(&imports.variables).chain([&prompts]).cloned());
            place
        };
        self.exported = Default::default();
        let pattern_for = |walk: &mut Self, host: &str| {
            let pattern = walk.value(pattern, "hosts", &place_of(walk, host));
            let parts: Vec<_> =
                jinja::flattened(&pattern, 1).iter().map(|part| part.string(play.span).as_str().to_owned()).collect();
            parts.join(",")
        };
        let mut hosts = pattern_for(self, "localhost");
        // The user gives it with `-e`. A host whose own value of the variable selects that host is one of the choices.
        if placeholder::hole(&hosts).is_some() {
            let mut choices = self.hosts.borrow().matching("all");
            choices.truncate(HOSTS);
            choices.retain(|host| {
                let own = pattern_for(self, host);
                self.hosts.borrow().matching(&own).contains(host)
            });
            if !choices.is_empty() {
                hosts = choices.join(",");
            }
        }
        let mut places: Vec<Place> = self.hosts_of(&hosts).iter().map(|host| place_of(self, host)).collect();
        self.repeats |= places.len() > 1;
        let roles = one_or_more(play.get("roles"));
        for place in &mut places {
            for choices in one_or_more(play.get("vars_files")) {
                let file = one_or_more(Some(choices)).iter().find_map(|path| self.find(path, "vars", place));
                let variables = file.and_then(|file| self.repository.variables(file));
                place.scope.is_open |= variables.is_none();
                let variables = variables.unwrap_or_else(|| unseen_credentials(&place.scope.layers));
                place.scope.layers.push(variables);
            }
            self.add_variables_of_roles(roles, place);
        }
        self.guarded(&imports.conditions, places, false, |walk, places| {
            walk.seen.played.extend(places.iter().any(|place| !place.is_skipped).then_some(file.id));
            walk.tasks(one_or_more(play.get("pre_tasks")), places);
            roles.iter().for_each(|role| walk.listed_role(role, places));
            walk.tasks(one_or_more(play.get("tasks")), places);
            walk.tasks(one_or_more(play.get("post_tasks")), places);
        });
    }
}

/// A file of variables that is encrypted, or kept out of the repository, is there to replace the play's trial credentials.
fn unseen_credentials(earlier: &[Rc<Bindings>]) -> Rc<Bindings> {
    let names = earlier.iter().flat_map(|layer| layer.keys()).map(String::as_str);
    let credentials = names.filter(|name| is_secret_name(name) || (name.contains("ssh") && name.contains("key")));
    Rc::new(ready(credentials.map(|name| (name, Value::unknown(name)))))
}
