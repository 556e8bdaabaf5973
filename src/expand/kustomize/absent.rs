//! Why something that a kustomization lists is not among the inputs, and whether that is a fault.

use std::cell::OnceCell;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::{Catalog, NAMES, is_remote, path_of};
use super::kustomization::{Link, Purpose};
use crate::finding::{Defect, Effect};
use crate::source::folders::ancestors;
use crate::source::{File, FileId, paths, placeholder};

/// Words in the names of files that are usually kept out of git.
const PRIVATE: [&str; 14] = [
    "secret",
    "cred",
    "passw",
    "token",
    "auth",
    "kubeconfig",
    "dockerconfig",
    "ssh",
    "id_",
    "local",
    ".env",
    ".key",
    ".pem",
    ".crt",
];

pub(super) fn looks_private(entry: &str) -> bool {
    let entry = entry.to_ascii_lowercase();
    PRIVATE.iter().any(|word| entry.contains(word))
}

pub(super) struct Absences<'c, 't, 'a> {
    catalog: &'c Catalog<'t, 'a>,
    ignores: FxHashMap<FileId, Option<Gitignore>>,
    /// With those that other engines have taken away.
    on_disk: OnceCell<FxHashSet<&'a str>>,
    /// The words with a dot in all files but kustomizations.
    mentioned: OnceCell<FxHashSet<&'a str>>,
}

impl<'c, 't, 'a> Absences<'c, 't, 'a> {
    pub fn new(catalog: &'c Catalog<'t, 'a>) -> Self {
        Self { catalog, ignores: FxHashMap::default(), on_disk: OnceCell::new(), mentioned: OnceCell::new() }
    }

    pub fn judge(&mut self, from: &File, link: &Link<'_>) -> Defect {
        let (catalog, entry) = (self.catalog, link.entry.as_str());
        let path = path_of(from, entry);
        let is_on_disk = || {
            let all = || catalog.sources.iter().map(|file| file.path.trim_end_matches('/')).collect();
            self.on_disk.get_or_init(all).contains(path.as_str())
        };
        let unread = |message: String| {
            let help = "What it would add or change was not checked. Check the output of `kustomize build` as well.";
            Defect::of("kustomize/not-read", message, link.span, "this was not read").help(help)
        };
        if is_remote(entry) {
            return unread("this kustomization has a remote part, which preshift does not download".to_owned());
        } else if placeholder::is_marked(entry) || !catalog.sources.was_searched_for(&path) || is_on_disk() {
            return unread(format!("`{entry}` is not among the files that were checked"));
        }
        let missing = |message, label: &str, help: &str| {
            Defect::of("kustomize/missing-file", message, link.span, label)
                .help(format!("`kustomize build` fails {help}"))
        };
        let message = format!("the kustomization lists `{entry}`, which is not there");
        let meant = catalog.meant(from, entry);
        if self.is_ignored(&path) || (meant.is_none() && looks_private(entry)) {
            let defect = missing(message, "this seems to be kept out of git", "wherever it is absent.");
            return defect.with_effect(Effect::Ignored);
        } else if let Some(meant) = meant {
            let label = format!("did you mean `{}`?", meant.rsplit('/').next().unwrap_or(meant));
            return missing(message, &label, "without it, so nothing is applied. Correct the name.");
        }
        let (path, defect) = match catalog.children(&path).next() {
            Some(_) if link.purpose != Purpose::Data => {
                let message = format!("the folder `{entry}` has no kustomization");
                let help = "on it, so nothing is applied. Add a kustomization.yaml to it, or list its files.";
                (paths::join(&path, NAMES[0]), missing(message, "a folder that is listed needs one", help))
            }
            _ => {
                let help = "without it, so nothing is applied. Add it, or correct or remove the entry.";
                (path, missing(message, "no such file or folder", help))
            }
        };
        if self.may_come_later(&path) { defect.with_effect(Effect::Suspect) } else { defect }
    }

    /// A folder may be a link or a submodule. A file may be made from a template, or by a script that names it.
    fn may_come_later(&self, path: &str) -> bool {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let Some((stem, "yaml" | "yml" | "json")) = name.rsplit_once('.') else { return true };
        let is_model = |other: &str| {
            let rest = other.rsplit('/').next().and_then(|other| other.strip_prefix(stem)).unwrap_or_default();
            rest.starts_with(['.', '-', '_'])
                && ["example", "sample", "template", "tmpl", "tpl", "j2", "dist", "enc", "sops"]
                    .iter()
                    .any(|word| rest.to_ascii_lowercase().contains(word))
        };
        let words = || {
            let others = self.catalog.tree.files.iter().filter(|file| !NAMES.contains(&file.name()));
            let words =
                others.flat_map(|file| file.opening().split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)));
            words.filter(|word| word.ends_with("ml") || word.ends_with(".json")).collect()
        };
        self.catalog.children(folder).next().is_none()
            || self.catalog.children(folder).any(is_model)
            || self.mentioned.get_or_init(words).contains(name)
    }

    fn is_ignored(&mut self, path: &str) -> bool {
        ancestors(path).skip(1).any(|folder| {
            let Some(file) = self.catalog.tree.file(&paths::join(folder, ".gitignore")) else { return false };
            let read = || {
                let mut builder = GitignoreBuilder::new("");
                // Git passes over a pattern that is not valid.
                file.text.lines().for_each(|line| drop(builder.add_line(None, line)));
                builder.build().ok()
            };
            let inside = path[folder.len()..].trim_start_matches('/');
            let patterns = self.ignores.entry(file.id).or_insert_with(read).as_ref();
            patterns.is_some_and(|patterns| patterns.matched_path_or_any_parents(inside, true).is_ignore())
        })
    }
}
