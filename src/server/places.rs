//! The places of one run, as the editor names them.

use std::path::PathBuf;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::editor::Editor;
use super::positions::{Lines, MARK};
use super::protocol::Range;
use super::uri;
use crate::check::{ReportedLabel, Session};
use crate::source::paths::WorkingFolder;
use crate::source::{File, Span};

/// Its paths are those of reports.
pub struct Places<'s> {
    pub editor: &'s Editor,
    here: &'s WorkingFolder,
    files: FxHashMap<&'s str, &'s File>,
    lines: FxHashMap<String, Lines<'s>>,
}

impl<'s> Places<'s> {
    /// Of the files that the session has read so far.
    pub fn new(editor: &'s Editor, session: &'s Session<'_>) -> Self {
        let saved = session.sources.iter().filter(|file| file.origin.is_none());
        let files = saved.map(|file| (file.path.as_str(), file)).collect();
        Self { editor, here: session.files.working_folder(), files, lines: FxHashMap::default() }
    }

    pub fn file(&self, path: &str) -> Option<&'s File> {
        self.files.get(path).copied()
    }

    pub fn absolute(&self, path: &str) -> PathBuf {
        uri::absolute(self.here, path)
    }

    pub fn uri(&self, path: &str) -> String {
        self.editor.uri_of(&self.absolute(path))
    }

    pub fn lines(&mut self, path: &str) -> &Lines<'s> {
        if !self.lines.contains_key(path) {
            let buffer = self.editor.buffers.get(&self.absolute(path));
            let follows_mark = buffer.is_some_and(|buffer| buffer.text.starts_with(MARK));
            let text = self.file(path).map_or("", |file| &file.text);
            self.lines.insert(path.to_owned(), Lines::new(text, self.editor.units, follows_mark));
        }
        &self.lines[path]
    }

    pub fn range(&mut self, label: &ReportedLabel) -> Range {
        let lines = self.lines(&label.path);
        lines.range(lines.reported(label.line, label.column)..lines.reported(label.end_line, label.end_column))
    }

    /// `span` lies in `file`.
    pub fn location(&mut self, file: &File, span: Span) -> Value {
        json!({ "uri": self.uri(&file.path), "range": self.lines(&file.path).range(span.range()) })
    }
}
