//! unbound.conf: `keyword: value value`, in which lines and indentation mean nothing.

use std::net::IpAddr;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::programs::{Codes, Program, Words};
use crate::source::{File, Span, Spanned, built_in, embedded, placeholder};

pub static PROGRAM: LazyLock<Program> = LazyLock::new(|| built_in(embedded!("policies/programs/unbound.toml")));

pub const CODES: Codes =
    Codes { removed: "unbound/removed-option", recent: "unbound/recent-option", unlisted: "unbound/unlisted-option" };

/// Clauses, options and includes alike.
pub static KEYWORDS: Words = Words::new(|| PROGRAM.list("keywords", "unbound/unknown-option"));
pub static CLAUSES: Words = Words::new(|| PROGRAM.list("clauses", "unbound/unknown-option"));
pub static ZONE_TYPES: Words = Words::new(|| PROGRAM.list("zone-types", "unbound/invalid-value"));
pub static ACTIONS: Words = Words::new(|| PROGRAM.list("actions", "unbound/invalid-value"));

static PLACES: LazyLock<FxHashSet<(&str, &str)>> = LazyLock::new(|| {
    CLAUSES.words().flat_map(|clause| PROGRAM.entries(clause).map(move |entry| (clause, entry.word))).collect()
});

pub type Word<'a> = Spanned<&'a str>;

#[derive(Debug)]
pub struct Statement<'a> {
    /// Without its colon. For words that follow no keyword, it is the first of them.
    pub keyword: Word<'a>,
    pub has_colon: bool,
    /// Without their quotes.
    pub values: Vec<Word<'a>>,
    pub span: Span,
    /// A quote that its line does not close.
    pub unclosed: Option<Span>,
}

/// The clauses that an option may stand in.
pub fn clauses_of(option: &'static str) -> impl Iterator<Item = &'static str> {
    CLAUSES.words().filter(move |clause| may_stand_in(clause, option))
}

pub fn may_stand_in(clause: &'static str, option: &'static str) -> bool {
    PLACES.contains(&(clause, option))
}

/// How many values a keyword takes, if it is known.
pub fn arity(keyword: &str) -> Option<usize> {
    let entry = KEYWORDS.get(keyword)?;
    Some(if CLAUSES.has(keyword) { 0 } else { entry.takes().parse().unwrap_or(1) })
}

/// The keyword that a text begins with, if a colon follows it.
pub fn keyword(text: &str) -> Option<&str> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_'))?;
    (end > 0 && text[end..].starts_with(':')).then(|| &text[..end])
}

pub fn statements(file: &File) -> Vec<Statement<'_>> {
    let mut all: Vec<Statement<'_>> = Vec::new();
    for line in file.text.split(['\n', '\r']) {
        let (mut rest, mut is_first) = (line.trim_ascii_start(), true);
        while !rest.is_empty() && !rest.starts_with('#') {
            let is_wanted = || all.last().is_some_and(|last| Some(last.values.len()) < arity(last.keyword.value));
            let is_address = || rest.split([' ', '\t', '/', '@']).next().is_some_and(|it| it.parse::<IpAddr>().is_ok());
            let name = keyword(rest).filter(|name| KEYWORDS.has(name) || (is_first && !is_address()));
            let (written, value, is_closed) =
                name.map_or_else(|| token(rest), |name| (&rest[..=name.len()], name, true));
            let (span, word) = (file.span_of(written), file.span_of(value).holding(value));
            let unclosed = (!is_closed).then_some(span);
            let continues = name.is_none() && (!is_first || is_wanted());
            match all.last_mut().filter(|_| continues) {
                Some(last) => {
                    last.values.push(word);
                    (last.span, last.unclosed) = (last.span.to(span), last.unclosed.or(unclosed));
                }
                None => {
                    all.push(Statement { keyword: word, has_colon: name.is_some(), values: Vec::new(), span, unclosed })
                }
            }
            (rest, is_first) = (rest[written.len()..].trim_ascii_start(), false);
        }
    }
    all
}

/// The first value of a line's rest: as written, without its quotes, and whether they are closed.
fn token(rest: &str) -> (&str, &str, bool) {
    let bytes = rest.as_bytes();
    let quote = Some(bytes[0]).filter(|first| matches!(first, b'"' | b'\''));
    let mut at = usize::from(quote.is_some());
    while let Some(&byte) = bytes.get(at) {
        match (quote, byte) {
            (Some(quote), _) if byte == quote => return (&rest[..=at], &rest[1..at], true),
            (None, b' ' | b'\t' | b'"' | b'\'') => return (&rest[..at], &rest[..at], true),
            (_, b'\\') => at += 2,
            (_, b'{' | b'<' | b'$') => at = placeholder::enclosed_at(rest, at).map_or(at + 1, |range| range.end),
            _ => at += 1,
        }
    }
    (rest, &rest[usize::from(quote.is_some())..], quote.is_none())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn lines_mean_nothing() {
        let text = "server: interface:fe80::1 # a\nlocal-zone: 'a b'\n static\nforward-addr: ::1@853#x\nstray word\n";
        let sources = Sources::default();
        let read = statements(sources.add("unbound.conf".into(), text.into()));
        let words = |each: &Statement<'_>| {
            each.values.iter().fold(each.keyword.value.to_owned(), |all, word| format!("{all}|{}", word.value))
        };
        let expected = ["server", "interface|fe80::1", "local-zone|a b|static", "forward-addr|::1@853#x", "stray|word"];
        assert_eq!(read.iter().map(words).collect::<Vec<_>>(), expected);
    }
}
