//! Finds the files that kustomizations name, and parses each of them once.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::values::word;
use crate::expand::traced::Traced;
use crate::expand::tree::Tree;
use crate::expand::value::Value;
use crate::finding::Defect;
use crate::formats::yaml::{self, Node};
use crate::source::obstacle::Obstacle;
use crate::source::{File, FileId, Origin, Sources, paths, placeholder, spelling};

pub(super) const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The error is None for a file that is at no fault, such as a template or an encrypted one.
pub(super) type Documents = Result<Arc<[Value]>, Option<Box<Defect>>>;

pub(super) struct Catalog<'t, 'a> {
    pub sources: &'a Sources,
    pub tree: Tree<'t, 'a>,
    /// The kustomization of each folder, by its place among them all.
    folders: FxHashMap<&'a str, usize>,
    parsed: FxHashMap<FileId, OnceLock<Documents>>,
}

/// What an entry of a kustomization leads to.
#[derive(Clone, Copy)]
pub(super) enum Found<'a> {
    File(&'a File),
    Folder(usize),
    Nothing,
}

impl<'t, 'a> Catalog<'t, 'a> {
    pub fn new(sources: &'a Sources, tree: Tree<'t, 'a>, kustomizations: &[&'a File]) -> Self {
        let folders = kustomizations.iter().enumerate().map(|(index, file)| (file.folder(), index)).collect();
        Self { sources, tree, folders, parsed: tree.files.iter().map(|file| (file.id, OnceLock::new())).collect() }
    }

    pub fn has_kustomization(&self, folder: &str) -> bool {
        self.folders.contains_key(folder)
    }

    /// Where an entry has a slip, what was meant, so that the slip has no further findings.
    pub fn find(&self, from: &File, entry: &str) -> Found<'a> {
        match self.at(&path_of(from, entry)) {
            Found::Nothing => self.meant(from, entry).map_or(Found::Nothing, |meant| self.at(meant)),
            found => found,
        }
    }

    pub fn file(&self, from: &File, entry: &str) -> Option<&'a File> {
        if let Found::File(file) = self.find(from, entry) { Some(file) } else { None }
    }

    /// Another engine may have made several files of one.
    pub fn with_path_of(&self, file: &File) -> &'t [&'a File] {
        let from = &self.tree.files[self.tree.files.partition_point(|other| other.path < file.path)..];
        &from[..from.partition_point(|other| other.path == file.path)]
    }

    pub fn at(&self, path: &str) -> Found<'a> {
        let folder = || self.folders.get(path).map(|&index| Found::Folder(index));
        self.tree.file(path).map(Found::File).or_else(folder).unwrap_or(Found::Nothing)
    }

    /// The path of a file or kustomization that the entry misses by a slip, and that `from` does not mention.
    pub fn meant(&self, from: &File, entry: &str) -> Option<&'a str> {
        let path = path_of(from, entry);
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
        if entry.is_empty()
            || is_remote(entry)
            || placeholder::is_marked(entry)
            || !self.sources.was_searched_for(&path)
        {
            return None;
        }
        let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
        let is_slip = |other: &str| {
            spelling::nearest(name, [other]).is_some()
                && digits(name) == digits(other)
                && spelling::is_within(1, name, other)
                && !from.text.split(|c: char| c.is_whitespace() || "/,[]{}'\"=".contains(c)).any(|word| word == other)
        };
        self.children(folder).find(|&path| {
            is_slip(path.rsplit('/').next().unwrap_or(path))
                && path != from.folder()
                && !matches!(self.at(path), Found::Nothing)
        })
    }

    /// The paths of the first files and folders that lie directly in a folder.
    pub fn children(&self, folder: &str) -> impl Iterator<Item = &'a str> + use<'t, 'a> {
        const MOST: usize = 200;
        let (mut rest, start) = (self.tree.under(folder), if folder.is_empty() { 0 } else { folder.len() + 1 });
        let next = move || {
            let path: &'a str = &rest.first()?.path;
            let inner = path[start..].find('/').map(|slash| &path[..=start + slash]);
            rest = &rest[inner.map_or(1, |inner| rest.partition_point(|file| file.path.starts_with(inner)))..];
            Some(inner.map_or(path, |inner| &inner[..inner.len() - 1]))
        };
        std::iter::from_fn(next).take(MOST)
    }

    /// For a file that many builds may read.
    pub fn documents(&self, file: &File) -> Documents {
        self.parsed.get(&file.id).map_or_else(|| parse(file), |cell| cell.get_or_init(|| parse(file)).clone())
    }

    /// YAML that is written inside a string.
    pub fn embedded(&self, text: &Traced) -> Documents {
        let whole = text.place().ok_or(None)?;
        let (text, segments) = text.clone().into_segments();
        let (segments, secrets): (Vec<_>, Vec<_>) = segments.unzip();
        let secrets: Vec<_> = segments.iter().zip(secrets).filter(|it| it.1).map(|it| it.0.range.clone()).collect();
        let file = self.sources.derive(text, Origin { segments, ..Origin::embedded(whole) });
        secrets.into_iter().for_each(|range| file.mark_secret(file.span(range)));
        parse(file)
    }
}

/// The documents that are not empty, with the items of each `List` in its place.
pub(super) fn parse(file: &File) -> Documents {
    if file.unread.is_some() || Obstacle::of(file).is_some() {
        return Err(None);
    }
    let yaml::Parsed { documents, defect } = yaml::parse(file);
    if let Some(defect) = defect {
        let is_template = placeholder::has_tags(&file.text)
            || placeholder::is_unrendered(&file.text)
            || placeholder::is_marked(file.line_at(defect.span().start()).text);
        return Err((!is_template).then(|| Box::new(defect)));
    }
    // Two resources that have run together are left for their reader to report.
    let has_two_kinds =
        |node: &Node| node.entries().iter().filter(|it| it.key.value == "kind" && !it.merged).count() > 1;
    if documents.iter().any(has_two_kinds) {
        return Err(None);
    }
    let values = documents.iter().filter(|node| !node.is_null()).map(|node| Value::of_yaml(file, node));
    let unlisted = |value: Value| match value.get("items").filter(|_| word(&value, "kind").ends_with("List")) {
        Some(items) => items.items().to_vec(),
        None => vec![value],
    };
    Ok(values.flat_map(unlisted).collect())
}

pub(super) fn path_of(from: &File, entry: &str) -> String {
    // A relative path has no root, so that of an absolute folder is put back.
    let root = if from.path.starts_with('/') { "/" } else { "" };
    if entry.starts_with('/') { entry.to_owned() } else { root.to_owned() + &paths::join(from.folder(), entry) }
}

pub(super) fn is_remote(entry: &str) -> bool {
    ["://", "?ref=", ".git/"].iter().any(|mark| entry.contains(mark))
        || ["git@", "git::", "github.com/", "github.com:"].iter().any(|start| entry.starts_with(start))
}
