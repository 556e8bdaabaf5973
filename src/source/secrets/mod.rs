//! Hiding secrets: those that a reader marked, and those that only look like one.

mod backups;
mod commands;
mod echoes;
pub(super) mod kubernetes;
mod logins;
pub mod names;
mod shapes;
pub(super) mod syntax;
#[cfg(test)]
mod tests;
mod values;

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::{File, SortOn, Span};
use echoes::Echoes;
use syntax::range_of;
use values::Style;

/// Hides no length, and holds no character that any output format treats specially.
pub const MASK: &str = "********";

/// The secret parts of a file.
#[derive(Debug)]
pub struct Hidden<'a> {
    file: &'a File,
    /// As they were found. One may lie within another, as a password does in a document.
    found: Vec<Range<usize>>,
    /// In order, and not overlapping.
    ranges: Vec<Range<usize>>,
    echoes: OnceLock<Echoes>,
}

impl<'a> Hidden<'a> {
    pub fn of(file: &'a File) -> Self {
        let mut found = file.secrets();
        found.extend(in_file(&file.text));
        found.sort_on(|range| (range.start, range.end));
        found.dedup();
        Self { file, ranges: merged(found.clone()), found, echoes: OnceLock::new() }
    }

    /// What may be quoted around an offset: its line, but of a firewall's backup only one element.
    pub fn quotable(&self, offset: usize) -> Span {
        let line = self.file.line_at(offset);
        let within = offset.saturating_sub(line.span.start()).min(line.text.len());
        let is_backup = backups::is_backup(&self.file.text);
        if is_backup { self.file.span_of(backups::element_at(line.text, within)) } else { line.span }
    }

    /// The masked text under a span, and where the given offsets of the file lie in it.
    pub fn show(&self, span: Span, offsets: &mut [usize]) -> String {
        let whole = self.file.clamp(span.range());
        let original = offsets.to_vec();
        let mut shown = String::new();
        let mut emit = |range: Range<usize>, secret: bool| {
            let text = &self.file.text[range.clone()];
            let piece = if secret { mask_lines(text) } else { text.to_owned() };
            for (offset, &at) in offsets.iter_mut().zip(&original).filter(|&(_, &at)| at >= range.start) {
                let within = if secret && at > range.start { piece.len() } else { (at - range.start).min(piece.len()) };
                *offset = shown.len() + within;
            }
            shown.push_str(&piece);
        };
        let mut at = whole.start;
        let first = self.ranges.partition_point(|range| range.end <= whole.start);
        for range in self.ranges[first..].iter().take_while(|range| range.start < whole.end) {
            let secret = range.start.max(at)..range.end.min(whole.end);
            emit(at..secret.start, false);
            at = secret.end;
            emit(secret, true);
        }
        emit(at..whole.end, false);
        shown
    }

    /// The whole file, masked.
    pub fn text(&self) -> String {
        self.show(self.file.span(0..self.file.text.len()), &mut [])
    }

    /// Masks this file's secrets where a sentence quotes them, even in part or in another letter case.
    pub fn scrub(&self, sentence: &str) -> String {
        let mut found = in_sentence(sentence);
        if !self.ranges.is_empty() {
            found.extend(self.echoes().find(sentence));
        }
        replaced(sentence, found)
    }

    fn echoes(&self) -> &Echoes {
        self.echoes.get_or_init(|| {
            let text = &self.file.text;
            let starts = std::iter::once(0).chain(self.ranges.iter().map(|range| range.end));
            let ends = self.ranges.iter().map(|range| range.start).chain([text.len()]);
            let shown = starts.zip(ends).map(|(start, end)| &text[start..end]);
            Echoes::new(self.found.iter().map(|range| &text[range.clone()]), shown)
        })
    }
}

/// Masks what is secret by its shape alone, such as the password in a URL, in a sentence of ours.
pub fn scrub(sentence: &str) -> String {
    replaced(sentence, in_sentence(sentence))
}

/// Masks a user's text that no reader has marked, such as the value of a variable.
pub fn masked(text: &str) -> String {
    replaced(text, in_file(text))
}

/// Masks one line of a log.
pub fn masked_log_line(line: &str) -> String {
    let mut found = Vec::new();
    logins::find(line, &mut found);
    commands::find(line, &mut found);
    shapes::in_log(line, &mut found);
    let also = (!kubernetes::secrets(line).is_empty()).then_some("data");
    values::find(line, Style::Log, &also.into_iter().collect(), &mut found);
    replaced(line, ranges(line, &found))
}

/// Whether a masked line may be quoted where nothing needs it: nothing in it was, or might be, a secret.
pub fn is_beyond_doubt(line: &str) -> bool {
    let comment = line.find(['#', ';']).map_or("", |at| &line[at..]);
    let speaks_of_one = syntax::tokens(comment).any(|word| names::secrecy(word) != names::Secrecy::None);
    !line.contains(MASK) && !syntax::holds_mixed_token(line) && !speaks_of_one
}

fn in_sentence(sentence: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if memchr::memchr2(b':', b'@', sentence.as_bytes()).is_some() {
        logins::find(sentence, &mut found);
    }
    shapes::in_sentence(sentence, &mut found);
    ranges(sentence, &found)
}

fn in_file(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    logins::find(text, &mut found);
    commands::find(text, &mut found);
    shapes::in_file(text, &mut found);
    let secrets = kubernetes::secrets(text);
    secrets.iter().for_each(|secret| kubernetes::find(secret, &mut found));

    let mut also: FxHashSet<&str> = kubernetes::has_loose_data(text, &secrets).then_some("data").into_iter().collect();
    values::find(text, Style::File, &also, &mut found);
    // A variable that stands where a secret does holds one, whatever its name.
    let known = also.len();
    also.extend(found.iter().filter_map(|secret| variable_in(secret)).filter(|name| !names::is_secret_name(name)));
    if also.len() > known {
        values::find(text, Style::File, &also, &mut found);
    }
    if backups::is_backup(text) {
        backups::find(text, &mut found);
    }
    ranges(text, &found)
}

/// The name in `$NAME`, `${NAME}` or `{{ name }}`.
fn variable_in(value: &str) -> Option<&str> {
    let value = syntax::bare(value);
    let name = value.strip_prefix('$').or_else(|| value.strip_prefix("{{"))?.trim_matches(['{', '}', ' ']);
    name.chars().all(syntax::is_in_name).then_some(name)
}

fn ranges(text: &str, parts: &[&str]) -> Vec<Range<usize>> {
    parts.iter().map(|part| range_of(text, part)).collect()
}

fn replaced(text: &str, secrets: Vec<Range<usize>>) -> String {
    if secrets.is_empty() {
        return text.to_owned();
    }
    let (mut shown, mut at) = (String::new(), 0);
    for range in merged(secrets) {
        shown.extend([&text[at..range.start], &mask_lines(&text[range.clone()])]);
        at = range.end;
    }
    shown + &text[at..]
}

/// Keeps line ends and indentation, so that line numbers and the look of a block survive.
fn mask_lines(secret: &str) -> String {
    let mask = |line: &str| match line.trim() {
        "" => line.to_owned(),
        value => line.replacen(value, MASK, 1),
    };
    secret.split_inclusive('\n').map(mask).collect()
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_on(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
    ranges
}
