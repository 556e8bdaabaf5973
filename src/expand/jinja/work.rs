//! What a series of renders shares: the files, the bounds, and what came to light.

use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::failure::{FUEL, OrUnknown, Outcome, Stop};
use crate::expand::budget::Budget;
use crate::expand::traced::Traced;
use crate::expand::tree::Tree;
use crate::finding::Defect;
use crate::formats::yaml::{self, Node, Scalar};
use crate::source::folders::ancestors;
use crate::source::paths::join;
use crate::source::{File, FileId, Sources, Span, placeholder};

/// Names the hole at the start of a path that is given from the folder which is checked.
pub const REPOSITORY: &str = "repository";
/// What compiling a pattern costs.
const STEPS_OF_A_PATTERN: usize = 2_000;
const PATTERNS_KEPT: usize = 64;

pub struct Work<'t, 'a> {
    pub tree: Tree<'t, 'a>,
    sources: Option<&'a Sources>,
    /// Where relative paths are looked for, nearest last. In a play, the inventory's and the playbook's come first.
    pub folders: Vec<String>,
    pub budget: Budget,
    pub notes: Notes<'a>,
    /// Templates, macros and variables that are under way, one for the other.
    pub(super) depth: usize,
    /// Of those, the variables.
    pub(super) variables: usize,
    /// Of the outermost template.
    pub(super) steps: usize,
    patterns: FxHashMap<String, Option<Regex>>,
}

#[derive(Default)]
pub struct Notes<'a> {
    /// Variables that were needed and are defined nowhere.
    pub missing: Vec<String>,
    pub defects: Vec<Defect>,
    /// Templates that another included, imported or looked up.
    pub parts: Vec<FileId>,
    /// What each `lookup('template', ...)` gave.
    pub looked_up: Vec<(&'a File, Traced)>,
}

impl<'t, 'a> Work<'t, 'a> {
    pub fn new(sources: &'a Sources, tree: Tree<'t, 'a>, budget: Budget) -> Self {
        Self { sources: Some(sources), tree, ..Self::without_files(budget) }
    }

    pub fn without_files(budget: Budget) -> Self {
        Self {
            tree: Tree { files: &[] },
            sources: None,
            folders: Vec::new(),
            budget,
            notes: Notes::default(),
            depth: 0,
            variables: 0,
            steps: 0,
            patterns: FxHashMap::default(),
        }
    }

    /// Keeps the notes of some work apart from those that were made before.
    pub fn noting<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> (R, Notes<'a>) {
        let outer = std::mem::take(&mut self.notes);
        let result = work(self);
        (result, std::mem::replace(&mut self.notes, outer))
    }

    pub fn spend(&mut self, steps: usize) -> Outcome<()> {
        self.budget.spend(steps.min(FUEL));
        self.steps = if self.depth == 0 { 0 } else { self.steps.saturating_add(steps) };
        match self.steps > FUEL {
            true => Err(Stop::TooMuch),
            false if self.budget.is_spent() => Err(Stop::OutOfBudget),
            false => Ok(()),
        }
    }

    /// What a path may name, likeliest first: something in each folder's `usual` one, or in the folder itself.
    pub fn places(&self, path: &str, usual: &str) -> Vec<String> {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        let nearest = self.folders.iter().rev().map(String::as_str);
        match placeholder::hole(first) {
            Some(REPOSITORY) => vec![rest.to_owned()],
            // A filter such as `dirname` may have made a folder above out of it.
            Some("playbook_dir" | "role_path" | "inventory_dir" | "lookup") => {
                let own =
                    nearest.skip(if first.contains("playbook_dir") { self.folders.len().saturating_sub(2) } else { 0 });
                own.clone().chain(own.flat_map(ancestors)).map(|folder| join(folder, rest)).collect()
            }
            // What follows an unknown folder is told by its own folders.
            Some(_) if !usual.is_empty() && rest.contains('/') => {
                nearest.flat_map(ancestors).map(|it| join(it, rest)).collect()
            }
            _ if path.starts_with('/') => Vec::new(),
            _ => nearest.flat_map(|folder| [join(&join(folder, usual), path), join(folder, path)]).collect(),
        }
    }

    pub fn find(&self, path: &str, usual: &str) -> Option<&'a File> {
        self.places(path, usual).iter().find_map(|path| self.tree.file(path)).filter(|file| file.unread.is_none())
    }

    /// The text of a YAML value. Each line of a longer one keeps its own place.
    pub fn written(&self, text: &str, span: Span) -> Traced {
        match self.sources.filter(|_| text.contains('\n')) {
            Some(sources) => {
                let value = yaml::Value::Scalar(Scalar { text: text.to_owned(), plain: false });
                Traced::of_scalar(sources.file(span.file), &Node { value, span, tag: None })
            }
            None => Traced::written(text, span),
        }
    }

    /// Unknown for a pattern that only Python has, such as one that looks ahead.
    pub fn regex(&mut self, pattern: &str) -> Outcome<Regex> {
        if !self.patterns.contains_key(pattern) {
            self.spend(STEPS_OF_A_PATTERN)?;
            if self.patterns.len() == PATTERNS_KEPT {
                self.patterns.clear();
            }
            // Python takes these for the plain signs, and not for the edges of a word.
            let spelt = pattern.replace(r"\<", "<").replace(r"\>", ">").replace(r"\Z", r"\z");
            self.patterns.insert(pattern.to_owned(), RegexBuilder::new(&spelt).size_limit(1 << 20).build().ok());
        }
        self.patterns[pattern].clone().or_unknown()
    }
}
