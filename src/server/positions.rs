//! Offsets in a text, and the lines and columns by which an editor knows them.

use super::protocol::{Position, Range};

pub const MARK: &str = "\u{FEFF}";

/// What a column counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Units {
    Utf8,
    #[default]
    Utf16,
}

pub struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
    units: Units,
    /// The columns before the text begins: those of a byte order mark that the editor has and the text lacks.
    lead: usize,
}

impl Units {
    fn width(self, text: &str) -> usize {
        match self {
            Self::Utf8 => text.len(),
            Self::Utf16 => text.encode_utf16().count(),
        }
    }
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t str, units: Units, follows_mark: bool) -> Self {
        let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)).collect();
        Self { text, starts, units, lead: if follows_mark { units.width(MARK) } else { 0 } }
    }

    pub fn range(&self, bytes: std::ops::Range<usize>) -> Range {
        Range { start: self.position(bytes.start), end: self.position(bytes.end) }
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let line = self.text[start..].lines().next().unwrap_or_default();
        let mut column = if position.line == 0 { self.lead } else { 0 };
        let mut characters = line.char_indices();
        let found = characters.find(|&(at, character)| {
            column += self.units.width(&line[at..at + character.len_utf8()]);
            column > position.character as usize
        });
        start + found.map_or(line.len(), |(at, _)| at)
    }

    /// For a line and a column as reports give them: in characters, from 1.
    pub fn reported(&self, line: usize, column: usize) -> usize {
        let start = self.starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text.len());
        let found = self.text[start..].char_indices().nth(column.saturating_sub(1));
        found.map_or(self.text.len(), |(at, _)| start + at)
    }

    fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let before = self.text[self.starts[line]..offset].trim_end_matches('\r');
        let column = self.units.width(before) + if line == 0 { self.lead } else { 0 };
        let narrow = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
        Position { line: narrow(line), character: narrow(column) }
    }
}
