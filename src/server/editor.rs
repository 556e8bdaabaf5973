//! What the editor has open, and what it has asked for.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::positions::{Lines, MARK, Units};
use super::protocol::ContentChange;
use super::uri;
use crate::check::Request;
use crate::source::files::{FileSystem, Folder, Kind, Overlay};

#[derive(Clone, Default)]
pub struct Editor {
    pub buffers: BTreeMap<PathBuf, Buffer>,
    pub units: Units,
    pub wants_notes: bool,
    /// How a whole folder is checked, from within it.
    pub request: Request,
}

#[derive(Clone, Default)]
pub struct Buffer {
    /// As the editor spells it.
    pub uri: String,
    pub version: Option<i32>,
    pub text: Arc<str>,
}

impl Editor {
    /// The files as they would be if every buffer were saved.
    pub fn files<'f>(&self, disk: &'f Folder) -> Overlay<'f> {
        self.buffers.iter().fold(Overlay::on(disk), |files, (path, buffer)| {
            // Editors hide a byte order mark and write it back, and some programs refuse one.
            let mark = if !buffer.text.starts_with(MARK) && has_mark(disk, path) { MARK } else { "" };
            files.with(&path.to_string_lossy(), [mark, &buffer.text].concat().into_bytes())
        })
    }

    pub fn uri_of(&self, path: &Path) -> String {
        self.buffers.get(path).map_or_else(|| uri::of(path), |buffer| buffer.uri.clone())
    }
}

impl Buffer {
    pub fn apply(&mut self, change: ContentChange, units: Units) {
        self.text = match change.range {
            None => change.text.into(),
            Some(range) => {
                let lines = Lines::new(&self.text, units, false);
                let (start, end) = (lines.offset(range.start), lines.offset(range.end));
                [&self.text[..start], &change.text, &self.text[end.max(start)..]].concat().into()
            }
        };
    }
}

fn has_mark(disk: &Folder, path: &Path) -> bool {
    let mut opening = [0; MARK.len()];
    disk.is(path, Kind::File)
        && disk.open(path).and_then(|(_, mut file)| file.read_exact(&mut opening)).is_ok()
        && opening == MARK.as_bytes()
}
