//! The variables that a task sees, each worked out when it is first read.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::hosts::{Binding, Bindings, Hosts, World};
use crate::expand::jinja::{self, Names, Outcome, Sought, Value, Work};
use crate::finding::Defect;
use crate::formats::inventory::{self, Data};
use crate::source::sorted;

/// Each list of variables has the weakest first.
#[derive(Clone, Debug)]
pub struct Scope {
    world: Rc<World>,
    pub hosts: Rc<RefCell<Hosts>>,
    pub host: Rc<str>,
    /// Weaker than the inventory.
    pub defaults: Vec<Rc<Bindings>>,
    /// Those of the play and its roles, which are stronger than the inventory.
    pub layers: Vec<Rc<Bindings>>,
    /// Those of blocks, imports and the task, which are weaker than facts.
    pub tasks: Vec<Rc<Bindings>>,
    /// Those of roles, includes and loops, which are weaker only than `-e`.
    pub parameters: Vec<Rc<Bindings>>,
    /// Some variables could not be seen, so a name that is not here may still be defined.
    pub is_open: bool,
}

/// A scope with the values that have been worked out in it.
#[derive(Debug)]
pub struct Variables {
    scope: Scope,
    /// None while one is being worked out.
    values: RefCell<FxHashMap<String, Option<Value>>>,
    /// Whether a miss names something that `-e` could supply.
    is_top: bool,
}

enum Found<'s> {
    Bound(Rc<Binding>),
    Listed(&'s Data),
}

fn among(layers: &[Rc<Bindings>], name: &str) -> Option<Found<'static>> {
    layers.iter().rev().find_map(|layer| layer.get(name)).cloned().map(Found::Bound)
}

impl Scope {
    pub fn new(hosts: &Rc<RefCell<Hosts>>, host: &str) -> Self {
        let world = hosts.borrow().world.clone();
        let is_open = !world.inventory.variable_gaps.is_empty() || !world.inventory.gaps.is_empty();
        let none = Vec::new;
        let (hosts, host) = (hosts.clone(), host.into());
        Self { world, hosts, host, defaults: none(), layers: none(), tasks: none(), parameters: none(), is_open }
    }

    pub fn variables(self) -> Rc<Variables> {
        Rc::new(Variables { scope: self, values: RefCell::default(), is_top: true })
    }

    fn find(&self, name: &str) -> Option<Found<'_>> {
        among(std::slice::from_ref(&self.world.extra), name)
            .or_else(|| among(&self.parameters, name))
            .or_else(|| self.hosts.borrow().facts.get(&*self.host)?.get(name).cloned().map(Found::Bound))
            .or_else(|| self.find_below_facts(name))
    }

    fn find_below_facts(&self, name: &str) -> Option<Found<'_>> {
        let hosts = self.hosts.borrow();
        let added = hosts.added.get(&*self.host);
        among(&self.tasks, name)
            .or_else(|| among(&self.layers, name))
            .or_else(|| among(&added?.own, name))
            .or_else(|| among(&added?.shared, name))
            .or_else(|| hosts.listed(&self.world, &self.host, name).map(Found::Listed))
            .or_else(|| among(&self.defaults, name))
    }

    /// Whether a fact of this name would hide another value.
    pub fn defines_below_facts(&self, name: &str) -> bool {
        self.find_below_facts(name).is_some()
    }

    /// Whether the value that it would hide is the very same definition.
    pub fn hides_itself(&self, name: &str, fact: &Binding) -> bool {
        match (self.find_below_facts(name), fact) {
            (Some(Found::Listed(hidden)), Binding::Written(own)) => hidden.span == own.span,
            (Some(Found::Bound(hidden)), _) => std::ptr::eq(&*hidden, fact),
            _ => false,
        }
    }

    /// A template or a role that no playbook applies is only tried on this host.
    fn is_tried_alone(&self) -> bool {
        self.hosts.borrow().is_lost && &*self.host == "localhost"
    }

    /// Whether it is an empty default of a role, which a caller that cannot be seen is expected to fill.
    fn is_left_to_caller(&self, name: &str, data: &Data) -> bool {
        let is_empty =
            data.as_str() == Some("") || matches!(&data.value, inventory::Value::List(items) if items.is_empty());
        let is_this = |binding: &Rc<Binding>| matches!(&**binding, Binding::Written(own) if own.span == data.span);
        is_empty
            && self.is_open
            && self.is_tried_alone()
            && self.defaults.iter().filter_map(|layer| layer.get(name)).any(is_this)
    }

    fn is_stand_in(&self) -> bool {
        self.hosts.borrow().added.get(&*self.host).is_some_and(|added| added.name.is_none())
    }

    fn supplied_by_ansible(&self, name: &str) -> Option<Value> {
        const AT_RUN_TIME: &str = "group_names omit vars item play_hosts playbook_dir role_path role_name now";
        let hosts = self.hosts.borrow();
        let own = hosts.name_of(&self.host).or_else(|| (&*self.host == "localhost").then(|| Value::plain("localhost")));
        let own = own.filter(|_| !self.is_tried_alone());
        let view = || View { hosts: self.hosts.clone(), trusts_inventory: !self.is_stand_in(), is_open: self.is_open };
        Some(match (name, own) {
            ("ansible_managed", _) => Value::plain("Ansible managed"),
            ("ansible_check_mode", _) => false.into(),
            ("inventory_hostname", Some(own)) => own,
            ("ansible_host", Some(own)) if self.world.inventory.hosts.contains_key(&*self.host) => own,
            ("inventory_hostname_short", Some(Value::Text(own))) => {
                Value::of_text(own.part(own.as_str().split('.').next().unwrap_or_default()))
            }
            ("group_names", Some(_)) if !self.world.survey.has_group_by && !hosts.is_lost => {
                let inventory = &self.world.inventory;
                let listed = inventory.hosts.get(&*self.host).into_iter().flat_map(|host| &host.membership.groups);
                let added = hosts.added.get(&*self.host).into_iter().flat_map(|added| &added.groups);
                let names: Vec<_> = sorted(listed.map(|&group| &inventory.groups[group].name.value).chain(added));
                Value::list(names.into_iter().filter(|name| *name != "all").map(|name| Value::plain(name)))
            }
            ("groups", _) => Value::Lazy(Rc::new(Groups(view()))),
            ("hostvars", _) => Value::Lazy(Rc::new(HostVariables(view(), RefCell::default()))),
            _ if AT_RUN_TIME.split(' ').any(|known| known == name) => Value::unknown(name),
            _ if ["ansible_", "inventory_", "template_"].iter().any(|start| name.starts_with(start)) => {
                Value::unknown(name)
            }
            _ if self.world.survey.set_later.contains(name) && (hosts.is_lost || self.is_stand_in()) => {
                Value::unknown(name)
            }
            _ => return None,
        })
    }
}

impl Variables {
    /// The names that have been asked for, defined or not.
    pub fn names_read(&self) -> Vec<String> {
        self.values.borrow().keys().cloned().collect()
    }

    /// Another host's variables cannot be changed in place, so they never come to hold themselves.
    fn handed_out(&self, value: &Value, work: &mut Work<'_, '_>) -> Outcome<Value> {
        if self.is_top { Ok(value.clone()) } else { value.copy(work) }
    }

    fn work_out(self: &Rc<Self>, data: &Data, name: &str, work: &mut Work<'_, '_>) -> Outcome<Value> {
        if self.values.borrow_mut().insert(name.to_owned(), None).is_none() {
            let value = jinja::work_out(data, name, &(self.clone() as Rc<dyn Names>), work);
            self.values.borrow_mut().remove(name);
            return value;
        }
        // Newer releases of Ansible let one key of a mapping use another.
        if data.as_str().is_some() {
            let (message, label) =
                (format!("the variable {name} is recursive"), "working this out needs its own value");
            let help = "Ansible stops with `recursive loop detected in template string`. \
                Give one of the variables another name.";
            work.notes.defects.push(Defect::of("ansible/recursive-variable", message, data.span, label).help(help));
        }
        Err(jinja::Stop::Unknown(name.into()))
    }
}

impl Names for Variables {
    fn get(self: Rc<Self>, name: &str, work: &mut Work<'_, '_>) -> Outcome<Value> {
        if let Some(Some(value)) = self.values.borrow().get(name) {
            return self.handed_out(value, work);
        }
        let scope = &self.scope;
        let value = match scope.find(name) {
            Some(Found::Listed(data)) => self.work_out(data, name, work)?,
            Some(Found::Bound(binding)) => match &*binding {
                Binding::Written(data) if scope.is_left_to_caller(name, data) => Value::unknown(name),
                Binding::Written(data) => self.work_out(data, name, work)?,
                Binding::Ready(value) => value.copy(work)?,
            },
            None => scope.supplied_by_ansible(name).unwrap_or_else(|| match () {
                () if scope.is_open => Value::unknown(name),
                () if self.is_top && !scope.world.survey.set_later.contains(name) => {
                    Value::undefined(name, Sought::Variable)
                }
                () => Value::undefined(name, Sought::Other),
            }),
        };
        self.values.borrow_mut().insert(name.to_owned(), Some(value.clone()));
        self.handed_out(&value, work)
    }

    fn defined(&self) -> Vec<&str> {
        let Scope { world, defaults, layers, tasks, parameters, .. } = &self.scope;
        let bound = defaults.iter().chain(layers).chain(tasks).chain(parameters).chain([&world.extra]);
        let listed = world.inventory.definitions().map(|set| set.name.value);
        bound.flat_map(|layer| layer.keys()).map(String::as_str).chain(listed).collect()
    }
}

/// The other hosts, as one of them sees them.
#[derive(Debug)]
struct View {
    hosts: Rc<RefCell<Hosts>>,
    trusts_inventory: bool,
    is_open: bool,
}

impl View {
    fn members(&self, group: &str) -> Option<Vec<Value>> {
        let hosts = self.hosts.borrow();
        let members = || hosts.members(group).into_iter().filter_map(|host| hosts.name_of(host)).collect();
        hosts.knows(group, self.trusts_inventory).then(members)
    }
}

/// `groups`.
#[derive(Debug)]
struct Groups(View);

impl Names for Groups {
    fn get(self: Rc<Self>, name: &str, work: &mut Work<'_, '_>) -> Outcome<Value> {
        let Some(members) = self.0.members(name) else { return Ok(Value::unknown("groups")) };
        work.spend(members.len() / 4)?;
        let is_there = !members.is_empty() || self.0.hosts.borrow().world.inventory.group(name).is_some();
        Ok(if is_there { Value::list(members) } else { Value::undefined(name, Sought::Other) })
    }

    fn keys(&self) -> Option<Vec<Value>> {
        let hosts = self.0.hosts.borrow();
        let names = hosts.world.inventory.groups.keys().chain(hosts.groups.keys()).collect::<indexmap::IndexSet<_>>();
        hosts.knows("all", self.0.trusts_inventory).then(|| names.into_iter().map(|name| Value::plain(name)).collect())
    }
}

/// `hostvars`, with those of each host that has been asked for.
#[derive(Debug)]
struct HostVariables(View, RefCell<FxHashMap<String, Value>>);

impl Names for HostVariables {
    fn get(self: Rc<Self>, host: &str, _: &mut Work<'_, '_>) -> Outcome<Value> {
        let View { hosts: shared, trusts_inventory, is_open } = &self.0;
        let hosts = shared.borrow();
        let is_stand_in = hosts.added.contains_key(host) && hosts.name_of(host).is_none();
        if hosts.name_of(host).is_none() && host != "localhost" && !is_stand_in {
            let is_absent = hosts.knows("all", *trusts_inventory) && !hosts.world.survey.adds_hosts;
            return Ok(if is_absent { Value::undefined(host, Sought::Other) } else { Value::unknown("hostvars") });
        }
        let variables = || {
            let mut scope = Scope::new(shared, host);
            scope.is_open |= is_stand_in || *is_open;
            Value::Lazy(Rc::new(Variables { scope, values: RefCell::default(), is_top: false }))
        };
        Ok(self.1.borrow_mut().entry(host.to_owned()).or_insert_with(variables).clone())
    }

    fn keys(&self) -> Option<Vec<Value>> {
        self.0.members("all")
    }
}
