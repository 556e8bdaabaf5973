//! The folders that are checked, each as `preshift check` would check it, and what was last found in them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::diagnostics::{self, Diagnostic};
use super::editor::Editor;
use super::places::Places;
use super::protocol;
use super::transport::notify;
use super::workers::{FOREGROUND, Workers};
use crate::check::{Report, Session};
use crate::query::part::{self, Part, Parts};
use crate::settings;
use crate::source::files::Folder;
use crate::source::secrets;

#[derive(Default)]
pub struct Root {
    last: Checked,
    /// The files that have changed since. The folder itself stands for all of them.
    changed: BTreeSet<PathBuf>,
    /// Set while only parts have been checked since the last change. It tells that change from later ones.
    pub owed: Option<u64>,
    /// The user has been told that its check fails.
    has_failed: bool,
}

/// What a check of a whole folder leaves behind.
#[derive(Default)]
pub struct Checked {
    diagnostics: Vec<Diagnostic>,
    /// What must be checked when an open file changes.
    scopes: BTreeMap<PathBuf, Scope>,
    /// To find the scope of a file that is opened later.
    report: Option<Report>,
    /// The inputs that lie elsewhere, as settings and policies may.
    outside: BTreeSet<PathBuf>,
}

enum Scope {
    Whole,
    Part(Arc<Part>),
    /// The file is no input.
    Nothing,
}

impl Root {
    pub fn new(folder: &Path) -> Self {
        Self { changed: BTreeSet::from([folder.to_owned()]), ..Self::default() }
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.last.diagnostics
    }

    pub fn is_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    pub fn notice(&mut self, folder: &Path, path: &Path) {
        let is_settings_above =
            path.ends_with(settings::FILE_NAME) && path.parent().is_some_and(|parent| folder.starts_with(parent));
        if path.starts_with(folder) || folder.starts_with(path) || is_settings_above || self.last.outside.contains(path)
        {
            self.changed.insert(path.to_owned());
        }
    }

    /// The least that must be read to answer a question about a file, if that is not the whole folder.
    pub fn part_around(&self, path: &Path) -> Option<Arc<Part>> {
        match self.last.scopes.get(path)? {
            Scope::Part(part) => Some(Arc::clone(part)),
            Scope::Whole | Scope::Nothing => None,
        }
    }

    /// Checks what has changed: the parts that hold it, or else everything.
    pub fn settle(&mut self, editor: &Editor, folder: &Path, revision: u64) {
        let changed = std::mem::take(&mut self.changed);
        if changed.is_empty() {
            return;
        }
        let (mut last, own_editor, own_folder) = (std::mem::take(&mut self.last), editor.clone(), folder.to_owned());
        let by_parts = move || {
            changed.iter().try_for_each(|path| last.check_part(&own_editor, &own_folder, path))?;
            Some(last)
        };
        match FOREGROUND.run(by_parts).flatten() {
            Some(checked) => (self.last, self.owed) = (checked, Some(revision)),
            None => self.accept(folder, check(&FOREGROUND, editor.clone(), folder.to_owned())),
        }
    }

    pub fn accept(&mut self, folder: &Path, checked: Option<Checked>) {
        if checked.is_none() && !self.has_failed {
            let message =
                format!("preshift met a bug while it checked {}. It tries again at the next edit.", folder.display());
            notify("window/showMessage", json!({ "type": protocol::ERROR, "message": message }));
        }
        (self.owed, self.has_failed) = (None, checked.is_none());
        self.last = checked.unwrap_or_default();
    }
}

impl Checked {
    fn check_part(&mut self, editor: &Editor, folder: &Path, path: &Path) -> Option<()> {
        let disk = Folder::at(folder);
        let files = editor.files(&disk);
        let session = Session::new(&files);
        if !self.scopes.contains_key(path) && editor.buffers.contains_key(path) {
            let mut parts = Parts::of(&session, &editor.request, self.report.as_ref()?);
            let part = parts.around(&session.files.working_folder().relative(path))?;
            self.scopes.insert(path.to_owned(), Scope::Part(part));
        }
        let part = match self.scopes.get(path)? {
            Scope::Whole => return None,
            Scope::Part(part) => part,
            Scope::Nothing => return Some(()),
        };
        let report = part::report(&session, &part.request).ok()??;
        let mut places = Places::new(editor, &session);
        self.diagnostics.retain(|diagnostic| !part.sites.contains(&diagnostic.site));
        for finding in diagnostics::shown(&report, &places) {
            let site = *part.sites.get(finding.site_index).or(part.sites.last())?;
            self.diagnostics.push(Diagnostic { site, ..diagnostics::of_finding(finding, &mut places) });
        }
        Some(())
    }
}

/// Checks a whole folder. None after a panic.
pub fn check(workers: &Workers, editor: Editor, folder: PathBuf) -> Option<Checked> {
    workers.run(move || {
        let (editor, folder) = (&editor, &folder);
        let disk = Folder::at(folder);
        let files = editor.files(&disk);
        let session = Session::new(&files);
        let outcome = part::report(&session, &editor.request);
        let mut places = Places::new(editor, &session);
        let outside = session.sources.iter().filter(|file| file.path.starts_with("../"));
        let mut checked =
            Checked { outside: outside.map(|file| places.absolute(&file.path)).collect(), ..Checked::default() };
        match outcome {
            Ok(None) => {}
            Ok(Some(report)) => {
                let findings = diagnostics::shown(&report, &places).into_iter();
                checked.diagnostics = findings.map(|finding| diagnostics::of_finding(finding, &mut places)).collect();
                let mut parts = Parts::of(&session, &editor.request, &report);
                for path in editor.buffers.keys().filter(|path| path.starts_with(folder)) {
                    let scope = match places.file(&session.files.working_folder().relative(path)) {
                        Some(file) => parts.around(&file.path).map_or(Scope::Whole, Scope::Part),
                        None => Scope::Nothing,
                    };
                    checked.scopes.insert(path.clone(), scope);
                }
                checked.report = Some(report);
            }
            Err(error) => {
                let settings = part::settings_of(&session, &editor.request).and_then(|path| places.file(&path));
                match diagnostics::of_error(&error, settings, &mut places) {
                    Some(diagnostic) => checked.diagnostics.push(diagnostic),
                    None => {
                        let message = secrets::scrub(&format!("{}: {error}", folder.display()));
                        notify("window/logMessage", json!({ "type": protocol::ERROR, "message": message }));
                    }
                }
            }
        }
        checked
    })
}
