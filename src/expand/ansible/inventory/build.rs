//! From an inventory's statements to its groups, hosts and layers of variables.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::expand::tree::Tree;
use crate::finding::{Defect, Effect};
use crate::formats::inventory::{self as syntax, DISCARDED, HostLine, Parsed, Section, VariableFile};
use crate::site::Gap;
use crate::site::inventory::{ByName, Data, Group, Host, Inventory, Layer, Membership, Value, VariableScope};
use crate::source::paths::join;
use crate::source::{File, SortOn, Span, Spanned, limits, placeholder, spelling};

const ALL: usize = 0;
const UNGROUPED: usize = 1;

pub struct Built<'a> {
    pub inventory: Inventory,
    /// The variable files that were read.
    pub files: Vec<&'a File>,
    pub defects: Vec<Defect>,
}

/// `folders` are those in which to look for `group_vars` and `host_vars`, weakest first.
pub(in crate::expand) fn build<'a>(parts: Vec<(&'a File, Parsed)>, folders: &[&str], tree: Tree<'_, 'a>) -> Built<'a> {
    let span = parts[0].0.first_line();
    let (groups, hosts) = (ByName::default(), ByName::default());
    let inventory = Inventory { span, groups, hosts, layers: Vec::new(), gaps: Vec::new(), variable_gaps: Vec::new() };
    let mut builder = Builder {
        built: Built { inventory, files: Vec::new(), defects: Vec::new() },
        details: Vec::new(),
        listed: FxHashSet::default(),
        nobody: Arc::default(),
    };
    for name in ["all", "ungrouped"] {
        let group = builder.group(&span.holding(name.to_owned()));
        builder.details[group].is_declared = true;
    }
    for (file, parsed) in parts {
        builder.built.defects.extend(parsed.defects);
        let gap = |span| Gap { span, reason: format!("a line of {} is not known", file.path) };
        builder.built.inventory.gaps.extend(parsed.unknown_lines.into_iter().map(gap));
        parsed.sections.into_iter().for_each(|section| builder.section(section));
    }
    builder.require_declarations();
    builder.measure_depths();
    let Built { inventory, defects, .. } = &mut builder.built;
    if let Some(defect) = defects.iter().find(|defect| matches!(defect.effect, Effect::Refused | Effect::OverLimit)) {
        inventory.gaps.push(Gap { span: defect.span(), reason: "the inventory could not be read".to_owned() });
    }
    builder.read_variable_files(folders, tree);
    builder.join_hosts_to_groups();
    builder.built
}

/// What is needed of a group only while building.
#[derive(Default)]
struct Details {
    is_declared: bool,
    parents: Vec<usize>,
    depth: usize,
    priority: Option<i64>,
    /// Layers from the inventory itself.
    inline: Vec<usize>,
    /// Layers from `group_vars`, for each folder that has any.
    from_files: Vec<Vec<usize>>,
}

struct Builder<'a> {
    built: Built<'a>,
    details: Vec<Details>,
    /// Each group with a host that it lists.
    listed: FxHashSet<(usize, usize)>,
    nobody: Arc<Membership>,
}

impl<'a> Builder<'a> {
    fn group(&mut self, name: &Spanned<String>) -> usize {
        let groups = &mut self.built.inventory.groups;
        groups.get_index_of(&name.value).unwrap_or_else(|| {
            self.details.push(Details::default());
            let group = Group { name: name.clone(), children: Vec::new(), own_hosts: Vec::new(), hosts: Vec::new() };
            groups.insert_full(name.value.clone(), group).0
        })
    }

    fn layer(&mut self, scope: VariableScope, variables: Vec<syntax::Assignment>) -> Option<usize> {
        let layers = &mut self.built.inventory.layers;
        (!variables.is_empty()).then(|| {
            layers.push(Layer::new(scope, variables));
            layers.len() - 1
        })
    }

    fn section(&mut self, Section { group: name, declares, hosts, children, mut variables }: Section) {
        let group = self.group(&name);
        if declares && !std::mem::replace(&mut self.details[group].is_declared, true) {
            self.built.inventory.groups[group].name.span = name.span;
        }
        for (_, priority) in variables.extract_if(.., |(key, _)| key.value == "ansible_group_priority") {
            self.details[group].priority = priority.text().value.and_then(|text| text.parse().ok());
        }
        let layer = self.layer(VariableScope::Group(name.value), variables);
        self.details[group].inline.extend(layer);
        for name in children {
            let child = self.group(&name);
            if !self.details[child].parents.contains(&group) {
                self.details[child].parents.push(group);
                self.built.inventory.groups[group].children.push(name.span.holding(child));
            }
        }
        hosts.into_iter().for_each(|line| self.host_line(group, line));
    }

    fn host_line(&mut self, group: usize, HostLine { names, port, variables }: HostLine) {
        let span = names.span;
        let port =
            port.map(|port| (span.holding("ansible_port".to_owned()), Data { value: Value::Integer(port), span }));
        let (port, own) =
            (self.layer(VariableScope::Host, port.into_iter().collect()), self.layer(VariableScope::Host, variables));
        let Inventory { groups, hosts, .. } = &mut self.built.inventory;
        for name in names.value {
            let entry = hosts.entry(name.clone());
            let index = entry.index();
            let host = entry.or_insert_with(|| Host {
                name: span.holding(name),
                membership: self.nobody.clone(),
                layers: port.into_iter().collect(),
                resolved: FxHashMap::default(),
            });
            host.layers.extend(own);
            if self.listed.insert((group, index)) {
                groups[group].own_hosts.push(span.holding(index));
            }
        }
    }

    fn require_declarations(&mut self) {
        let Built { inventory, defects, .. } = &mut self.built;
        // A line that could not be read may be the missing header.
        if !inventory.gaps.is_empty() || defects.iter().any(|defect| defect.effect == Effect::Refused) {
            return;
        }
        let groups = || inventory.groups.values().zip(&self.details);
        let undeclared =
            groups().filter(|(group, details)| !details.is_declared && !placeholder::is_marked(&group.name.value));
        for (group, details) in undeclared.take(limits::DEFECTS_PER_FILE) {
            let name = &group.name.value;
            let message = match details.parents.first() {
                Some(&parent) => format!("{} includes the undefined group {name}", inventory.groups[parent].name.value),
                None => format!("`[{name}:vars]` is for a group that is not defined"),
            };
            let mut defect = Defect::of(
                "ansible/undefined-group",
                message,
                group.name.span,
                format!("there is no `[{name}]` section"),
            )
            .help(format!("{DISCARDED} Add a `[{name}]` section, even an empty one, or remove this."));
            let is_alike = |other: &Group| spelling::is_within(1, &other.name.value, name);
            if let Some((alike, _)) = groups().find(|(other, details)| details.is_declared && is_alike(other)) {
                defect = defect.label(alike.name.span, format!("this one is called {}", alike.name.value));
            }
            defects.push(defect);
        }
    }

    /// Parents come before their children, so whatever is left over lies in a cycle or below one.
    fn measure_depths(&mut self) {
        let groups = &mut self.built.inventory.groups;
        for (group, details) in self.details.iter_mut().enumerate().skip(1) {
            if details.parents.is_empty() {
                details.parents.push(ALL);
                let span = groups[group].name.span;
                groups[ALL].children.push(span.holding(group));
            }
        }
        let mut waiting: Vec<usize> = self.details.iter().map(|details| details.parents.len()).collect();
        let mut ready: Vec<usize> = (waiting[ALL] == 0).then_some(ALL).into_iter().collect();
        while let Some(group) = ready.pop() {
            for child in groups[group].children.iter().map(|child| child.value) {
                self.details[child].depth = self.details[child].depth.max(self.details[group].depth + 1);
                waiting[child] -= 1;
                ready.extend((waiting[child] == 0).then_some(child));
            }
        }
        let too_deep = self.details.iter().position(|details| details.depth > limits::NESTING);
        let defect = match waiting.iter().position(|&parents| parents > 0) {
            Some(group) => Some(self.cycle_above(group, &waiting)),
            None => too_deep.map(|group| Defect::over_limit("nested groups", limits::NESTING, groups[group].name.span)),
        };
        if let Some(defect) = defect {
            self.built.defects.push(defect);
            self.details.iter_mut().for_each(|details| details.parents.clear());
        }
    }

    fn cycle_above(&self, mut group: usize, waiting: &[usize]) -> Defect {
        let groups = &self.built.inventory.groups;
        let mut path = indexmap::IndexSet::new();
        while path.insert(group) {
            group = self.details[group].parents.iter().copied().find(|&parent| waiting[parent] > 0).unwrap_or(group);
        }
        let cycle: Vec<usize> = path.iter().copied().skip_while(|&member| member != group).collect();
        let listing = |(&child, &parent): (&usize, &usize)| -> Option<(Span, usize, usize)> {
            Some((groups[parent].children.iter().find(|listed| listed.value == child)?.span, parent, child))
        };
        let mut listings: Vec<_> = cycle.iter().zip(cycle.iter().cycle().skip(1)).filter_map(listing).collect();
        listings.sort_with(|a, b| b.cmp(a));
        let name = |group: usize| &groups[group].name.value;
        let label = |&(span, parent, child): &_| (span, format!("{} is a child of {} here", name(child), name(parent)));
        let mut labels = listings.iter().take(limits::DEFECTS_PER_FILE).map(label);
        let (span, text) = labels.next().unwrap_or((groups[group].name.span, "this group".to_owned()));
        let defect = Defect::of(
            "ansible/group-cycle",
            format!("the group {} contains itself through a cycle of children", name(group)),
            span,
            text,
        )
        .help(format!("{DISCARDED} It reports a `recursive dependency loop`. Remove one of these lines."));
        labels.fold(defect, |defect, (span, text)| defect.label(span, text))
    }

    fn read_variable_files(&mut self, folders: &[&str], tree: Tree<'_, 'a>) {
        for folder in folders {
            let (for_groups, for_hosts) = (join(folder, "group_vars"), join(folder, "host_vars"));
            if !tree.under(&for_groups).is_empty() {
                for group in 0..self.details.len() {
                    let name = self.built.inventory.groups[group].name.value.clone();
                    let layers = self.layers_of(tree, &format!("{for_groups}/{name}"), &VariableScope::Group(name));
                    self.details[group].from_files.push(layers);
                }
            }
            if !tree.under(&for_hosts).is_empty() {
                for host in 0..self.built.inventory.hosts.len() {
                    let stem = format!("{for_hosts}/{}", self.built.inventory.hosts[host].name.value);
                    let layers = self.layers_of(tree, &stem, &VariableScope::Host);
                    self.built.inventory.hosts[host].layers.extend(layers);
                }
            }
        }
    }

    fn layers_of(&mut self, tree: Tree<'_, 'a>, stem: &str, scope: &VariableScope) -> Vec<usize> {
        let mut places = tree.variable_places(stem);
        let files = places.next().unwrap_or_default();
        if let Some((read, hidden)) = files.first().zip(places.flatten().find(|file| !file.text.trim().is_empty())) {
            let message = format!("Ansible never reads {}", hidden.path);
            let defect =
                Defect::of("ansible/hidden-variable-file", message, hidden.first_line(), "these variables are not set")
                    .label(read.first_line(), "this is found first")
                    .help("Only the first file or folder of a name is read. Merge them, or put both in one folder.");
            self.built.defects.push(defect);
        }
        let mut layers = Vec::new();
        for file in files {
            self.built.files.push(file);
            let why = match syntax::variable_file(file) {
                VariableFile::Read(variables) => {
                    layers.extend(self.layer(scope.clone(), variables));
                    continue;
                }
                VariableFile::Encrypted => "is encrypted",
                VariableFile::Refused(defect) => {
                    self.built.defects.push(defect);
                    "could not be read"
                }
            };
            let gap = Gap { span: file.first_line(), reason: format!("{} {why}", file.path) };
            self.built.inventory.variable_gaps.push(gap);
        }
        layers
    }

    fn join_hosts_to_groups(&mut self) {
        let Inventory { groups, hosts, .. } = &mut self.built.inventory;
        let mut listed_in = vec![Vec::new(); hosts.len()];
        for (index, group) in groups.values().enumerate().skip(UNGROUPED + 1) {
            group.own_hosts.iter().for_each(|host| listed_in[host.value].push(index));
        }
        groups[UNGROUPED].own_hosts.clear();
        let mut memberships = FxHashMap::<Vec<usize>, Arc<Membership>>::default();
        for ((index, host), mut listed) in hosts.values_mut().enumerate().zip(listed_in) {
            if listed.is_empty() {
                listed.push(UNGROUPED);
                groups[UNGROUPED].own_hosts.push(host.name.span.holding(index));
            }
            let shared =
                memberships.entry(listed).or_insert_with_key(|listed| membership(listed, groups, &self.details).into());
            host.membership = shared.clone();
            host.membership.groups.iter().for_each(|&group| groups[group].hosts.push(index));
        }
        order_as_listed(groups);
    }
}

fn membership(listed: &[usize], all_groups: &ByName<Group>, details: &[Details]) -> Membership {
    let mut found: indexmap::IndexSet<usize> = listed.iter().copied().chain([ALL]).collect();
    let mut next = 0;
    while let Some(&group) = found.get_index(next) {
        found.extend(&details[group].parents);
        next += 1;
    }
    let mut groups: Vec<usize> = found.into_iter().collect();
    groups.sort_on(|&group| {
        (group != ALL, details[group].depth, details[group].priority.unwrap_or(1), &all_groups[group].name.value)
    });
    let mut layers: Vec<usize> = groups.iter().flat_map(|&group| &details[group].inline).copied().collect();
    layers.extend(details[ALL].from_files.iter().flatten());
    for folder in 0..details[ALL].from_files.len() {
        layers.extend(groups[1..].iter().flat_map(|&group| &details[group].from_files[folder]));
    }
    Membership { groups, layers, resolved: FxHashMap::default() }
}

/// `groups['masters'][0]` is the first host that the group itself lists.
fn order_as_listed(groups: &mut ByName<Group>) {
    for group in groups.values_mut().skip(1) {
        let places: FxHashMap<usize, usize> = group.own_hosts.iter().map(|host| host.value).zip(0..).collect();
        group.hosts.sort_on(|host| places.get(host).copied().unwrap_or(usize::MAX));
    }
}
