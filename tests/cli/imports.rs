//! Which source file uses which, tests aside. A name counts for the file that defines it, however it is reached.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree};

/// A module's path from the crate's root, as `rules/lb/http_mode`; empty for the root.
pub type Module = String;
type Segments = Vec<String>;

#[derive(Default)]
struct Source {
    /// What each `use` brings in, by the name that it gets.
    imports: Vec<(String, Segments)>,
    /// The paths in its code.
    paths: Vec<Segments>,
}

pub struct Crate(BTreeMap<Module, Source>);

impl Crate {
    pub fn read(src: &Path) -> Self {
        Self::of(|module| {
            let files = [format!("{module}.rs"), format!("{module}/mod.rs"), "lib.rs".to_owned()];
            let mut files = files.iter().skip(if module.is_empty() { 2 } else { 0 });
            files.find_map(|file| fs::read_to_string(src.join(file)).ok()).unwrap()
        })
    }

    pub fn of(text_of: impl Fn(&str) -> String) -> Self {
        let (mut sources, mut waiting) = (BTreeMap::new(), vec![Module::new()]);
        while let Some(module) = waiting.pop() {
            let mut source = Source::default();
            for item in &syn::parse_file(&text_of(&module)).unwrap().items {
                match item {
                    Item::Mod(child) if child.content.is_none() && !is_conditional(&child.attrs) => {
                        waiting.push(within(&module, &child.ident.to_string()));
                    }
                    _ => source.visit_item(item),
                }
            }
            sources.insert(module, source);
        }
        Self(sources)
    }

    /// The other files whose items each file uses.
    pub fn uses(&self) -> BTreeMap<&Module, BTreeSet<Module>> {
        let used = |module: &Module, source: &Source| {
            let paths = source.imports.iter().map(|(_, path)| path).chain(&source.paths);
            let found = paths.filter_map(|path| self.resolve(module, path));
            found.filter_map(|(other, is_item)| (is_item && other != *module).then_some(other)).collect()
        };
        self.0.iter().map(|(module, source)| (module, used(module, source))).collect()
    }

    /// The module that a path leads to, and whether it goes on to an item of it. None for another crate's.
    fn resolve(&self, from: &str, path: &[String]) -> Option<(Module, bool)> {
        let mut at = from.to_owned();
        for (index, name) in path.iter().enumerate() {
            let is_other = |(own, path): &&(String, Segments)| own == name && path[0] != *name;
            at = match (name.as_str(), self.0[&at].imports.iter().find(is_other)) {
                ("crate", _) => Module::new(),
                ("self", _) => at,
                ("super", _) => at.rsplit_once('/').map_or("", |(parent, _)| parent).to_owned(),
                _ if self.0.contains_key(&within(&at, name)) => within(&at, name),
                (_, Some((_, imported))) => match self.resolve(&at, imported)? {
                    (module, false) => module,
                    item => return Some(item),
                },
                _ => return (index > 0).then_some((at, true)),
            };
        }
        Some((at, false))
    }
}

impl Source {
    fn import(&mut self, mut path: Segments, tree: &UseTree) {
        match tree {
            UseTree::Path(step) => self.import([path, vec![step.ident.to_string()]].concat(), &step.tree),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.import(path.clone(), tree)),
            UseTree::Name(name) => {
                path.extend((name.ident != "self").then(|| name.ident.to_string()));
                self.imports.push((path[path.len() - 1].clone(), path));
            }
            UseTree::Rename(name) => {
                self.imports.push((name.rename.to_string(), [path, vec![name.ident.to_string()]].concat()));
            }
            UseTree::Glob(_) => self.paths.push([path, vec!["*".to_owned()]].concat()),
        }
    }
}

impl Visit<'_> for Source {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(syn::ItemUse { attrs, .. })
            | Item::Mod(syn::ItemMod { attrs, .. })
            | Item::Fn(syn::ItemFn { attrs, .. })
            | Item::Impl(syn::ItemImpl { attrs, .. })
                if is_conditional(attrs) => {}
            Item::Use(import) => self.import(Vec::new(), &import.tree),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        static PATH: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| Regex::new(r"\w+( ?:: ?\w+)+").unwrap());
        let split = |path: regex::Match<'_>| path.as_str().split("::").map(|name| name.trim().to_owned()).collect();
        self.paths.extend(PATH.find_iter(&call.tokens.to_string()).map(split));
    }
}

fn is_conditional(attributes: &[Attribute]) -> bool {
    let condition = |attribute: &Attribute| attribute.parse_args::<syn::Ident>().ok();
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    conditions.filter_map(condition).any(|name| name == "test" || name == "fuzzing")
}

fn within(module: &str, name: &str) -> Module {
    if module.is_empty() { name.to_owned() } else { format!("{module}/{name}") }
}
