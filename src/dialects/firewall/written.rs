//! The file that the firewall writes for one of its programs, each word with the element that it comes from.

use crate::source::{File, Origin, Segment, Sources, Span, Spanned, placeholder};

/// Readers take it for a placeholder.
pub(super) const UNKNOWN: &str = "<unknown>";

/// Lists that refer to each other could multiply a small backup.
pub(super) const MOST_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Written {
    text: String,
    segments: Vec<Segment>,
}

impl Written {
    pub fn is_full(&self) -> bool {
        self.text.len() > MOST_BYTES
    }

    /// Begins a line.
    pub fn line(&mut self, text: &str, from: Span) -> &mut Self {
        self.text.push('\n');
        self.glued(text, from)
    }

    /// Adds text after a blank.
    pub fn word(&mut self, text: &str, from: Span) -> &mut Self {
        self.text.push(' ');
        self.glued(text, from)
    }

    /// Adds text without a blank before it.
    pub fn glued(&mut self, text: &str, from: Span) -> &mut Self {
        if !self.is_full() && !text.is_empty() {
            let range = self.text.len()..self.text.len() + text.len();
            self.segments.push(Segment { range, from, verbatim: false, variables: Vec::new() });
            self.text.extend(text.chars().map(|c| if matches!(c, '\r' | '\n') { ' ' } else { c }));
        }
        self
    }

    /// Adds a word if the setting that calls for it is there.
    pub fn flag(&mut self, text: &str, from: Option<Span>) -> &mut Self {
        from.into_iter().fold(self, |written, from| written.word(text, from))
    }

    /// Adds a keyword and its value, if there is one.
    pub fn option(&mut self, keyword: &str, value: Option<Spanned<&str>>) -> &mut Self {
        value.into_iter().fold(self, |written, value| written.word(keyword, value.span).word(value.value, value.span))
    }

    /// Adds a line of a keyword and its value, if there is one.
    pub fn setting(&mut self, keyword: &str, value: Option<Spanned<&str>>) -> &mut Self {
        value.into_iter().fold(self, |written, value| written.line(keyword, value.span).word(value.value, value.span))
    }

    /// Adds free text, each line of which leads to its own place if it stands in the element as it is.
    pub fn lines(&mut self, file: &File, text: Spanned<&str>) {
        let mut rest = file.slice(text.span);
        for line in text.value.lines().map(str::trim).filter(|line| !line.is_empty()) {
            // After one that is escaped or encoded, a further search would only cost time.
            let found = rest.find(line).map(|at| rest[at..].split_at(line.len()));
            rest = found.map_or("", |(_, after)| after);
            self.line(line, found.map_or(text.span, |(own, _)| file.span_of(own)));
        }
    }

    /// `whole` is the part of the backup that it was written from.
    pub fn finish(mut self, sources: &Sources, whole: Span) -> &File {
        self.text.push('\n');
        let variant = sources.file(whole.file).variant().cloned();
        sources.derive(self.text, Origin { segments: self.segments, variant, ..Origin::embedded(whole) })
    }
}

/// A name as one word.
pub(super) fn as_word(name: &str) -> String {
    if name.is_empty() || placeholder::is_marked(name) {
        return UNKNOWN.to_owned();
    }
    name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-_.:".contains(c), "_")
}
