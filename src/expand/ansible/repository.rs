//! The playbooks, inventories and variable files of a repository, each read once.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::hosts::{Bindings, Survey, World, bindings};
use super::inventory;
use super::tasks::Task;
use super::tree::is_yaml;
use crate::expand::expander::{Inputs, Readers};
use crate::expand::jinja::is_named_as_template;
use crate::expand::tree::Tree;
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::inventory::{self as syntax, Data, Parsed, VariableFile};
use crate::formats::yaml;
use crate::source::folders::{ancestors, under};
use crate::source::paths::join;
use crate::source::{Encoding, File, FileId, SortOn, Sources, liveness, placeholder};

pub(super) struct Repository<'t, 'a> {
    pub sources: &'a Sources,
    pub tree: Tree<'t, 'a>,
    pub readers: Readers,
    pub defects: Vec<Defect>,
    extra: Rc<Bindings>,
    /// A file of `-e` is encrypted.
    pub is_open: bool,
    inventories: Vec<&'a File>,
    survey: Rc<Survey>,
    tasks: FxHashMap<FileId, Rc<Data>>,
    /// Why Ansible cannot load a file that was read as tasks. It matters only if a play needs the file.
    pub unloadable: FxHashMap<FileId, Defect>,
    variables: FxHashMap<FileId, Option<Rc<Bindings>>>,
    /// By their parts, which `variables` keeps.
    joined: FxHashMap<Vec<*const Bindings>, Rc<Bindings>>,
    /// By the playbook's folder.
    worlds: FxHashMap<String, Vec<Rc<World>>>,
    /// The folders of roles, by their names.
    roles: FxHashMap<&'a str, Vec<&'a str>>,
}

impl<'t, 'a> Repository<'t, 'a> {
    pub fn new(inputs: &Inputs<'t, 'a>) -> Self {
        let tree = Tree { files: inputs.files };
        let is_inventory =
            |file: &&File| !is_named_as_template(file) && inventory::recognise(&FileHead::at(file)) != Recognition::No;
        let mut repository = Self {
            sources: inputs.sources,
            tree,
            readers: inputs.readers,
            defects: Vec::new(),
            extra: bindings(inputs.variables.assignments.clone()),
            is_open: inputs.variables.is_partly_hidden,
            inventories: tree.files.iter().copied().filter(is_inventory).collect(),
            survey: Rc::default(),
            tasks: FxHashMap::default(),
            unloadable: FxHashMap::default(),
            variables: FxHashMap::default(),
            joined: FxHashMap::default(),
            worlds: FxHashMap::default(),
            roles: FxHashMap::default(),
        };
        let mut survey = Survey::default();
        for &file in tree.files.iter().filter(|file| is_yaml(file)) {
            if file.mentions(&["set_fact", "register:", "add_host", "group_by", "vars_prompt"]) {
                add_to_survey(&repository.tasks(file), &mut survey);
            }
            if let Some(role) = file.folder().strip_suffix("/tasks").filter(|_| file.name().starts_with("main.")) {
                repository.roles.entry(role.rsplit('/').next().unwrap_or(role)).or_default().push(role);
            }
        }
        repository.survey = Rc::new(survey);
        repository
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
    pub fn variables(&mut self, file: &File) -> Option<Rc<Bindings>> {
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

    /// Makes one of the layers from an index on. Every task copies the list, and every name is looked for in each.
    pub fn join_layers(&mut self, layers: &mut Vec<Rc<Bindings>>, from: usize) {
        if layers.len() > from + 1 {
            let parts = layers.split_off(from);
            let join = || Rc::new(parts.iter().flat_map(|part| Bindings::clone(part)).collect());
            layers.push(self.joined.entry(parts.iter().map(Rc::as_ptr).collect()).or_insert_with(join).clone());
        }
    }

    /// Beside or above the playbook; or else the only role of that name, to which `roles_path` must lead; or else
    /// the role in whose own folder the playbook lies, since a checkout of it may have any name.
    pub fn role_folder(&self, name: &str, playbooks: &str) -> Option<String> {
        let name =
            name.split_once('/').filter(|(first, _)| placeholder::hole(first).is_some()).map_or(name, |(_, rest)| rest);
        let short = if name.contains('/') { name } else { name.rsplit('.').next()? };
        let mut candidates = ancestors(playbooks).flat_map(|folder| {
            [join(&join(folder, "roles"), name), join(&join(folder, "roles"), short), join(folder, name)]
        });
        let is_role = |folder: &String| {
            ["tasks", "defaults", "vars", "meta"].iter().any(|part| !self.tree.under(&join(folder, part)).is_empty())
        };
        let has_main = |part: &&str| !self.tree.variable_files(&join(playbooks, &format!("{part}/main"))).is_empty();
        candidates.find(is_role).or_else(|| match self.roles.get(short).map(Vec::as_slice) {
            Some(&[only]) => Some(only.to_owned()),
            None if short == name && ["tasks", "defaults"].iter().all(has_main) => Some(playbooks.to_owned()),
            _ => None,
        })
    }

    /// One for each inventory that a playbook in this folder may be run with, the likeliest first; at least one.
    pub fn worlds(&mut self, near: &'a File, folder: &str) -> Vec<Rc<World>> {
        if !self.worlds.contains_key(folder) {
            let mut all = inventory::sources(&self.inventories_for(folder));
            all.extend(all.is_empty().then(Vec::new));
            let worlds = all.into_iter().map(|parts| self.world(parts, near, folder)).collect();
            self.worlds.insert(folder.to_owned(), worlds);
        }
        self.worlds[folder].clone()
    }

    fn world(&mut self, mut parts: Vec<(&'a File, Parsed)>, near: &'a File, folder: &str) -> Rc<World> {
        let listed = parts.first().map(|&(file, _)| file);
        let with_variables = |above: &str| {
            let places = ["", "inventory", "inventories"].map(|name| join(above, name));
            places.into_iter().find(|place| !self.tree.under(&join(place, "group_vars")).is_empty())
        };
        let home = listed.map(|file| file.folder().to_owned()).or_else(|| ancestors(folder).find_map(with_variables));
        let mut folders: Vec<String> = home.into_iter().chain([folder.to_owned()]).collect();
        folders.dedup();
        parts.extend(listed.is_none().then(|| (near, Parsed::default())));
        let built = inventory::build(parts, &folders.iter().map(String::as_str).collect::<Vec<_>>(), self.tree);
        // An inventory reports its own files.
        if listed.is_none() {
            self.defects.extend(built.defects);
        }
        let (knows_hosts, survey) = (listed.is_some() && built.inventory.gaps.is_empty(), self.survey.clone());
        let (source, extra) = (listed.map(|file| file.id), self.extra.clone());
        Rc::new(World { source, inventory: built.inventory, knows_hosts, folders, survey, extra })
    }

    /// Those that ansible.cfg names, and then the nearest. A sample counts only where there is nothing else.
    fn inventories_for(&self, folder: &str) -> Vec<&'a File> {
        let configured = ancestors(folder).find_map(|folder| {
            let settings = self.tree.file(&join(folder, "ansible.cfg"))?;
            let mut lines = settings.text.lines();
            let path = lines.find_map(|line| line.strip_prefix("inventory")?.trim_start().strip_prefix('='))?;
            let path = join(folder, path.trim());
            let inside = under(&self.inventories, &path, |file| &file.path);
            self.tree.file(&path).map(|file| vec![file]).or((!inside.is_empty()).then(|| inside.to_vec()))
        });
        let first_folder =
            |file: &'a File, above: &str| file.folder()[above.len()..].split('/').find(|it| !it.is_empty());
        let within = |above: &str| {
            let is_within_reach = |file: &&'a File| match first_folder(file, above) {
                Some(name) => ["inventor", "hosts", "env"].iter().any(|word| name.contains(word)),
                // Beside the one that is named, it is more likely a leftover than another site's.
                None => configured.is_none(),
            };
            under(&self.inventories, above, |file| &file.path)
                .iter()
                .copied()
                .filter(is_within_reach)
                .collect::<Vec<_>>()
        };
        let mut nearest = ancestors(folder).map(within).find(|found| !found.is_empty()).unwrap_or_default();
        let is_sample = |file: &File| {
            let own = file.path.strip_prefix(folder).unwrap_or(&file.path);
            liveness::is_sample(own) || ["sample", "example", "template", "old"].iter().any(|word| own.contains(word))
        };
        let mut found = configured.clone().unwrap_or_default();
        nearest.retain(|file| found.iter().all(|other| other.id != file.id));
        nearest.sort_on(|file| (is_sample(file), file.folder().len()));
        let live = nearest.iter().filter(|file| !is_sample(file)).count();
        found.extend(&nearest[..if found.is_empty() { live.max(1).min(nearest.len()) } else { live }]);
        found
    }
}

fn add_to_survey(data: &Data, survey: &mut Survey) {
    if let Some(task) = Task::of(data) {
        if matches!(task.module, "set_fact" | "add_host") {
            survey.set_later.extend(task.arguments().into_iter().map(|(name, _)| name.value));
        }
        survey.adds_hosts |= matches!(task.module, "add_host" | "group_by");
        survey.has_group_by |= task.module == "group_by";
    }
    let prompts = data.get("vars_prompt").into_iter().flat_map(Data::items).filter_map(|prompt| prompt.get("name"));
    survey.set_later.extend(prompts.chain(data.get("register")).filter_map(Data::as_str).map(str::to_owned));
    let inner = data.items().iter().chain(data.entries().iter().map(|(_, value)| value));
    inner.for_each(|inner| add_to_survey(inner, survey));
}
