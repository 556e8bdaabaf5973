//! An output while an engine writes it.

use std::ops::Range;

use super::traced::Traced;
use crate::source::{Encoding, File, FileId, Hole, Origin, Sources, Variant, placeholder};

/// Names a hole that its program fills in by itself. The value is unknown, and nothing is lacking.
pub const SUPPLIED: &str = "supplied_at_install";

pub struct Draft {
    /// With a [`placeholder::unrendered`] for whatever could not be worked out.
    pub text: String,
    /// As its program gets it.
    pub encoding: Encoding,
    origin: Origin,
    secrets: Vec<Range<usize>>,
}

impl Draft {
    pub fn new(source: &File, text: String, deployed_as: String, variant: Option<Variant>) -> Self {
        let origin = Origin { deployed_as: Some(deployed_as), variant, ..Origin::embedded(source.first_line()) };
        Self { text, encoding: Encoding::Utf8, origin, secrets: Vec::new() }
    }

    pub fn of(source: &File, traced: Traced, deployed_as: String, variant: Option<Variant>) -> Self {
        let (text, segments) = traced.into_segments();
        let mut draft = Self::new(source, text, deployed_as, variant);
        for (segment, is_secret) in segments {
            draft.secrets.extend(is_secret.then(|| segment.range.clone()));
            draft.origin.segments.push(segment);
        }
        draft
    }

    /// A text that an engine parses for itself. It is no output.
    pub fn scratch<'a>(sources: &'a Sources, source: &File, traced: Traced) -> &'a File {
        let mut draft = Self::of(source, traced, String::new(), None);
        draft.origin.deployed_as = None;
        draft.finish(sources)
    }

    pub fn written_by(&mut self, run: FileId) {
        self.origin.run = Some(run);
    }

    /// Something later may put lines into any part of it.
    pub fn edited_anywhere(&mut self) {
        self.origin.holes.push(Hole::Anywhere);
    }

    pub fn finish(mut self, sources: &Sources) -> &File {
        for line in self.text.lines() {
            for hole in placeholder::holes(line).filter(|hole| placeholder::hole(hole) != Some(SUPPLIED)) {
                let start = hole.as_ptr() as usize - self.text.as_ptr() as usize;
                let kind = if line.trim() == hole { Hole::Lines } else { Hole::Value };
                self.origin.holes.push(kind(start..start + hole.len()));
            }
        }
        let file = sources.derive_as(self.text, self.origin, self.encoding);
        self.secrets.into_iter().for_each(|range| file.mark_secret(file.span(range)));
        file
    }
}
