//! The variables that a template sees, each worked out when it is first read.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use minijinja::Value;
use minijinja::value::{Enumerator, Object};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Failure;
use super::render::{Style, render};
use super::trace::{self, Sought, Traced, record};
use super::typos::Defined;
use crate::finding::Defect;
use crate::formats::inventory::{self as syntax, Assignment, Data, TextKind, is_secret_name};
use crate::site::inventory::{self, Inventory};
use crate::source::{FileId, Span};

/// Variables that hold `{{ }}` with other such variables in it.
const DEPTH: usize = 24;

#[derive(Clone, Debug)]
pub enum Binding {
    Written(Data),
    /// Already worked out, as facts and loop items are.
    Ready(Traced),
}

pub type Bindings = FxHashMap<String, Binding>;

pub fn bindings(variables: impl IntoIterator<Item = Assignment>) -> Arc<Bindings> {
    Arc::new(variables.into_iter().map(|(name, value)| (name.value, Binding::Written(value))).collect())
}

/// Whether a variable's value is worked out from its own name, as in `x: "{{ x | default(1) }}"`.
pub fn reads_itself(name: &str, value: &Data) -> bool {
    let Some(text) = value.as_str().filter(|_| value.is_templated()) else { return false };
    let reads = |tag: &str| {
        let mut unquoted = tag.split(['"', '\'']).step_by(2);
        let is_in_path = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.');
        unquoted.any(|part| part.split(|c| !is_in_path(c)).any(|path| path.split('.').next() == Some(name)))
    };
    text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next()).any(reads)
}

/// What is the same for every task of a playbook.
#[derive(Debug)]
pub struct World {
    /// The file that the inventory was read from, unless it only stands in for one.
    pub source: Option<FileId>,
    pub inventory: Inventory,
    /// False if there is no inventory file, or if a task adds hosts.
    pub knows_hosts: bool,
    /// Names that some task sets while a play runs.
    pub set_later: Arc<FxHashSet<String>>,
    pub extra: Arc<Bindings>,
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub world: Arc<World>,
    /// None for a host that the inventory does not list, which has the variables of `all`.
    pub host: Option<usize>,
    /// Weaker than the inventory. Like the next, weakest first.
    pub defaults: Vec<Arc<Bindings>>,
    /// Stronger than the inventory, and weaker than `-e`.
    pub layers: Vec<Arc<Bindings>>,
    /// Some variables could not be seen, so a name that is not here may still be defined.
    pub is_open: bool,
}

/// A scope with the values that have been worked out in it.
#[derive(Debug)]
pub struct Variables {
    scope: Scope,
    /// None while one is being worked out.
    values: Mutex<FxHashMap<String, Option<Traced>>>,
    /// Whether a miss names something that `-e` could supply.
    is_top: bool,
}

enum Found<'s> {
    Written(&'s Data),
    Ready(Traced),
}

impl Scope {
    pub fn new(world: Arc<World>, host: Option<usize>) -> Self {
        let is_open = !world.inventory.variable_gaps.is_empty() || !world.inventory.gaps.is_empty();
        Self { world, host, defaults: Vec::new(), layers: Vec::new(), is_open }
    }

    pub fn variables(&self) -> Arc<Variables> {
        Arc::new(Variables { scope: self.clone(), values: Mutex::default(), is_top: true })
    }

    fn find(&self, name: &str) -> Option<Found<'_>> {
        fn among<'s>(layers: &'s [Arc<Bindings>], name: &str) -> Option<Found<'s>> {
            layers.iter().rev().find_map(|layer| layer.get(name)).map(|binding| match binding {
                Binding::Written(data) => Found::Written(data),
                Binding::Ready(value) => Found::Ready(value.clone()),
            })
        }
        let inventory = &self.world.inventory;
        let listed = || match self.host {
            Some(host) => inventory.variable(&inventory.hosts[host], name).map(|variable| variable.written),
            None => {
                let is_for_all = |layer: &&inventory::Layer| matches!(&layer.scope, inventory::VariableScope::Group(group) if group == "all");
                inventory
                    .layers
                    .iter()
                    .rev()
                    .filter(is_for_all)
                    .find_map(|layer| Some(&layer.definitions.get(name)?.written))
            }
        };
        among(std::slice::from_ref(&self.world.extra), name)
            .or_else(|| among(&self.layers, name))
            .or_else(|| listed().map(Found::Written))
            .or_else(|| among(&self.defaults, name))
            .or_else(|| self.supplied_by_ansible(name).map(Found::Ready))
    }

    fn supplied_by_ansible(&self, name: &str) -> Option<Traced> {
        const AT_RUN_TIME: [&str; 14] = [
            "groups",
            "hostvars",
            "group_names",
            "omit",
            "vars",
            "item",
            "play_hosts",
            "playbook_dir",
            "role_path",
            "role_name",
            "lookup",
            "query",
            "q",
            "now",
        ];
        let World { inventory, knows_hosts, set_later, .. } = &*self.world;
        let listed = |host: usize| {
            let name = &inventory.hosts[host].name;
            Traced { from: vec![name.span], ..Traced::text(&name.value) }
        };
        Some(match (name, self.host.filter(|_| *knows_hosts)) {
            ("ansible_managed", _) => Traced::text("Ansible managed"),
            ("inventory_hostname" | "ansible_host", Some(host)) => listed(host),
            ("inventory_hostname_short", Some(host)) => {
                let short = inventory.hosts[host].name.value.split('.').next().unwrap_or_default();
                Traced { value: Traced::text(short).value, ..listed(host) }
            }
            ("group_names", Some(host)) => {
                let groups = inventory.hosts[host].membership.groups[1..].iter();
                let mut names: Vec<&str> = groups.map(|&group| &*inventory.groups[group].name.value).collect();
                names.sort_unstable();
                Traced::list(names.into_iter().map(Traced::text))
            }
            ("groups", _) if *knows_hosts => {
                let members = |group: &inventory::Group| Traced::list(group.hosts.iter().copied().map(listed));
                Traced::map(inventory.groups.iter().map(|(name, group)| (name.clone(), members(group))))
            }
            ("hostvars", _) if *knows_hosts => Traced::of(Value::from_object(Hosts(self.world.clone()))),
            _ if AT_RUN_TIME.contains(&name) || set_later.contains(name) => Traced::unknown(name),
            _ if ["ansible_", "inventory_", "template_"].iter().any(|start| name.starts_with(start)) => {
                Traced::unknown(name)
            }
            _ => return None,
        })
    }
}

impl Variables {
    fn values(&self) -> MutexGuard<'_, FxHashMap<String, Option<Traced>>> {
        self.values.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The names that have been asked for, defined or not.
    pub fn names_read(&self) -> Vec<String> {
        self.values().keys().cloned().collect()
    }

    pub fn get(self: &Arc<Self>, name: &str) -> Option<Traced> {
        let cached = self.values().get(name).cloned();
        if let Some(Some(value)) = cached {
            return Some(value).filter(|value| !value.value.is_undefined());
        }
        let value = match (cached, self.scope.find(name)) {
            (Some(None), Some(Found::Written(data))) => {
                // Newer releases of Ansible let one key of a mapping use another.
                if data.as_str().is_some() {
                    let defect = Defect::of("ansible/recursive-variable", format!("the variable {name} is recursive"), data.span, "working this out needs its own value")
                        .help("Ansible stops with `recursive loop detected in template string`. Give one of the variables another name.");
                    record(|record| record.defects.push(defect));
                }
                return Some(Traced::unknown(name));
            }
            (_, Some(Found::Written(data))) => {
                self.values().insert(name.to_owned(), None);
                self.work_out(data, name, is_secret_name(name))
            }
            (_, Some(Found::Ready(value))) => value,
            (_, None) if self.scope.is_open => Traced::unknown(name),
            (_, None) => Traced::default(),
        };
        self.values().insert(name.to_owned(), Some(value.clone()));
        Some(value).filter(|value| !value.value.is_undefined())
    }

    /// A value with every `{{ }}` in it filled in. `name` is what to call the parts that cannot be.
    pub fn work_out(self: &Arc<Self>, data: &Data, name: &str, is_secret: bool) -> Traced {
        let mut traced = match &data.value {
            syntax::Value::List(items) => {
                return Traced::list(items.iter().map(|item| self.work_out(item, name, is_secret)));
            }
            syntax::Value::Map(entries) => {
                return Traced::map(entries.iter().map(|(key, value)| {
                    (key.value.clone(), self.work_out(value, &key.value, is_secret || is_secret_name(&key.value)))
                }));
            }
            syntax::Value::Text(text, _) if data.is_templated() => self.expand(text, data.span, name),
            syntax::Value::Text(text, _) => Traced::text(text),
            syntax::Value::Null => Traced::of(()),
            syntax::Value::Bool(truth) => Traced::of(*truth),
            syntax::Value::Integer(number) => Traced::of(*number),
            syntax::Value::Float(number) => Traced::of(*number),
            syntax::Value::Unknown => Traced::unknown(name),
        };
        if traced.value.as_object().is_none() {
            traced.draw_on(&Traced { from: vec![data.span], is_secret, ..Traced::default() });
        }
        traced
    }

    /// Whether a `when` holds, if that can be known.
    pub fn holds(self: &Arc<Self>, condition: &Data) -> Option<bool> {
        let Some(text) = condition.as_str() else { return condition.as_bool() };
        let text = text.trim().strip_prefix("{{").and_then(|text| text.strip_suffix("}}")).unwrap_or(text);
        let source = format!("{{% if {text} %}}yes{{% else %}}no{{% endif %}}");
        match render(&source, self, Style::default()).ok()?.text.as_str() {
            "yes" => Some(true),
            "no" => Some(false),
            _ => None,
        }
    }

    fn expand(self: &Arc<Self>, text: &str, span: Span, name: &str) -> Traced {
        if record(|record| record.depth) >= DEPTH {
            record(|record| record.defects.push(Defect::over_limit("variables defined by one another", DEPTH, span)));
            return Traced::unknown(name);
        }
        record(|record| record.depth += 1);
        let output = render(text, self, Style::default());
        record(|record| record.depth -= 1);
        let output = match output {
            Ok(output) => output,
            Err(failure) => {
                let defect = match failure {
                    Failure::TooMuch(_) => Some(super::too_much(span)),
                    Failure::OverLimit { what, limit, .. } => Some(Defect::over_limit(what, limit, span)),
                    Failure::Malformed { .. } | Failure::OutOfBudget | Failure::Unsupported => None,
                };
                record(|record| record.defects.extend(defect));
                return Traced::unknown(name);
            }
        };
        record(|record| record.defects.extend(output.typos.iter().map(|typo| typo.defect(span))));
        let values = output.pieces.iter().filter_map(|piece| piece.value.as_ref());
        let is_bare = text.chars().all(|c| c.is_ascii_alphanumeric() || "{} _".contains(c));
        let keeps_type = |only: &&Traced| {
            output.is_one_expression && (only.value.as_object().is_some() || (is_bare && only.value.is_number()))
        };
        if let Some(only) = values.clone().next().filter(keeps_type) {
            return only.clone();
        }
        let looks_literal = output.text.starts_with(['[', '{']) || matches!(&*output.text, "True" | "False");
        let is_converted = looks_literal && !text.contains("json") && !text.contains("string");
        let mut traced = match is_converted.then(|| syntax::literal(&output.text, span)).flatten() {
            Some(value) => {
                let is_secret = values.clone().any(|value| value.is_secret) || is_secret_name(name);
                self.work_out(&Data { value, span }.without_templates(), name, is_secret)
            }
            None => Traced::text(&output.text),
        };
        values.for_each(|value| traced.draw_on(value));
        traced
    }
}

impl Traced {
    /// The value for rules to read. A part that came from one place is shown there, and any other at `span`.
    pub fn to_data(&self, span: Span) -> Data {
        let value = if let Some(items) = self.items() {
            syntax::Value::List(
                items.iter().map(|item| item.to_data(item.from.last().copied().unwrap_or(span))).collect(),
            )
        } else if let Some(entries) = self.entries() {
            let entry = |(key, value): (String, Traced)| {
                let span = value.from.last().copied().unwrap_or(span);
                (span.holding(key), value.to_data(span))
            };
            syntax::Value::Map(entries.into_iter().map(entry).collect())
        } else {
            match self.value.kind() {
                minijinja::value::ValueKind::None => syntax::Value::Null,
                minijinja::value::ValueKind::Bool => syntax::Value::Bool(self.value.is_true()),
                _ if self.value.is_integer() => {
                    self.value.as_i64().map_or(syntax::Value::Unknown, syntax::Value::Integer)
                }
                _ if self.value.is_number() => {
                    f64::try_from(self.value.clone()).map_or(syntax::Value::Unknown, syntax::Value::Float)
                }
                _ => match self.value.as_str().filter(|_| !self.is_unknown()) {
                    Some(text) => syntax::Value::Text(text.to_owned(), TextKind::Plain),
                    None => syntax::Value::Unknown,
                },
            }
        };
        Data { value, span }
    }
}

impl Defined for Variables {
    fn names_defined(&self) -> impl Iterator<Item = &str> {
        let Scope { world, defaults, layers, .. } = &self.scope;
        let bound = defaults.iter().chain(layers).chain([&world.extra]).flat_map(|layer| layer.keys());
        bound.map(String::as_str).chain(world.inventory.definitions().map(|set| set.name.value))
    }
}

impl Object for Variables {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        const FUNCTIONS: [&str; 7] = ["_begin", "_show", "_keep", "_decide", "range", "dict", "namespace"];
        let name = key.as_str().filter(|name| !FUNCTIONS.contains(name))?;
        let value = self.get(name);
        if value.is_none() {
            trace::undefined(name, if self.is_top { Sought::Variable } else { Sought::Other });
        }
        value.as_ref().map(Traced::read)
    }

    /// Gathered facts are among them, so they cannot be listed.
    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Traced::unknown("hostvars").read();
        Enumerator::Empty
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}

/// `hostvars`.
#[derive(Debug)]
struct Hosts(Arc<World>);

impl Object for Hosts {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let host = self.0.inventory.hosts.get_index_of(key.as_str()?);
        if host.is_none() && key.as_str() != Some("localhost") {
            trace::undefined(key.as_str()?, Sought::Other);
            return None;
        }
        Some(Value::from_object(Variables {
            scope: Scope::new(self.0.clone(), host),
            values: Mutex::default(),
            is_top: false,
        }))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.inventory.hosts.keys().map(Value::from).collect())
    }
}
