//! Text that remembers where each run of its bytes came from, through whatever an engine does to it.

use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::formats::yaml::Node;
use crate::source::{File, FileId, Segment, Span, placeholder};

#[derive(Clone, Debug, Default)]
pub struct Traced {
    text: String,
    /// In order. Bytes that none covers are punctuation that nobody wrote.
    runs: Vec<Run>,
}

#[derive(Clone, Debug)]
struct Run {
    range: Range<usize>,
    from: Span,
    verbatim: bool,
    /// Where the values that these bytes show are written, if not at `from`.
    variables: Arc<[Span]>,
    is_secret: bool,
}

/// Enough places to show a reader, however many values went into one.
const MOST_VARIABLES: usize = 6;

impl Traced {
    /// Punctuation, or other text that nobody wrote.
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), runs: Vec::new() }
    }

    /// The bytes of a file as they stand.
    pub fn copied(file: &File, span: Span) -> Self {
        Self::one_run(file.slice(span).to_owned(), span, true)
    }

    /// Text that is written at `from`, though spelt otherwise there, as with escapes.
    pub fn written(text: impl Into<String>, from: Span) -> Self {
        Self::one_run(text.into(), from, false)
    }

    /// Text that the expression at `from` worked out of other texts.
    pub fn computed<'t>(text: impl Into<String>, from: Span, inputs: impl IntoIterator<Item = &'t Traced>) -> Self {
        let (mut places, mut is_secret) = (Vec::new(), false);
        for input in inputs {
            is_secret |= input.is_secret();
            for place in input.runs.iter().take(MOST_VARIABLES).flat_map(Run::places) {
                if places.len() < MOST_VARIABLES && !places.contains(&place) {
                    places.push(place);
                }
            }
        }
        let mut traced = Self::written(text, from);
        traced.runs.iter_mut().for_each(|run| (run.variables, run.is_secret) = (places.as_slice().into(), is_secret));
        traced
    }

    /// Stands for the value of `what`, which the expression at `from` could not work out.
    pub fn hole(what: &str, from: Span) -> Self {
        Self::written(placeholder::unrendered(what), from)
    }

    /// A YAML scalar, each line of which is followed to its place in the file.
    pub fn of_scalar(file: &File, node: &Node) -> Self {
        let (mut traced, mut rest) = (Self::default(), file.slice(node.span));
        for line in node.raw().unwrap_or_default().split_inclusive('\n') {
            let content = line.trim_end_matches('\n');
            // A line that is not there is escaped or folded, and a further search would only cost time.
            let found = rest.find(content);
            rest = found.map_or("", |at| {
                traced.push(&Self::copied(file, file.span_of(&rest[at..at + content.len()])));
                &rest[at + content.len()..]
            });
            if found.is_none() {
                traced.push(&Self::written(content, node.span));
            }
            traced.push_str(&line[content.len()..]);
        }
        traced
    }

    fn one_run(text: String, from: Span, verbatim: bool) -> Self {
        let run = Run { range: 0..text.len(), from, verbatim, variables: Arc::default(), is_secret: false };
        Self { runs: if text.is_empty() { Vec::new() } else { vec![run] }, text }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// The bytes of memory that a copy takes.
    pub fn footprint(&self) -> usize {
        self.text.len() + self.runs.len() * size_of::<Run>()
    }

    /// Whether any part of it is a hole.
    pub fn is_unknown(&self) -> bool {
        placeholder::is_unrendered(&self.text)
    }

    pub fn is_secret(&self) -> bool {
        self.runs.iter().any(|run| run.is_secret)
    }

    /// Where its first bytes are written.
    pub fn place(&self) -> Option<Span> {
        self.runs.first()?.places().next()
    }

    /// The steps that copying it takes: one for each run, and one for every eight bytes.
    pub fn weight(&self) -> usize {
        self.runs.len() + self.text.len() / 8
    }

    /// Where a part of it is written, as far as its first run tells.
    pub fn written_at(&self, range: Range<usize>) -> Option<Span> {
        let run = self.runs.get(self.runs.partition_point(|run| run.range.end <= range.start))?;
        let offset = |at: usize| at.saturating_sub(run.range.start);
        Some(if run.verbatim { run.from.part(offset(range.start)..offset(range.end)) } else { run.from })
    }

    /// The file of each place that it leads back to.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.runs.iter().flat_map(|run| run.places().chain([run.from])).map(|place| place.file)
    }

    /// As the variable that is defined at `place` hands it on, which makes that one more place to look.
    pub fn also_from(mut self, place: Span) -> Self {
        for run in &mut self.runs {
            if run.variables.len() < MOST_VARIABLES && run.places().all(|own| !own.overlaps(place)) {
                run.variables = run.places().chain([place]).collect();
            }
        }
        self
    }

    /// Keeps it out of every output, wherever it ends up.
    pub fn secret_if(mut self, is_secret: bool) -> Self {
        self.runs.iter_mut().for_each(|run| run.is_secret |= is_secret);
        self
    }

    /// As the expression at `at` puts it into a template. Where it was written becomes its variable.
    ///
    /// A text of several lines is a template itself, and keeps its own places.
    pub fn shown_by(mut self, at: Span) -> Self {
        if !self.text.trim().contains('\n') {
            if self.runs.is_empty() {
                return Self::written(self.text, at);
            }
            for run in &mut self.runs {
                if run.variables.is_empty() && !run.from.overlaps(at) {
                    run.variables = Arc::new([run.from]);
                }
                (run.from, run.verbatim) = (at, false);
            }
        }
        self
    }

    pub fn push_str(&mut self, punctuation: &str) {
        self.text.push_str(punctuation);
    }

    pub fn push(&mut self, other: &Traced) {
        self.push_part(other, 0..other.len());
    }

    /// The range must lie on character boundaries.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut part = Self::default();
        part.push_part(self, range);
        part
    }

    /// The part that `str` methods found, such as `text.part(text.as_str().trim())`.
    pub fn part(&self, found: &str) -> Self {
        let start = (found.as_ptr() as usize).wrapping_sub(self.text.as_ptr() as usize);
        match start.checked_add(found.len()).filter(|&end| end <= self.len()) {
            Some(end) => self.slice(start..end),
            None => Self::plain(found),
        }
    }

    fn push_part(&mut self, other: &Traced, range: Range<usize>) {
        let offset = self.text.len();
        self.text.push_str(&other.text[range.clone()]);
        let first = other.runs.partition_point(|run| run.range.end <= range.start);
        for run in other.runs[first..].iter().take_while(|run| run.range.start < range.end && !range.is_empty()) {
            let (start, end) = (run.range.start.max(range.start), run.range.end.min(range.end));
            let from = match run.verbatim {
                true => run.from.part(start - run.range.start..end - run.range.start),
                false => run.from,
            };
            self.runs.push(Run {
                range: offset + start - range.start..offset + end - range.start,
                from,
                ..run.clone()
            });
        }
    }

    pub fn join<'t>(parts: impl IntoIterator<Item = &'t Traced>, separator: &Traced) -> Self {
        let mut joined = Self::default();
        for (index, part) in parts.into_iter().enumerate() {
            if index > 0 {
                joined.push(separator);
            }
            joined.push(part);
        }
        joined
    }

    /// With a margin of so many blanks after each line feed.
    pub fn indented(&self, margin: usize) -> Self {
        let lines: Vec<_> = self.text.split('\n').map(|line| self.part(line)).collect();
        Self::join(&lines, &Self::plain(format!("\n{:margin$}", "")))
    }

    /// In double quotes, as JSON, YAML and Go all read them.
    pub fn quoted(&self) -> Self {
        let (mut quoted, mut done) = (Self::plain("\""), 0);
        for (at, found) in self.text.match_indices(|c: char| c < ' ' || matches!(c, '"' | '\\')) {
            quoted.push_part(self, done..at);
            let escape = serde_json::Value::from(found).to_string();
            quoted.push_str(&escape[1..escape.len() - 1]);
            done = at + found.len();
        }
        quoted.push_part(self, done..self.len());
        quoted.push_str("\"");
        quoted
    }

    /// Encoded so that a Secret's file, once it is decoded again, still leads to each of its lines and variables.
    pub fn in_base64(&self) -> Self {
        let mut by_line = Self::default();
        self.text.split_inclusive('\n').for_each(|line| by_line.push(&self.part(line)));
        let encoded = |run: Run| Run { range: Self::range_in_base64(run.range.clone()), verbatim: false, ..run };
        let mut runs: Vec<Run> = by_line.runs.into_iter().map(encoded).collect();
        let text = STANDARD.encode(&self.text);
        runs.last_mut().into_iter().for_each(|last| last.range.end = text.len());
        Self { text, runs }
    }

    /// The characters that stand for these bytes. Ranges that do not overlap give ones that do not.
    pub fn range_in_base64(bytes: Range<usize>) -> Range<usize> {
        bytes.start * 4 / 3..bytes.end * 4 / 3
    }

    /// The text, and each segment with whether it is secret.
    pub(super) fn into_segments(self) -> (String, impl Iterator<Item = (Segment, bool)>) {
        let segment = |Run { range, from, verbatim, variables, is_secret }| {
            (Segment { range, from, verbatim, variables: variables.to_vec() }, is_secret)
        };
        (self.text, self.runs.into_iter().map(segment))
    }
}

impl Run {
    fn places(&self) -> impl Iterator<Item = Span> {
        self.variables.iter().copied().chain(self.variables.is_empty().then_some(self.from))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expand::draft::Draft;
    use crate::formats::yaml;
    use crate::source::Sources;

    #[test]
    fn a_value_leads_to_its_expression_and_to_each_of_its_variables() {
        let sources = Sources::default();
        let (variables, template) =
            (sources.add("v".into(), b"10.0.0 7".into()), sources.add("t".into(), b"ip $A".into()));
        let parts = [0..6, 7..8].map(|range| Traced::copied(variables, variables.span(range)));
        let mut text = Traced::copied(template, template.span(0..3));
        text.push(&Traced::join(&parts, &Traced::plain(".")).shown_by(template.span(3..5)));
        let file = Draft::of(template, text, "out".into(), None).finish(&sources);

        assert_eq!(file.text, "ip 10.0.0.7");
        assert_eq!(sources.text(sources.written_at(file.span(3..11))), "$A");
        assert_eq!(sources.variables_behind(file.span(3..11)), [variables.span(0..6), variables.span(7..8)]);
        assert_eq!(sources.written_at(file.span(1..2)), template.span(1..2));
    }

    #[test]
    fn each_line_of_a_block_keeps_its_place_when_it_is_indented_and_quoted() {
        let sources = Sources::default();
        let source = sources.add("a.yaml".into(), b"k: |\n  one\n  \"two\"\n".into());
        let text = Traced::of_scalar(source, yaml::parse(source).documents[0].get("k").unwrap());
        let file = Draft::of(source, text.indented(1).quoted(), "out".into(), None).finish(&sources);

        assert_eq!(file.text, r#""one\n \"two\"\n ""#);
        assert_eq!(sources.place(file.span(9..12)), "a.yaml:3");
    }

    #[test]
    fn what_is_computed_from_a_secret_is_one() {
        let sources = Sources::default();
        let source = sources.add("a".into(), b"word".into());
        let secret = Traced::copied(source, source.first_line()).secret_if(true);
        let text = Traced::computed("WORD", source.first_line(), [&secret]);
        assert_eq!(Draft::of(source, text, "out".into(), None).finish(&sources).secrets(), vec![0..4]);
    }
}
