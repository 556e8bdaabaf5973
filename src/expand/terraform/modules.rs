//! The folders that hold configuration, and which of them are roots.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::parse;
use super::syntax::{Block, Body, Expr};
use crate::finding::Defect;
use crate::source::{File, SortOn, paths};

#[derive(Default)]
pub struct Module<'a> {
    pub folder: &'a str,
    /// Never empty.
    pub files: Vec<&'a File>,
    pub variables: IndexMap<String, Block>,
    pub locals: IndexMap<String, Expr>,
    pub outputs: IndexMap<String, Block>,
    pub calls: IndexMap<String, Block>,
    /// By `type.name`, or `data.type.name`.
    pub resources: IndexMap<String, Block>,
    pub defects: Vec<Defect>,
    /// Some of its blocks could not be read.
    pub is_partial: bool,
}

/// By folder.
pub struct Modules<'a>(BTreeMap<&'a str, Module<'a>>);

pub fn is_configuration(file: &File) -> bool {
    file.origin.is_none() && [".tf", ".tf.json", ".tofu"].iter().any(|ending| file.path.ends_with(ending))
}

impl<'a> Modules<'a> {
    pub fn read(mut files: Vec<&'a File>) -> Self {
        let is_override =
            |file: &File| file.name().split('.').next().is_some_and(|stem| stem.rsplit('_').next() == Some("override"));
        files.sort_on(|file| is_override(file));
        let mut modules = BTreeMap::<_, Module<'_>>::new();
        for file in files {
            let module = modules.entry(file.folder()).or_default();
            let parsed = parse::body(file);
            module.folder = file.folder();
            module.files.push(file);
            module.defects.extend(parsed.defect);
            module.is_partial |= parsed.is_partial;
            parsed.body.blocks.into_iter().for_each(|block| module.add(block));
        }
        Self(modules)
    }

    pub fn has(&self, folder: &str) -> bool {
        self.0.contains_key(folder)
    }

    /// None for a remote module, and for one that is not among the inputs.
    pub fn called(&self, from: &Module<'_>, call: &Block) -> Option<&Module<'a>> {
        self.0.get(paths::join(from.folder, local_source(call)?).as_str())
    }

    /// The module and all that it calls, each once.
    pub fn reached_from<'m>(&'m self, root: &'m Module<'a>) -> Vec<&'m Module<'a>> {
        let (mut reached, mut seen, mut done) = (vec![root], FxHashSet::from_iter([root.folder]), 0);
        while let Some(&module) = reached.get(done) {
            let called = module.calls.values().filter_map(|call| self.called(module, call));
            reached.extend(called.filter(|called| seen.insert(called.folder)));
            done += 1;
        }
        reached
    }

    /// Those that nothing calls, and one of each ring of modules that only call each other.
    pub fn roots(&self) -> Vec<&Module<'a>> {
        let calls =
            self.0.values().flat_map(|module| module.calls.values().filter_map(|call| self.called(module, call)));
        let called: FxHashSet<&str> = calls.map(|module| module.folder).collect();
        let mut candidates: Vec<_> = self.0.values().collect();
        candidates.sort_on(|module| called.contains(module.folder));
        let mut reached = FxHashSet::default();
        candidates.retain(|module| {
            let is_root = !reached.contains(module.folder);
            if is_root {
                reached.extend(self.reached_from(module).iter().map(|module| module.folder));
            }
            is_root
        });
        candidates
    }
}

pub fn local_source(call: &Block) -> Option<&str> {
    call.body.get("source")?.word().filter(|source| matches!(source.split('/').next(), Some("." | "..")))
}

impl<'a> Module<'a> {
    /// The file that stands for the module as a whole.
    pub fn main_file(&self) -> &'a File {
        self.files.iter().find(|file| file.name() == "main.tf").unwrap_or(&self.files[0])
    }

    /// Stands in for a module that is not here, with the variables that a file sets.
    pub fn declare(&mut self, file: &'a File, settings: &Body) {
        self.folder = file.folder();
        self.files.push(file);
        for name in settings.attributes.iter().map(|attribute| &attribute.name) {
            let (labels, head) = (vec![name.as_str().to_owned()], name.place().unwrap_or(file.first_line()));
            self.add(Block { kind: "variable".to_owned(), labels, head, body: Body::default() });
        }
    }

    fn add(&mut self, block: Block) {
        let (blocks, key) = match block.kind.as_str() {
            "variable" => (&mut self.variables, block.label(0).to_owned()),
            "output" => (&mut self.outputs, block.label(0).to_owned()),
            "module" => (&mut self.calls, block.label(0).to_owned()),
            "resource" => (&mut self.resources, block.labels.join(".")),
            "data" => (&mut self.resources, format!("data.{}", block.labels.join("."))),
            "locals" => {
                let locals = block.body.attributes.into_iter();
                return self.locals.extend(locals.map(|local| (local.name.as_str().to_owned(), local.value)));
            }
            _ => return,
        };
        // An override file replaces single attributes, and all nested blocks of a kind.
        match blocks.get_mut(&key) {
            Some(Block { body, .. }) => {
                body.attributes.extend(block.body.attributes);
                body.blocks.retain(|old| block.body.blocks.iter().all(|new| new.kind != old.kind));
                body.blocks.extend(block.body.blocks);
            }
            None => drop(blocks.insert(key, block)),
        }
    }
}
