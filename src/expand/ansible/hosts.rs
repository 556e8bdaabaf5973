//! The hosts of one run of a playbook: those of its inventory, those that tasks add, and the facts of each.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::expand::jinja::Value;
use crate::expand::traced::Traced;
use crate::formats::inventory::{Assignment, Data};
use crate::site::inventory::{Inventory, Layer, VariableScope};
use crate::source::FileId;

#[derive(Debug)]
pub enum Binding {
    Written(Data),
    /// Already worked out, as facts and loop items are.
    Ready(Value),
}

pub type Bindings = FxHashMap<String, Rc<Binding>>;

pub fn bindings(variables: impl IntoIterator<Item = Assignment>) -> Rc<Bindings> {
    Rc::new(variables.into_iter().map(|(name, value)| (name.value, Rc::new(Binding::Written(value)))).collect())
}

pub fn ready<'n>(values: impl IntoIterator<Item = (&'n str, Value)>) -> Bindings {
    values.into_iter().map(|(name, value)| (name.to_owned(), Rc::new(Binding::Ready(value)))).collect()
}

/// What is the same for every playbook that is run with one inventory.
#[derive(Debug)]
pub struct World {
    /// The file that the inventory was read from, if there is one.
    pub source: Option<FileId>,
    pub inventory: Inventory,
    pub knows_hosts: bool,
    /// Where `group_vars` and `host_vars` lie, weakest first.
    pub folders: Vec<String>,
    pub survey: Rc<Survey>,
    pub extra: Rc<Bindings>,
}

/// What the tasks of a repository may do, whichever playbook is run.
#[derive(Debug, Default)]
pub struct Survey {
    /// Names that some task sets while a play runs.
    pub set_later: FxHashSet<String>,
    pub adds_hosts: bool,
    pub has_group_by: bool,
}

#[derive(Debug)]
pub struct Hosts {
    pub world: Rc<World>,
    pub added: IndexMap<String, Added>,
    /// The members that tasks gave each group; None if they are not known.
    pub groups: IndexMap<String, Option<IndexSet<String>>>,
    /// From `set_fact`, `register` and `include_vars`.
    pub facts: FxHashMap<String, Rc<Bindings>>,
    /// Some tasks were not followed, so whatever any task sets may have been set.
    pub is_lost: bool,
}

/// A host of `add_host`, or one that stands in for hosts which no inventory here lists.
#[derive(Debug, Default)]
pub struct Added {
    /// None for a stand-in.
    pub name: Option<Value>,
    pub groups: IndexSet<String>,
    /// From `group_vars`, weakest first.
    pub shared: Vec<Rc<Bindings>>,
    /// From `host_vars` and from the task, weakest first.
    pub own: Vec<Rc<Bindings>>,
}

impl Hosts {
    pub fn of(world: Rc<World>) -> Self {
        Self { world, added: IndexMap::new(), groups: IndexMap::new(), facts: FxHashMap::default(), is_lost: false }
    }

    /// As `inventory_hostname` gives it.
    pub fn name_of(&self, host: &str) -> Option<Value> {
        let listed = self.world.inventory.hosts.get(host).map(|host| Traced::written(&host.name.value, host.name.span));
        listed.map(Value::from).or_else(|| self.added.get(host)?.name.clone())
    }

    /// Those that are known to be in a group.
    pub fn members(&self, group: &str) -> IndexSet<&str> {
        let listed = self.world.inventory.hosts_of(group).map(|host| host.name.value.as_str());
        listed.chain(self.groups.get(group).into_iter().flatten().flatten().map(String::as_str)).collect()
    }

    /// Whether a group has no members but those. `trusts_inventory` is false where a play's own hosts are not in it.
    pub fn knows(&self, group: &str, trusts_inventory: bool) -> bool {
        let World { knows_hosts, survey, source, .. } = &*self.world;
        let is_listed = *knows_hosts && trusts_inventory;
        match self.groups.get(group) {
            Some(None) => false,
            _ if self.is_lost && survey.adds_hosts => false,
            Some(Some(_)) => is_listed || (source.is_none() && group != "all"),
            None => is_listed && !(survey.adds_hosts && self.members(group).is_empty()),
        }
    }

    /// A group with all those above it in the inventory.
    pub fn with_parents(&self, group: &str) -> IndexSet<String> {
        let (groups, mut found) = (&self.world.inventory.groups, IndexSet::from([group.to_owned()]));
        let mut next = 0;
        while let Some(name) = found.get_index(next) {
            let child = groups.get_index_of(name);
            let parents = groups.iter().filter(|(_, parent)| parent.children.iter().any(|it| Some(it.value) == child));
            found.extend(parents.map(|(name, _)| name.clone()));
            next += 1;
        }
        found.insert("all".to_owned());
        found.into_iter().rev().collect()
    }

    /// The hosts that a play's `hosts` names.
    pub fn matching(&self, pattern: &str) -> Vec<String> {
        let named = |name: &str| {
            let mut hosts = self.members(if name == "*" { "all" } else { name });
            let is_meant = |host: &&str| name.strip_suffix('*').map_or(*host == name, |start| host.starts_with(start));
            if hosts.is_empty() {
                hosts.extend(self.members("all").into_iter().filter(is_meant));
            }
            hosts
        };
        let mut hosts = IndexSet::new();
        for part in pattern.split([',', ':']).map(str::trim) {
            match (part.strip_prefix(['!', '&']).map(named), part.strip_suffix("[0]")) {
                (Some(others), _) => hosts.retain(|host| others.contains(host) == part.starts_with('&')),
                (_, Some(name)) => hosts.extend(named(name).first().copied()),
                _ => hosts.extend(named(part)),
            }
        }
        hosts.into_iter().map(str::to_owned).collect()
    }

    /// What the inventory says of a host. One that it does not list has the variables of its groups and of `all`.
    pub fn listed<'w>(&self, world: &'w World, host: &str, name: &str) -> Option<&'w Data> {
        let inventory = &world.inventory;
        if let Some(host) = inventory.hosts.get(host) {
            return inventory.variable(host, name).map(|variable| variable.written);
        }
        let own = self.added.get(host).into_iter().flat_map(|added| added.groups.iter().rev().map(String::as_str));
        own.chain(["all"]).find_map(|group| {
            let is_its = |layer: &&Layer| matches!(&layer.scope, VariableScope::Group(own) if own == group);
            inventory.layers.iter().rev().filter(is_its).find_map(|layer| Some(&layer.definitions.get(name)?.written))
        })
    }
}
