//! The little that all formats share: quotes, words, indentation and `name: value`. None of it needs a valid file.

use std::ops::Range;

use crate::source::words::is_smart_quote;

pub fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'') || is_smart_quote(c)
}

pub fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// Where `part`, which is a slice of `text`, lies in it.
pub fn range_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}

/// The slice of `text` from the start of `first` to the end of `last`.
pub fn joined<'a>(text: &'a str, first: &str, last: &str) -> &'a str {
    &text[range_of(text, first).start..range_of(text, last).end]
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Without the quotes, brackets and commas of the list or sentence around it.
pub fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| is_quote(c) || c.is_whitespace() || matches!(c, '\\' | '[' | ']' | ',' | ';' | '`'))
}

/// The runs of ASCII letters and digits.
pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|token| !token.is_empty())
}

/// Words end at white space, and between the strings of JSON that has none.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts_strings = |three: &[u8]| matches!(three, [b'"' | b'\'', b',' | b':', b'"' | b'\'' | b'{' | b'[' | b'\\']);
    text.split_ascii_whitespace().flat_map(move |mut rest| {
        std::iter::from_fn(move || {
            let end = rest.as_bytes().windows(3).position(parts_strings).map_or(rest.len(), |at| at + 2);
            let word;
            (word, rest) = rest.split_at(end);
            (!word.is_empty()).then_some(word)
        })
    })
}

/// The name and the value of a line such as `- name: value`, `"name": value` or `name=value`.
pub fn entry(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || is_quote(c) || matches!(c, '-' | '{'));
    let (name, rest) = line.split_at(line.find(|c| !is_in_name(c) && c != '/')?);
    let unquoted = rest.trim_start_matches(is_quote);
    let value = match unquoted.trim_start().split_at_checked(1)? {
        (":", value) if value.is_empty() || value.starts_with(char::is_whitespace) || unquoted != rest => value,
        // Base64 ends in the same sign.
        ("=", value) if value.contains(char::is_alphanumeric) && !value.starts_with(['=', '"', '\'']) => value,
        ("=", value) if name.contains('_') => value,
        _ => return None,
    };
    (!name.is_empty()).then(|| (name, value.trim()))
}

/// Whether a value says that YAML's lines below are its text.
pub fn opens_block(value: &str) -> bool {
    let last = value.split_whitespace().find(|word| !word.starts_with(['!', '&'])).unwrap_or_default();
    last.starts_with(['|', '>']) && last.len() <= 3
}

/// Whether a run of letters and digits changes between them, and between cases, more often than a name does.
pub fn is_random(token: &str) -> bool {
    let breaks = |pair: &&[u8]| pair[1].is_ascii_uppercase() || pair[0].is_ascii_digit() != pair[1].is_ascii_digit();
    let syllables = 1 + token.as_bytes().windows(2).filter(breaks).count();
    token.len() * 2 < syllables * 5 && token.contains(|c: char| !c.is_ascii_uppercase())
}

/// Whether the text holds what a password policy asks for: a long run with both cases and a digit.
pub fn holds_mixed_token(text: &str) -> bool {
    tokens(text).any(is_mixed)
}

pub fn is_mixed(token: &str) -> bool {
    const SHORTEST: usize = 8;
    let classes = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit];
    token.len() >= SHORTEST && classes.iter().all(|class| token.as_bytes().iter().any(class))
}
