//! The files that one playbook writes with one inventory.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::expand::jinja::{Filled, without_template_ending};
use crate::source::{File, FileId, Variant, placeholder};

pub struct Run<'a> {
    pub playbook: &'a File,
    pub inventory: Option<FileId>,
    /// Set where each of several hosts installs a cluster of its own, and these are the files of one.
    pub host: Option<Rc<str>>,
    pub files: Vec<Written<'a>>,
    /// The indexes of those at each path, on any host.
    by_path: FxHashMap<String, Vec<usize>>,
    by_name: FxHashMap<String, Vec<usize>>,
    /// By their names, the files that it edits and was not seen to write.
    pub strays: FxHashMap<String, Unseen>,
    /// The install is under way, so further edits, such as the removal of the bootstrap machine, do not count.
    pub has_begun: bool,
}

pub struct Written<'a> {
    pub filled: Filled<'a>,
    pub way: Way,
    /// The host that gets it, and the one whose variables it is made from.
    pub host: Rc<str>,
    pub played_on: Rc<str>,
    /// Where it goes; failing that, its source's path without its ending.
    pub path: String,
    /// The conditions on the way to it that are not known to hold.
    pub doubts: Vec<Rc<str>>,
    pub unseen: Option<Unseen>,
    /// Another file has taken its place, which later edits are meant for.
    pub is_final: bool,
    pub variant: Option<Variant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Template,
    /// A template that a lookup gave to a module which is not followed.
    LookedUp,
    /// A text that stands in a task.
    Inline,
    /// A file of the repository, which is read as it stands unless a task edits it.
    Copied,
    Edited,
    /// What tasks add to a file that is on the server already.
    Fragment,
}

/// Where edits that could not be worked out may have put lines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unseen {
    AtTheEnd,
    Anywhere,
}

pub fn name_in(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn known_end(path: &str) -> &str {
    let after_hole = path.rsplit_once("›/").map_or(path, |(_, end)| end);
    after_hole.trim_start_matches("~/").trim_start_matches("./")
}

pub fn deployed_path(source: &File, destination: Option<&str>) -> String {
    let own = without_template_ending(source.deployed_path());
    match destination {
        Some(folder) if folder.ends_with('/') => format!("{folder}{}", name_in(own)),
        Some(path) if placeholder::hole(name_in(path)).is_none() => path.to_owned(),
        _ => own.to_owned(),
    }
}

impl<'a> Written<'a> {
    pub fn text(&self) -> &str {
        self.filled.text.as_ref().map_or("", |text| text.as_str())
    }
}

impl<'a> Run<'a> {
    pub fn new(playbook: &'a File, inventory: Option<FileId>) -> Self {
        let (by_path, by_name, strays) = Default::default();
        Self { playbook, inventory, host: None, files: Vec::new(), by_path, by_name, strays, has_begun: false }
    }

    /// Of the tasks that write one file, the first that is sure to run counts, and else the first.
    pub fn wants(&mut self, host: &str, path: &str, is_sure: bool) -> bool {
        let Some(earlier) = self.own(host, path).map(|index| &mut self.files[index]) else { return true };
        let is_better = earlier.way == Way::Fragment || (is_sure && !earlier.doubts.is_empty());
        earlier.is_final |= !is_better;
        is_better
    }

    fn own(&self, host: &str, path: &str) -> Option<usize> {
        self.by_path.get(path)?.iter().copied().find(|&index| *self.files[index].host == *host)
    }

    pub fn add(&mut self, written: Written<'a>) -> usize {
        match self.own(&written.host, &written.path) {
            Some(index) => {
                self.files[index] = written;
                index
            }
            None => {
                self.by_path.entry(written.path.clone()).or_default().push(self.files.len());
                self.by_name.entry(name_in(&written.path).to_owned()).or_default().push(self.files.len());
                self.files.push(written);
                self.files.len() - 1
            }
        }
    }

    /// The file at a path. One machine often has several names, so another host's will do.
    pub fn at(&self, host: &str, path: &str) -> Option<usize> {
        self.own(host, path).or_else(|| self.by_path.get(path)?.first().copied()).or_else(|| {
            // A path from the home folder, or from one that is not known, is the end of the whole path.
            let (namesake, own) = (self.namesake(path)?, known_end(path));
            let other = known_end(&self.files[namesake].path);
            let ends_with = |whole: &str, end: &str| !end.starts_with('/') && whole.ends_with(&format!("/{end}"));
            (own == other || ends_with(own, other) || ends_with(other, own)).then_some(namesake)
        })
    }

    /// The only file of the same name.
    pub fn namesake(&self, path: &str) -> Option<usize> {
        let mut all =
            self.by_name.get(name_in(path))?.iter().copied().filter(|&it| self.files[it].way != Way::Fragment);
        all.next().filter(|&first| all.all(|other| self.files[other].path == self.files[first].path))
    }
}
