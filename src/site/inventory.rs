//! An Ansible inventory with its `group_vars` and `host_vars`, as a play would see it.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Gap;
pub use crate::formats::inventory::{Data, TextKind, Value};
use crate::source::{Span, Spanned};

pub type ByName<T> = IndexMap<String, T, FxBuildHasher>;

#[derive(Debug)]
pub struct Inventory {
    /// Where to point when the inventory as a whole is meant.
    pub span: Span,
    /// `all` and `ungrouped`, then the others as the file names them.
    pub groups: ByName<Group>,
    /// As the file names them.
    pub hosts: ByName<Host>,
    /// Each place that sets variables: a section, a host line, a file.
    pub layers: Vec<Layer>,
    /// Why hosts, groups or variables may be missing: a refused file, a line left for later.
    pub gaps: Vec<Gap>,
    /// Why only variables may be missing: a vaulted or refused variable file.
    pub variable_gaps: Vec<Gap>,
}

#[derive(Debug)]
pub struct Group {
    /// The span is that of the name in the header that declares it.
    pub name: Spanned<String>,
    /// Indexes into the inventory's groups, each where it is listed.
    pub children: Vec<Spanned<usize>>,
    /// Indexes into the inventory's hosts, each where it is listed. Those of children are not here.
    pub own_hosts: Vec<Spanned<usize>>,
    /// Indexes of all its hosts, those of its children included.
    pub hosts: Vec<usize>,
}

#[derive(Debug)]
pub struct Host {
    /// The span is that of its first mention, which may be a range. The name may be a placeholder.
    pub name: Spanned<String>,
    pub membership: Arc<Membership>,
    /// Indexes of the layers that are its own, weakest first.
    pub layers: Vec<usize>,
    /// The values of templated variables that differ from those of its fellow members.
    pub resolved: FxHashMap<String, Data>,
}

/// What the hosts that are in exactly the same groups share.
#[derive(Debug, Default)]
pub struct Membership {
    /// Indexes of the groups, parents included, weakest first.
    pub groups: Vec<usize>,
    /// Indexes of their layers, weakest first.
    pub layers: Vec<usize>,
    /// The values of their templated variables.
    pub resolved: FxHashMap<String, Data>,
}

#[derive(Debug)]
pub struct Layer {
    pub scope: VariableScope,
    /// Of a name that is set twice, only the last.
    pub definitions: ByName<Definition>,
}

/// For whom a variable was set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VariableScope {
    Group(String),
    /// On a host's line, or in its `host_vars`. A line with a range sets it for several hosts.
    Host,
}

#[derive(Debug)]
pub struct Definition {
    pub key: Span,
    /// With `{{ }}` untouched.
    pub written: Data,
    /// If it holds `{{ }}`: the value with those parts unknown.
    pub unresolved: Option<Data>,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable<'a> {
    /// The span is that of the key.
    pub name: Spanned<&'a str>,
    /// With `{{ }}` resolved where that is possible, and unknown where it is not.
    pub value: &'a Data,
    pub written: &'a Data,
    pub scope: &'a VariableScope,
}

impl Layer {
    pub fn new(scope: VariableScope, variables: impl IntoIterator<Item = (Spanned<String>, Data)>) -> Self {
        let define = |(key, written): (Spanned<String>, Data)| {
            let unresolved = written.is_templated().then(|| written.without_templates());
            (key.value, Definition { key: key.span, written, unresolved })
        };
        Self { scope, definitions: variables.into_iter().map(define).collect() }
    }

    fn variable<'a>(&'a self, name: &'a str, definition: &'a Definition, host: Option<&'a Host>) -> Variable<'a> {
        let resolved = || host.and_then(|host| host.resolved.get(name).or_else(|| host.membership.resolved.get(name)));
        let value = definition.unresolved.as_ref().map_or(&definition.written, |unknown| resolved().unwrap_or(unknown));
        Variable { name: definition.key.holding(name), value, written: &definition.written, scope: &self.scope }
    }
}

impl Inventory {
    pub fn group(&self, name: &str) -> Option<&Group> {
        self.groups.get(name)
    }

    /// The hosts of a group and of its children; none if there is no such group.
    pub fn hosts_of(&self, group: &str) -> impl Iterator<Item = &Host> {
        self.group(group).into_iter().flat_map(|group| &group.hosts).map(|&host| &self.hosts[host])
    }

    pub fn is_in(&self, host: &Host, group: &str) -> bool {
        self.groups.get_index_of(group).is_some_and(|group| host.membership.groups.contains(&group))
    }

    /// The definition that wins for a host.
    pub fn variable<'a>(&'a self, host: &'a Host, name: &str) -> Option<Variable<'a>> {
        self.strongest_first(host).find_map(|layer| {
            let (name, definition) = layer.definitions.get_key_value(name)?;
            Some(layer.variable(name, definition, Some(host)))
        })
    }

    /// Every variable that a host has, each once.
    pub fn variables<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = Variable<'a>> {
        let mut seen = FxHashSet::default();
        let all = self.strongest_first(host).flat_map(move |layer| {
            layer.definitions.iter().map(move |(name, definition)| layer.variable(name, definition, Some(host)))
        });
        all.filter(move |variable| seen.insert(variable.name.value))
    }

    /// Every definition, whether or not it wins anywhere. With no host in view, `{{ }}` is unknown.
    pub fn definitions(&self) -> impl Iterator<Item = Variable<'_>> {
        self.layers
            .iter()
            .flat_map(|layer| layer.definitions.iter().map(|(name, definition)| layer.variable(name, definition, None)))
    }

    fn strongest_first<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = &'a Layer> {
        host.membership.layers.iter().chain(&host.layers).rev().map(|&layer| &self.layers[layer])
    }
}
