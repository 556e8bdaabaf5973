//! Places in files, and values that remember theirs.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(super) u32);

/// A byte range of one file's decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        // File sizes are limited far below 4 GiB.
        let narrow = |offset: usize| u32::try_from(offset).unwrap_or(u32::MAX);
        Self { file, start: narrow(range.start), end: narrow(range.end.max(range.start)) }
    }

    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }

    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    /// The smallest span that holds both; `self` if they lie in different files.
    pub fn to(self, other: Span) -> Span {
        if self.file != other.file {
            return self;
        }
        Span { file: self.file, start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// A part of this span, by offsets from its start, kept within it.
    pub fn part(self, range: Range<usize>) -> Span {
        let shift = |offset: usize| (self.start() + offset).min(self.end());
        Span::new(self.file, shift(range.start)..shift(range.end))
    }

    pub fn overlaps(self, other: Span) -> bool {
        self == other || (self.file == other.file && self.start < other.end && other.start < self.end)
    }

    /// Attaches this place to a value.
    pub fn holding<T>(self, value: T) -> Spanned<T> {
        Spanned { value, span: self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Spanned<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Spanned<U> {
        self.span.holding(convert(self.value))
    }

    pub fn as_ref(&self) -> Spanned<&T> {
        self.span.holding(&self.value)
    }
}

/// A value that is written down but that we may be unable to know: a placeholder, a vaulted
/// value, or the output of a template that could not be rendered.
pub type Maybe<T> = Spanned<Option<T>>;

impl<T> Maybe<T> {
    pub fn known(&self) -> Option<Spanned<&T>> {
        self.value.as_ref().map(|value| self.span.holding(value))
    }

    pub fn into_known(self) -> Option<Spanned<T>> {
        self.value.map(|value| self.span.holding(value))
    }
}
