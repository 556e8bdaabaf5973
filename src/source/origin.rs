//! Where a derived text came from.

use std::ops::Range;
use std::sync::Arc;

use super::{FileId, Span};

/// The path of the overlay, inventory or values file that a text was made for. Two variants are two sites.
pub type Variant = Arc<str>;

/// How a derived text (a rendered template, a decoded blob) maps back to what the user wrote.
#[derive(Debug)]
pub struct Origin {
    /// Stands for any part of the text that no segment covers.
    pub whole: Span,
    /// In order, and not overlapping.
    pub segments: Vec<Segment>,
    /// Where a template's output is put on its server.
    pub deployed_as: Option<String>,
    /// None unless the same source was expanded for several.
    pub variant: Option<Variant>,
    /// The playbook that wrote it. What one run writes is meant to agree.
    pub run: Option<FileId>,
    pub holes: Vec<Hole>,
}

#[derive(Debug)]
pub struct Segment {
    /// Bytes of the derived text.
    pub range: Range<usize>,
    /// What produced them.
    pub from: Span,
    /// The bytes are those of `from`, one for one.
    pub verbatim: bool,
    /// The definitions of the variables whose values these bytes show.
    pub variables: Vec<Span>,
}

/// What could not be worked out of a derived text. A range holds a stand-in, which readers take for a placeholder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hole {
    Value(Range<usize>),
    /// Any number of whole lines.
    Lines(Range<usize>),
    /// Something else edits the file, so any part of it may have more lines.
    Anywhere,
}

impl Origin {
    /// A text that stands inside another one, encoded.
    pub fn embedded(whole: Span) -> Self {
        Self { whole, segments: Vec::new(), deployed_as: None, variant: None, run: None, holes: Vec::new() }
    }

    pub(super) fn segments_under(&self, span: Span) -> impl Iterator<Item = &Segment> {
        let first = self.segments.partition_point(|segment| segment.range.end <= span.start());
        let end = span.end().max(span.start() + 1);
        self.segments[first..].iter().take_while(move |segment| segment.range.start < end)
    }

    pub(super) fn map(&self, span: Span) -> Span {
        let source_of = |segment: &Segment| {
            let offset = |at: usize| at.saturating_sub(segment.range.start);
            if segment.verbatim { segment.from.part(offset(span.start())..offset(span.end())) } else { segment.from }
        };
        self.segments_under(span).map(source_of).reduce(Span::to).unwrap_or(self.whole)
    }
}
