//! The answers to questions about one file: hover, go-to-definition and code actions.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::diagnostics;
use super::editor::Editor;
use super::places::Places;
use super::project::Project;
use super::protocol::{Position, Range};
use crate::check::{Request, Session};
use crate::query::remedies::{self, Remedy};
use crate::query::{cursor::Cursor, part};
use crate::report::text::{inert, inert_lines};
use crate::source::files::Folder;

/// Each has its remedies tried, which costs several checks.
const MOST_FINDINGS: usize = 8;

pub enum Question {
    Hover(Position),
    Definition(Position),
    Actions(Range),
}

/// The work of finding the answer, which gives None where there is nothing to say.
pub fn prepare(project: &Project, path: PathBuf, question: Question) -> Option<impl FnOnce() -> Option<Value> + use<>> {
    let (folder, root) = project.root_of(&path)?;
    // Editors ask for actions wherever the cursor rests.
    if let Question::Actions(range) = question {
        root.diagnostics().iter().find(|own| own.path == path && share_a_line(own.range, range))?;
    }
    let (editor, folder, part) = (project.editor.clone(), folder.clone(), root.part_around(&path));
    Some(move || {
        answer(&editor, &folder, part.as_ref().map_or(&editor.request, |part| &part.request), &path, &question)
    })
}

fn answer(editor: &Editor, folder: &Path, request: &Request, path: &Path, question: &Question) -> Option<Value> {
    let disk = Folder::at(folder);
    let files = editor.files(&disk);
    let session = Session::new(&files);
    let path = session.files.working_folder().relative(path);
    match *question {
        Question::Hover(position) | Question::Definition(position) => {
            let workspace = session.load_any(request).ok()?;
            let mut places = Places::new(editor, &session);
            let cursor = Cursor::at(&workspace, places.file(&path)?, places.lines(&path).offset(position));
            if let Question::Hover(_) = question {
                return Some(json!({ "contents": { "kind": "plaintext", "value": inert_lines(&cursor.describe()?) } }));
            }
            let spans = cursor.definitions().into_iter();
            let locations: Vec<Value> =
                spans.map(|span| places.location(session.sources.file(span.file), span)).collect();
            (!locations.is_empty()).then(|| locations.into())
        }
        Question::Actions(range) => {
            let report = part::report(&session, request).ok()??;
            let mut places = Places::new(editor, &session);
            let mut findings = diagnostics::shown(&report, &places);
            findings.retain(|own| own.primary().path == path && share_a_line(places.range(own.primary()), range));
            findings.truncate(MOST_FINDINGS);
            // A repair may harm another site, so it is tried on the whole folder.
            let repairs = findings.iter().map(|&own| (own, remedies::repair(&files, &editor.request, own)));
            let excuses = findings.iter().map(|&own| (own, remedies::excuse(&session, request, &report, own)));
            let mut actions: Vec<Value> = Vec::new();
            for (finding, remedy) in repairs.chain(excuses) {
                let Some(mut action) = remedy.and_then(|remedy| action(&remedy, &mut places)) else { continue };
                action["diagnostics"] = json!([diagnostics::of_finding(finding, &mut places).json]);
                if actions.iter().all(|other| other["edit"] != action["edit"]) {
                    actions.push(action);
                }
            }
            Some(actions.into())
        }
    }
}

fn share_a_line(a: Range, b: Range) -> bool {
    a.start.line <= b.end.line && b.start.line <= a.end.line
}

fn action(remedy: &Remedy, places: &mut Places<'_>) -> Option<Value> {
    let mut changes = Map::new();
    for (path, edits) in &remedy.files {
        places.file(path)?;
        let lines = places.lines(path);
        let edits: Vec<_> =
            edits.iter().map(|(bytes, new)| json!({ "range": lines.range(bytes.clone()), "newText": new })).collect();
        changes.insert(places.uri(path), edits.into());
    }
    Some(json!({
        "title": inert(&remedy.title),
        "kind": "quickfix",
        "isPreferred": remedy.is_repair,
        "edit": { "changes": changes },
    }))
}
