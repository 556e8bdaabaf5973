//! One text, its lines, and the parts of it that are secret.

use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::trigrams::Trigrams;
use super::{Encoding, FileId, Origin, Span, Variant, limits, words};

#[derive(Debug)]
pub struct File {
    pub id: FileId,
    /// Relative to the working directory, with `/` between folders and no leading `./`.
    pub path: String,
    /// Empty for a binary file.
    pub text: String,
    /// As saved, for a binary file and one with bytes that could not be decoded; otherwise empty.
    pub bytes: Vec<u8>,
    pub encoding: Encoding,
    /// On disk its lines end in a carriage return alone. In `text` they end in a line feed.
    pub has_bare_returns: bool,
    /// Why the text is not the whole file.
    pub unread: Option<Unread>,
    /// Those of a workbook, whose text is its cells as CSV. Empty for any other file.
    pub sheets: Vec<Sheet>,
    /// Git tracks it.
    pub is_tracked: bool,
    /// Where the text came from, if it is not a file on disk.
    pub origin: Option<Origin>,
    /// In [`Self::deployed_path`].
    pub(super) name_start: usize,
    pub(super) hubs: OnceLock<Vec<FileId>>,
    pub(super) secrets: Mutex<Vec<Range<usize>>>,
    pub(super) line_starts: OnceLock<Vec<usize>>,
    pub(super) trigrams: OnceLock<Box<Trigrams>>,
}

#[derive(Debug)]
pub enum Unread {
    /// It is past [`limits::FILE_BYTES`], so only its opening was read.
    Oversized,
    /// It is a link to a file outside the given paths, or to none.
    LinkedOutside,
    Failed(std::io::Error),
    Unconverted(Unconverted),
}

/// Why a workbook was not turned into text, or only in part.
#[derive(Debug)]
pub enum Unconverted {
    /// It has more of these, in the plural, than this many.
    PastLimit(String, usize),
    /// A clause that says how.
    Damaged(String),
    /// It is not in the format of `.xlsx`, or has a password.
    OtherFormat,
}

#[derive(Debug)]
pub struct Sheet {
    pub name: String,
    /// Its part of the text.
    pub range: Range<usize>,
}

/// Lines and columns count characters from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A line without its ending.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    pub span: Span,
}

impl File {
    /// The path by which other files refer to this one: for a template, where it is deployed.
    pub fn deployed_path(&self) -> &str {
        self.origin.as_ref().and_then(|origin| origin.deployed_as.as_deref()).unwrap_or(&self.path)
    }

    pub fn variant(&self) -> Option<&Variant> {
        self.origin.as_ref()?.variant.as_ref()
    }

    /// The outermost kustomizations that deploy it, in order. What one of them reaches goes to one hub.
    pub fn hubs(&self) -> &[FileId] {
        self.hubs.get().map_or(&[], Vec::as_slice)
    }

    /// Whether its folder has a kustomization, and none deploys it.
    pub fn is_left_out(&self) -> bool {
        self.hubs.get().is_some_and(Vec::is_empty)
    }

    /// Only the first call counts.
    pub fn set_hubs(&self, hubs: Vec<FileId>) {
        self.hubs.get_or_init(|| hubs);
    }

    /// The last part of [`Self::deployed_path`].
    pub fn name(&self) -> &str {
        &self.deployed_path()[self.name_start..]
    }

    /// The part of [`Self::deployed_path`] before the last.
    pub fn deployed_folder_name(&self) -> Option<&str> {
        let folder = &self.deployed_path()[..self.name_start.checked_sub(1)?];
        Some(words::cut_last(folder, b'/').map_or(folder, |(_, name)| name))
    }

    /// The folder that holds the file; empty for the working directory.
    pub fn folder(&self) -> &str {
        words::cut_last(&self.path, b'/').map_or("", |(folder, _)| folder)
    }

    /// As much of the text as decides what the file is.
    pub fn opening(&self) -> &str {
        &self.text[..self.text.floor_char_boundary(limits::RECOGNITION_BYTES)]
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.id, range)
    }

    /// The span of `part`, which must be a slice of this file's text; else the first line.
    pub fn span_of(&self, part: &str) -> Span {
        let start = (part.as_ptr() as usize).wrapping_sub(self.text.as_ptr() as usize);
        match start.checked_add(part.len()) {
            Some(end) if end <= self.text.len() => self.span(start..end),
            _ => self.first_line(),
        }
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[self.clamp(span.range())]
    }

    /// Whether its text holds this anywhere.
    pub fn holds(&self, word: &str) -> bool {
        self.trigrams().may_hold(word) && self.text.contains(word)
    }

    /// The same of its [opening](Self::opening).
    pub fn opening_holds(&self, word: &str) -> bool {
        self.trigrams().may_hold(word) && self.opening().contains(word)
    }

    /// Whether its text holds any of these anywhere.
    pub fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.holds(word))
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        words::lines(&self.text).map(|text| Line { text, span: self.span_of(text) })
    }

    /// Where to point when the file as a whole is meant.
    pub fn first_line(&self) -> Span {
        let line = self.text.lines().find(|line| !line.trim().is_empty());
        line.map_or(self.span(0..0), |line| self.span_of(line))
    }

    /// The line that holds a byte offset.
    pub fn line_at(&self, offset: usize) -> Line<'_> {
        let (starts, index) = (self.line_starts(), self.line_index(offset));
        let text = &self.text[starts[index]..starts.get(index + 1).copied().unwrap_or(self.text.len())];
        let text = text.strip_suffix('\n').map_or(text, |text| text.strip_suffix('\r').unwrap_or(text));
        Line { text, span: self.span_of(text) }
    }

    /// The line that holds a byte offset, or of a very long one the part around it.
    pub fn vicinity(&self, offset: usize) -> Span {
        const REACH: usize = 1024;
        let line = self.line_at(offset).span;
        self.span(self.clamp(line.start().max(offset.saturating_sub(REACH))..line.end().min(offset + REACH)))
    }

    pub fn position(&self, offset: usize) -> Position {
        let index = self.line_index(offset);
        let before = &self.text[self.clamp(self.line_starts()[index]..offset)];
        Position { line: index + 1, column: before.chars().count() + 1 }
    }

    /// The bytes to save once these edits, which are in order, are made. None if that cannot be done faithfully.
    pub fn spliced(&self, edits: &[(Range<usize>, &str)]) -> Option<Vec<u8>> {
        self.encoding.splice(&self.text, &self.bytes, edits).filter(|_| self.origin.is_none() && self.sheets.is_empty())
    }

    /// Keeps this part of the file out of every output.
    pub fn mark_secret(&self, span: Span) {
        let range = self.clamp(span.range());
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner).push(range);
    }

    pub fn secrets(&self) -> Vec<Range<usize>> {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The nearest range that lies in the text and splits no character.
    pub fn clamp(&self, range: Range<usize>) -> Range<usize> {
        let start = self.text.floor_char_boundary(range.start);
        start..self.text.ceil_char_boundary(range.end).max(start)
    }

    pub(super) fn trigrams(&self) -> &Trigrams {
        self.trigrams.get_or_init(|| Box::new(Trigrams::of(&self.text)))
    }

    fn line_index(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset) - 1
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1);
            // A final newline ends the last line; it does not begin another.
            std::iter::once(0).chain(after_newlines.filter(|&start| start < self.text.len())).collect()
        })
    }
}
