//! Which line the owner of a generated file would edit: the template's, or a variable's.

use super::{Segment, Sources, Span};

/// How far from a label the other uses of its template line and its variables are counted.
const REACH: usize = 1_000;

impl Sources {
    /// The definition on disk of the variable that decides the text under a span, unless the template does.
    ///
    /// A variable decides if variables give the whole text, or if the template line was filled several times and the
    /// fault `is_in_one` filling only. Of several, it is the one that is used least: the host's number, not the subnet.
    pub fn deciding_variable(&self, mut span: Span, is_in_one: bool) -> Option<Span> {
        while let Some(origin) = &self.file(span.file).origin {
            let first = origin.segments.partition_point(|segment| segment.range.end <= span.start());
            let near = &origin.segments[first.saturating_sub(REACH)..origin.segments.len().min(first + REACH)];
            let under = || origin.segments_under(span).take(REACH);
            let uses = |variable: &Span| near.iter().filter(|other| other.variables.contains(variable)).count();
            let variables = under().flat_map(|segment| segment.variables.iter().rev().map(move |own| (segment, own)));
            let variables: Vec<_> = variables.take(16).collect();
            if let Some(&(segment, &variable)) = variables.iter().rev().min_by_key(|(_, variable)| uses(variable)) {
                let is_literal = |own: &Segment| {
                    let shown = own.range.start.max(span.start())..own.range.end.min(span.end());
                    own.variables.is_empty() && self.text(Span::new(span.file, shown)).contains(char::is_alphanumeric)
                };
                let differs = |other: &Segment| {
                    other.from == segment.from
                        && !other.variables.contains(&variable)
                        && !under().any(|own| own.range == other.range)
                };
                let decides = !under().any(is_literal) || (is_in_one && near.iter().any(differs));
                return decides
                    .then(|| self.deciding_variable(variable, is_in_one).unwrap_or(self.written_at(variable)));
            }
            span = origin.map(span);
        }
        None
    }
}
