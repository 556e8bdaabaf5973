//! The playbooks, inventories and variable files of a repository, each read once.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::inventory;
use super::jinja::{Bindings, Scope, World, bindings};
use super::tasks::{arguments, module};
use super::tree::{is_named_as_template, is_yaml};
use crate::expand::Variables;
use crate::expand::tree::Tree;
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::inventory::{self as syntax, Data, HostLine, Parsed, Section, VariableFile};
use crate::formats::yaml;
use crate::site::inventory::Inventory;
use crate::source::folders::{ancestors, under};
use crate::source::paths::join;
use crate::source::{Encoding, File, FileId};

/// The hosts of one play that its tasks are followed for.
const HOSTS: usize = 32;

pub(super) struct Repository<'t, 'a> {
    pub tree: Tree<'t, 'a>,
    pub defects: Vec<Defect>,
    extra: Arc<Bindings>,
    /// A file of `-e` is encrypted.
    is_open: bool,
    inventories: Vec<&'a File>,
    set_later: Arc<FxHashSet<String>>,
    adds_hosts: bool,
    tasks: FxHashMap<FileId, Rc<Data>>,
    /// Why Ansible cannot load a file that was read as tasks. It matters only if a play needs the file.
    pub unloadable: FxHashMap<FileId, Defect>,
    variables: FxHashMap<FileId, Option<Arc<Bindings>>>,
    /// By the playbook's folder and the group that its inventory lacks.
    worlds: FxHashMap<(String, Option<String>), Arc<World>>,
}

impl<'t, 'a> Repository<'t, 'a> {
    pub fn new(tree: Tree<'t, 'a>, extra: &Variables) -> Self {
        let is_inventory =
            |file: &&File| !is_named_as_template(file) && inventory::recognise(&FileHead::at(file)) != Recognition::No;
        let mut repository = Self {
            tree,
            defects: Vec::new(),
            extra: bindings(extra.assignments.clone()),
            is_open: extra.is_partly_hidden,
            inventories: tree.files.iter().copied().filter(is_inventory).collect(),
            set_later: Arc::default(),
            adds_hosts: false,
            tasks: FxHashMap::default(),
            unloadable: FxHashMap::default(),
            variables: FxHashMap::default(),
            worlds: FxHashMap::default(),
        };
        let mut set_later = FxHashSet::default();
        for file in tree.files.iter().filter(|file| is_yaml(file)) {
            if ["set_fact", "register:", "add_host", "group_by", "vars_prompt"]
                .iter()
                .any(|word| file.text.contains(word))
            {
                let tasks = repository.tasks(file);
                repository.survey(&tasks, &mut set_later);
            }
        }
        repository.set_later = Arc::new(set_later);
        repository
    }

    fn survey(&mut self, data: &Data, set_later: &mut FxHashSet<String>) {
        let facts = module(data, "set_fact").or(module(data, "add_host")).map(arguments).unwrap_or_default();
        set_later.extend(facts.into_iter().map(|(name, _)| name.value));
        let prompts = data.get("vars_prompt").into_iter().flat_map(Data::items).filter_map(|prompt| prompt.get("name"));
        set_later.extend(prompts.chain(data.get("register")).filter_map(Data::as_str).map(str::to_owned));
        self.adds_hosts |= module(data, "add_host").or(module(data, "group_by")).is_some();
        data.items()
            .iter()
            .chain(data.entries().iter().map(|(_, value)| value))
            .for_each(|inner| self.survey(inner, set_later));
    }

    /// A playbook or a list of tasks; unknown if it does not parse.
    pub fn tasks(&mut self, file: &File) -> Rc<Data> {
        let read = || {
            let unknown = Data { value: syntax::Value::Unknown, span: file.first_line() };
            let parsed = yaml::parse(file);
            let saved =
                Defect::of_encoding(file, "Ansible", Effect::Refused).filter(|_| file.encoding == Encoding::Utf16);
            self.unloadable.extend(saved.or(parsed.defect).map(|defect| (file.id, defect)));
            let tasks = parsed.documents.first().map_or(unknown, Data::of_yaml);
            tasks.mark_secrets("", file);
            Rc::new(tasks)
        };
        self.tasks.entry(file.id).or_insert_with(read).clone()
    }

    /// None if the file is encrypted or does not parse.
    pub fn variables(&mut self, file: &File) -> Option<Arc<Bindings>> {
        let read = || match syntax::variable_file(file) {
            VariableFile::Read(variables) => Some(bindings(variables)),
            VariableFile::Encrypted => None,
            VariableFile::Refused(defect) => {
                self.defects.push(defect);
                None
            }
        };
        self.variables.entry(file.id).or_insert_with(read).clone()
    }

    /// A scope for each host that a play in this folder runs on; at least one.
    pub fn scopes(&mut self, near: &'a File, folder: &str, pattern: &str) -> Vec<Scope> {
        let mut world = self.world(near, folder, None);
        let mut hosts = world.as_ref().map(|world| matching(&world.inventory, pattern)).unwrap_or_default();
        if hosts.is_empty() && (world.is_none() || !matches!(pattern, "localhost" | "127.0.0.1")) {
            (world, hosts) = (self.world(near, folder, Some(pattern)), vec![0]);
        }
        let Some(world) = world else { return Vec::new() };
        let hosts: Vec<_> =
            if hosts.is_empty() { vec![None] } else { hosts.into_iter().take(HOSTS).map(Some).collect() };
        let scope = |host| {
            let mut scope = Scope::new(world.clone(), host);
            scope.is_open |= self.is_open;
            scope
        };
        hosts.into_iter().map(scope).collect()
    }

    /// That of the folder's inventory, if it has one; or one with a stand-in for a group that it lacks.
    fn world(&mut self, near: &'a File, folder: &str, lacking: Option<&str>) -> Option<Arc<World>> {
        let key = (folder.to_owned(), lacking.map(str::to_owned));
        if let Some(world) = self.worlds.get(&key) {
            return Some(world.clone());
        }
        let listed = self.inventories_for(folder);
        let mut parts = inventory::sources(&listed).into_iter().next().unwrap_or_default();
        if let Some(group) = lacking {
            parts.insert(0, (parts.first().map_or(near, |part| part.0), one_host_in(group, near)));
        }
        parts.first()?;
        let with_variables = |folder: &&str| !self.tree.under(&join(folder, "group_vars")).is_empty();
        let home = if listed.is_empty() {
            ancestors(folder).find(with_variables).unwrap_or(folder)
        } else {
            parts[0].0.folder()
        };
        let built = inventory::build(parts, &if home == folder { vec![home] } else { vec![home, folder] }, self.tree);
        // An inventory reports its own files.
        if listed.is_empty() {
            self.defects.extend(built.defects);
        }
        let knows_hosts = lacking.is_none() && !self.adds_hosts && built.inventory.gaps.is_empty();
        let (set_later, extra) = (self.set_later.clone(), self.extra.clone());
        let world = Arc::new(World {
            source: listed.first().map(|file| file.id),
            inventory: built.inventory,
            knows_hosts,
            set_later,
            extra,
        });
        Some(self.worlds.entry(key).or_insert(world).clone())
    }

    /// The inventory files of one folder: the one that ansible.cfg names, else the nearest.
    fn inventories_for(&self, folder: &str) -> Vec<&'a File> {
        let configured = ancestors(folder).find_map(|folder| {
            let settings = self.tree.file(&join(folder, "ansible.cfg"))?;
            let path = settings
                .text
                .lines()
                .find_map(|line| line.strip_prefix("inventory")?.trim_start().strip_prefix('='))?;
            let path = join(folder, path.trim());
            let inside = under(&self.inventories, &path, |file| &file.path);
            self.tree.file(&path).map(|file| vec![file]).or((!inside.is_empty()).then(|| inside.to_vec()))
        });
        let is_within_reach = |file: &&File, above: &str| {
            let mut between = file.folder()[above.len()..].split('/').filter(|name| !name.is_empty());
            between.next().is_none_or(|name| ["inventor", "hosts", "env"].iter().any(|word| name.contains(word)))
        };
        let nearest = || {
            let within = |above| {
                under(&self.inventories, above, |file| &file.path)
                    .iter()
                    .copied()
                    .filter(|file| is_within_reach(file, above))
                    .collect::<Vec<_>>()
            };
            ancestors(folder).map(within).find(|found| !found.is_empty())
        };
        let mut found = configured.or_else(nearest).unwrap_or_default();
        found.sort_by_key(|file| {
            (["sample", "example", "test"].iter().any(|word| file.path.contains(word)), file.folder().len())
        });
        let first = found.first().map(|file| file.folder());
        found.retain(|file| Some(file.folder()) == first);
        found
    }
}

/// The hosts that a play's `hosts` names.
fn matching(inventory: &Inventory, pattern: &str) -> Vec<usize> {
    let named = |name: &str| match inventory.group(if name == "*" { "all" } else { name }) {
        Some(group) => group.hosts.clone(),
        None => inventory.hosts.get_index_of(name).into_iter().collect(),
    };
    let mut hosts = Vec::new();
    for part in pattern.split([',', ':']).map(str::trim) {
        match (part.strip_prefix('!'), part.strip_prefix('&'), part.strip_suffix("[0]")) {
            (Some(name), ..) => hosts.retain(|&host| !inventory.is_in(&inventory.hosts[host], name)),
            (_, Some(name), _) => hosts.retain(|&host| inventory.is_in(&inventory.hosts[host], name)),
            (.., Some(name)) => hosts.extend(named(name).first()),
            _ => hosts.extend(named(part)),
        }
    }
    hosts
}

/// Stands in for hosts that no inventory here lists, so that `group_vars` still apply.
fn one_host_in(group: &str, near: &File) -> Parsed {
    let span = near.first_line();
    let mut section = Section::new(span.holding(group.to_owned()), true);
    section.hosts.push(HostLine { names: span.holding(vec![group.to_owned()]), port: None, variables: Vec::new() });
    let mut parsed = Parsed::default();
    parsed.sections.push(section);
    parsed
}
