//! A finding's labelled lines, from however many files, as the one source text that miette draws.

use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use super::text::inert;
use crate::check::ReportedLabel;
use crate::source::SortOn;

/// Neighbouring lines of one file, drawn in one frame.
struct Frame {
    path: String,
    first_line: usize,
    lines: usize,
    /// Where its text lies in the whole.
    range: std::ops::Range<usize>,
    /// The column of its first label.
    column: usize,
}

pub(super) struct Excerpts {
    text: String,
    frames: Vec<Frame>,
    pub labels: Vec<LabeledSpan>,
}

impl Excerpts {
    /// A line longer than `width` is cut to the part around its label.
    pub fn of(labels: &[ReportedLabel], width: usize) -> Self {
        let mut excerpts = Self { text: String::new(), frames: Vec::new(), labels: Vec::new() };
        let fits = |label: &ReportedLabel| label.excerpt.line.chars().count() <= width;
        let mut waiting: Vec<&ReportedLabel> = labels.iter().collect();
        while !waiting.is_empty() {
            let mut frame = vec![waiting.remove(0)];
            let is_beside = |a: &ReportedLabel, b: &ReportedLabel| {
                a.path == b.path && a.line.abs_diff(b.line) <= 1 && (a.line != b.line || fits(a))
            };
            // Two labels on one line may each quote a part of their own.
            let clashes = |a: &ReportedLabel, b: &ReportedLabel| a.line == b.line && a.excerpt.line != b.excerpt.line;
            while let Some(index) = waiting.iter().position(|label| {
                frame.iter().any(|own| is_beside(own, label)) && !frame.iter().any(|own| clashes(own, label))
            }) {
                frame.push(waiting.remove(index));
            }
            frame.sort_on(|label| (label.line, label.column));
            frame.dedup_by(|later, earlier| later.line == earlier.line && !fits(later));
            excerpts.add(&frame, width);
        }
        excerpts
    }

    fn add(&mut self, labels: &[&ReportedLabel], width: usize) {
        let start = self.text.len();
        let lines = labels.chunk_by(|a, b| a.line == b.line);
        for on_line in lines.clone() {
            let line = &on_line[0].excerpt.line;
            let window = window(line, on_line[0].excerpt.marked.start, width);
            let shown =
                |range: std::ops::Range<usize>| line[range].split('\t').map(inert).collect::<Vec<_>>().join("\t");
            let opening = if window.start > 0 { "…" } else { "" };
            let offset = |at: usize| {
                self.text.len() + opening.len() + shown(window.start..at.clamp(window.start, window.end)).len()
            };
            for label in on_line {
                let marked = &line[label.excerpt.marked.clone()];
                let from = label.excerpt.marked.end - marked.trim_start().len();
                let text = Some(inert(&label.text).into_owned()).filter(|text| !text.is_empty());
                self.labels.push(LabeledSpan::new_with_span(text, offset(from)..offset(label.excerpt.marked.end)));
            }
            self.text.extend([opening, &shown(window.clone()), if window.end < line.len() { "…\n" } else { " \n" }]);
        }
        let first = labels[0];
        let path = inert(&first.path).into_owned();
        self.frames.push(Frame {
            path,
            first_line: first.line,
            lines: lines.count(),
            range: start..self.text.len(),
            column: first.column,
        });
    }
}

/// At most `width` characters of a line, beginning shortly before `at` if the line is longer.
fn window(line: &str, at: usize, width: usize) -> std::ops::Range<usize> {
    const LEAD: usize = 16;
    let end_from =
        |start: usize| line[start..].char_indices().nth(width).map_or(line.len(), |(offset, _)| start + offset);
    let is_early = line[..at].chars().count() + LEAD < width / 2;
    let start = if end_from(0) == line.len() || is_early {
        0
    } else {
        line[..at].char_indices().rev().nth(LEAD).map_or(0, |(offset, _)| offset)
    };
    start..end_from(start)
}

impl SourceCode for Excerpts {
    /// Refusing a span that crosses frames is what keeps miette from merging them.
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        before: usize,
        _after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let holds =
            |frame: &&Frame| frame.range.contains(&span.offset()) && span.offset() + span.len() <= frame.range.end;
        let frame = self.frames.iter().find(holds).ok_or(MietteError::OutOfBounds)?;
        // It asks without context only for the place that it prints in a frame's heading.
        let column = if before == 0 { frame.column - 1 } else { 0 };
        let text = &self.text.as_bytes()[frame.range.clone()];
        Ok(Box::new(MietteSpanContents::new_named(
            frame.path.clone(),
            text,
            frame.range.clone().into(),
            frame.first_line - 1,
            column,
            frame.lines,
        )))
    }
}
