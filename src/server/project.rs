//! All that the editor is working on, and the diagnostics that it has been sent.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::editor::Editor;
use super::roots::{Checked, Root};
use super::transport::notify;
use crate::source::sorted;

#[derive(Default)]
pub struct Project {
    pub editor: Editor,
    /// Those of the editor's workspace.
    pub folders: BTreeSet<PathBuf>,
    /// Files that were opened, edited or closed. They get their diagnostics even if those have not changed.
    pub edited: BTreeSet<PathBuf>,
    roots: BTreeMap<PathBuf, Root>,
    /// Its diagnostics are yet to be cleared.
    has_lost_root: bool,
    /// What the editor has been told of each file, with the URI that it was told under.
    published: BTreeMap<PathBuf, (String, Vec<Arc<Value>>)>,
    /// Counts the times that changes were checked.
    revision: u64,
    /// A folder is being checked in the background.
    is_busy: bool,
}

impl Project {
    /// Takes note that files or folders have changed.
    pub fn notice(&mut self, changed: &[PathBuf]) {
        self.choose_roots();
        for (folder, root) in &mut self.roots {
            changed.iter().for_each(|path| root.notice(folder, path));
        }
    }

    /// The workspace's folders, and the folder of each open file that lies in no other root.
    fn choose_roots(&mut self) {
        let mut chosen = self.folders.clone();
        for folder in sorted(self.editor.buffers.keys().filter_map(|path| path.parent())) {
            if !folder.ancestors().any(|above| chosen.contains(above)) {
                chosen.insert(folder.to_owned());
            }
        }
        let count = self.roots.len();
        self.roots.retain(|folder, _| chosen.contains(folder));
        self.has_lost_root |= self.roots.len() < count;
        for folder in chosen {
            self.roots.entry(folder).or_insert_with_key(|folder| Root::new(folder));
        }
    }

    /// The innermost, if one holds another.
    pub fn root_of(&self, path: &Path) -> Option<(&PathBuf, &Root)> {
        path.ancestors().find_map(|folder| self.roots.get_key_value(folder))
    }

    pub fn is_changed(&self) -> bool {
        self.has_lost_root || !self.edited.is_empty() || self.roots.values().any(Root::is_changed)
    }

    pub fn settle(&mut self) {
        if self.is_changed() {
            self.revision += 1;
            self.has_lost_root = false;
            self.roots.iter_mut().for_each(|(folder, root)| root.settle(&self.editor, folder, self.revision));
            self.publish();
        }
    }

    pub fn owed(&self) -> Option<(PathBuf, u64)> {
        self.roots.iter().filter(|_| !self.is_busy).find_map(|(folder, root)| Some((folder.clone(), root.owed?)))
    }

    /// A folder to check in the background, the change that it is owed for, and the buffers as they are now.
    pub fn take_owed(&mut self) -> Option<(PathBuf, u64, Editor)> {
        let (folder, revision) = self.owed()?;
        self.is_busy = true;
        Some((folder, revision, self.editor.clone()))
    }

    /// A result that an edit has overtaken is dropped.
    pub fn accept(&mut self, folder: &Path, revision: u64, checked: Option<Checked>) {
        self.is_busy = false;
        self.settle();
        if let Some(root) = self.roots.get_mut(folder).filter(|root| root.owed == Some(revision)) {
            root.accept(folder, checked);
            self.publish();
        }
    }

    fn publish(&mut self) {
        let edited = std::mem::take(&mut self.edited);
        let mut now = BTreeMap::<&Path, Vec<Arc<Value>>>::new();
        for (folder, root) in &self.roots {
            let is_own = |path| self.roots.len() == 1 || self.root_of(path).is_none_or(|(owner, _)| owner == folder);
            for diagnostic in root.diagnostics().iter().filter(|diagnostic| is_own(&diagnostic.path)) {
                now.entry(&diagnostic.path).or_default().push(Arc::clone(&diagnostic.json));
            }
        }
        let gone: Vec<PathBuf> =
            self.published.keys().filter(|path| !now.contains_key(path.as_path())).cloned().collect();
        for path in gone.iter().chain(&edited) {
            now.entry(path).or_default();
        }
        // The edited files come last, so that their diagnostics mark the end of the news.
        let (own, others): (Vec<_>, Vec<_>) = now.into_iter().partition(|(path, _)| edited.contains(*path));
        for (path, diagnostics) in others.into_iter().chain(own) {
            let before = self.published.get(path);
            if before.is_some_and(|(_, told)| *told == diagnostics) && !edited.contains(path) {
                continue;
            }
            let buffer = self.editor.buffers.get(path);
            let uri = match before {
                Some((uri, _)) if buffer.is_none() => uri.clone(),
                _ => self.editor.uri_of(path),
            };
            if let Some((other_spelling, _)) = before.filter(|(told, _)| *told != uri) {
                tell(other_spelling, None, &[]);
            }
            tell(&uri, buffer.and_then(|buffer| buffer.version), &diagnostics);
            if diagnostics.is_empty() {
                self.published.remove(path);
            } else {
                self.published.insert(path.to_owned(), (uri, diagnostics));
            }
        }
    }
}

fn tell(uri: &str, version: Option<i32>, diagnostics: &[Arc<Value>]) {
    // Sites that share a file may find the same in it.
    let distinct: Vec<_> = diagnostics.iter().collect::<IndexSet<_>>().into_iter().collect();
    let mut parameters = json!({ "uri": uri, "diagnostics": distinct });
    if let Some(version) = version {
        parameters["version"] = version.into();
    }
    notify("textDocument/publishDiagnostics", parameters);
}
