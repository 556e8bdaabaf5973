//! The folders that are checked, each as `preshift check` would check it, and what was last found in them.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::MessageType;
use serde_json::json;

use super::diagnostics::{self, Diagnostic};
use super::editor::Editor;
use super::places::Places;
use super::transport::notify;
use crate::check::{Report, Request, Session};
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

    /// The least that must be read to answer a question about a file.
    pub fn request_for<'r>(&'r self, editor: &'r Editor, path: &Path) -> &'r Request {
        match self.last.scopes.get(path) {
            Some(Scope::Part(part)) => &part.request,
            _ => &editor.request,
        }
    }

    /// Checks what has changed: the parts that hold it, or else everything.
    pub fn settle(&mut self, editor: &Editor, folder: &Path, revision: u64) {
        let changed = std::mem::take(&mut self.changed);
        if changed.is_empty() {
            return;
        }
        if guarded(|| changed.iter().try_for_each(|path| self.check_part(editor, folder, path))).flatten().is_some() {
            self.owed = Some(revision);
        } else {
            self.accept(folder, check(editor, folder));
        }
    }

    pub fn accept(&mut self, folder: &Path, checked: Option<Checked>) {
        if checked.is_none() && !self.has_failed {
            let message =
                format!("preshift met a bug while it checked {}. It tries again at the next edit.", folder.display());
            notify("window/showMessage", json!({ "type": MessageType::ERROR, "message": message }));
        }
        (self.owed, self.has_failed) = (None, checked.is_none());
        self.last = checked.unwrap_or_default();
    }

    fn check_part(&mut self, editor: &Editor, folder: &Path, path: &Path) -> Option<()> {
        let disk = Folder::at(folder);
        let files = editor.files(&disk);
        let session = Session::new(&files);
        if !self.last.scopes.contains_key(path) && editor.buffers.contains_key(path) {
            let mut parts = Parts::of(&session, &editor.request, self.last.report.as_ref()?);
            let part = parts.around(&session.files.working_folder().relative(path))?;
            self.last.scopes.insert(path.to_owned(), Scope::Part(part));
        }
        let part = match self.last.scopes.get(path)? {
            Scope::Whole => return None,
            Scope::Part(part) => part,
            Scope::Nothing => return Some(()),
        };
        let report = part::report(&session, &part.request).ok()??;
        let mut places = Places::new(editor, &session);
        self.last.diagnostics.retain(|diagnostic| !part.sites.contains(&diagnostic.site));
        for finding in diagnostics::shown(&report, &places) {
            let site = *part.sites.get(finding.site_index).or(part.sites.last())?;
            self.last.diagnostics.push(Diagnostic { site, ..diagnostics::of_finding(finding, &mut places) });
        }
        Some(())
    }
}

/// None after a panic. Every run has a session of its own, so nothing half made outlasts it.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Checks a whole folder. None after a panic.
pub fn check(editor: &Editor, folder: &Path) -> Option<Checked> {
    guarded(|| {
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
                        notify("window/logMessage", json!({ "type": MessageType::ERROR, "message": message }));
                    }
                }
            }
        }
        checked
    })
}
