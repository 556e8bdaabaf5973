//! Zone files (RFC 1035), as BIND reads them.

pub mod generate;

use std::sync::LazyLock;

use super::programs::{Program, Words};
use crate::source::{built_in, embedded, placeholder};

/// A record or a directive: one line, or several within parentheses.
#[derive(Debug)]
pub struct Entry<'a> {
    /// It begins with white space, and so has the owner of the record before it.
    pub is_indented: bool,
    /// Slices of the text, quotes included. Never empty.
    pub words: Vec<&'a str>,
    /// The offset of the end of its last line.
    pub end: usize,
    /// A parenthesis or a quote that lacks its partner.
    pub unbalanced: Option<&'a str>,
}

/// The parts of a record, past its TTL and class.
#[derive(Clone, Copy, Debug)]
pub struct Fields<'e, 'a> {
    pub owner: Option<&'a str>,
    pub class: Option<&'a str>,
    /// As written.
    pub type_word: &'a str,
    /// In capitals.
    pub record_type: &'static str,
    pub data: &'e [&'a str],
}

static PROGRAM: LazyLock<Program> = LazyLock::new(|| built_in(embedded!("policies/programs/zone.toml")));
const LONGEST_TYPE: usize = 10;
static TYPES: Words = Words::new(|| PROGRAM.list("types", "zone/unknown-type"));

impl<'a> Entry<'a> {
    /// The directive's name, such as `$ORIGIN`, as written.
    pub fn directive(&self) -> Option<&'a str> {
        Some(self.words[0]).filter(|word| !self.is_indented && word.starts_with('$'))
    }

    pub fn is_directive(&self, name: &str) -> bool {
        self.directive().is_some_and(|directive| directive.eq_ignore_ascii_case(name))
    }

    /// Fails with the word that should have been the type, if there is one.
    pub fn fields(&self) -> Result<Fields<'_, 'a>, Option<&'a str>> {
        Fields::of(&self.words, !self.is_indented)
    }
}

impl<'e, 'a> Fields<'e, 'a> {
    pub fn of(words: &'e [&'a str], has_owner: bool) -> Result<Self, Option<&'a str>> {
        let (mut class, mut has_ttl) = (None, false);
        for (index, &word) in words.iter().enumerate().skip(usize::from(has_owner)) {
            if class.is_none() && ["IN", "CH", "HS"].iter().any(|known| word.eq_ignore_ascii_case(known)) {
                class = Some(word);
            } else if let Some(record_type) = record_type(word) {
                let owner = has_owner.then(|| words[0]);
                return Ok(Self { owner, class, type_word: word, record_type, data: &words[index + 1..] });
            } else if !has_ttl && (is_duration(word) || (index > 0 && is_stand_in(word))) {
                has_ttl = true;
            } else {
                return Err(Some(word));
            }
        }
        Err(None)
    }
}

pub fn is_directive(word: &str) -> bool {
    ["$TTL", "$ORIGIN", "$GENERATE", "$INCLUDE"].iter().any(|known| word.eq_ignore_ascii_case(known))
}

fn record_type(word: &str) -> Option<&'static str> {
    if !word.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let is_numbered =
        || word.split_at_checked(4).is_some_and(|(name, n)| name.eq_ignore_ascii_case("TYPE") && is_number::<u16>(n));
    let in_capitals = || (word.len() <= LONGEST_TYPE).then(|| TYPES.get(&word.to_ascii_uppercase()))?;
    TYPES.get(word).or_else(in_capitals).map(|known| known.word).or_else(|| is_numbered().then_some("TYPE"))
}

/// Whether a later BIND may know the word as a type: it is written like one, and is no slip for one.
pub fn could_be_new_type(word: &str) -> bool {
    (3..=LONGEST_TYPE).contains(&word.len())
        && word.bytes().all(|byte| byte.is_ascii_uppercase())
        && TYPES.meant_by(word).is_none()
}

/// Digits only, of a value that fits `T`.
pub fn is_number<T: std::str::FromStr>(word: &str) -> bool {
    !word.starts_with('+') && word.parse::<T>().is_ok()
}

/// Seconds, or numbers with units as in `1h30m`.
pub fn is_duration(word: &str) -> bool {
    let is_unit = |c: char| "wdhmsWDHMS".contains(c);
    is_number::<u32>(word) || word.strip_suffix(is_unit).is_some_and(|rest| rest.split(is_unit).all(is_number::<u32>))
}

/// Whether a word is left for later. `###NAME` is; a row of `#` that is meant as a comment is not.
pub fn is_stand_in(word: &str) -> bool {
    let is_comment = word.starts_with('#') && !word.contains(|c: char| c.is_ascii_uppercase());
    !is_comment && placeholder::is_unknown(word)
}

pub fn entries(text: &str) -> impl Iterator<Item = Entry<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        while at < text.len() {
            let entry = scan(text, at, true);
            // A parenthesis that is never closed must not swallow the records after it.
            let entry = if entry.unbalanced == Some("(") { scan(text, at, false) } else { entry };
            at = entry.end + 1;
            if !entry.words.is_empty() {
                return Some(entry);
            }
        }
        None
    })
}

/// The first comment, if an entry follows it.
pub fn swallowing_comment(text: &str) -> Option<&str> {
    let mut is_quoted = false;
    let opens = |c| {
        is_quoted = c != '\n' && is_quoted != (c == '"');
        c == ';' && !is_quoted
    };
    let (comment, rest) = text[text.find(opens)?..].split_once('\n')?;
    entries(rest).next().map(|_| comment)
}

fn scan(text: &str, start: usize, joins_lines: bool) -> Entry<'_> {
    /// No real record comes near this, and it keeps a file of open parentheses from taking long.
    const MOST_LINES: usize = 500;
    let bytes = text.as_bytes();
    let is_indented = matches!(bytes[start], b' ' | b'\t');
    let mut entry = Entry { is_indented, words: Vec::with_capacity(5), end: start, unbalanced: None };
    let (mut at, mut lines, mut depth, mut opening) = (start, 0, 0_usize, None);
    while let Some(&byte) = bytes.get(at) {
        let mut end = at + 1;
        match byte {
            b'\n' if depth == 0 || !joins_lines || lines == MOST_LINES => break,
            b'\n' => lines += 1,
            b' ' | b'\t' | b'\r' => {}
            b';' => end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length),
            b'(' => {
                depth += 1;
                opening.get_or_insert(&text[at..end]);
            }
            b')' if depth > 0 => depth -= 1,
            b')' => {
                entry.unbalanced = Some(&text[at..end]);
                entry.words.extend(entry.unbalanced.filter(|_| entry.words.is_empty()));
            }
            b'"' => {
                end = word_end(text, end, |byte| byte == b'"');
                if bytes.get(end) == Some(&b'"') {
                    end += 1;
                } else {
                    entry.unbalanced = Some(&text[at..=at]);
                }
                entry.words.push(&text[at..end]);
            }
            _ => {
                end = word_end(text, at, |byte| matches!(byte, b' ' | b'\t' | b'\r' | b';' | b'(' | b')' | b'"'));
                entry.words.push(&text[at..end]);
            }
        }
        at = end;
    }
    entry.end = at;
    entry.unbalanced = opening.filter(|_| depth > 0).or(entry.unbalanced);
    entry
}

fn word_end(text: &str, mut at: usize, ends: impl Fn(u8) -> bool) -> usize {
    let bytes = text.as_bytes();
    while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != b'\n' && !ends(byte)) {
        at = match byte {
            b'\\' if bytes.get(at + 1).is_some_and(|&next| next != b'\n') => at + 2,
            b'{' | b'<' | b'$' => placeholder::enclosed_at(text, at).map_or(at + 1, |range| range.end),
            _ => at + 1,
        };
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        entries(text).map(|entry| entry.words.join("|")).collect()
    }

    #[test]
    fn parentheses_join_lines_and_quotes_hide_comments() {
        let text = "@ SOA a b ( 1 ; serial\r\n 2 )\r\n; note\n\n t TXT \"a;b\" <my note>";
        assert_eq!(words(text), ["@|SOA|a|b|1|2", "t|TXT|\"a;b\"|<my note>"]);
    }

    #[test]
    fn an_open_parenthesis_spoils_only_its_line() {
        let found: Vec<_> = entries("@ SOA a b ( 1\nm A 10.0.0.1\n").map(|entry| entry.unbalanced).collect();
        assert_eq!(found, [Some("("), None]);
    }

    #[test]
    fn ttl_and_class_come_in_either_order() {
        for text in ["m 1h30m IN A x", "m in 300 a x", "m A x", " 10 A x"] {
            let entry = entries(text).next().unwrap();
            assert_eq!(entry.fields().map(|fields| (fields.record_type, fields.data)), Ok(("A", &["x"][..])), "{text}");
        }
        assert_eq!(entries(" b A x").next().unwrap().fields().err(), Some(Some("b")));
    }
}
