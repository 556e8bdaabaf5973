//! One word of a command: its quotes and its expansions.
//!
//! brush's own reader of words takes exponential time, and loses the places of what lies within an expansion.

use super::variables::is_name;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Bare,
    /// Within double quotes.
    Quoted,
    HereDocument,
}

pub struct Part<'a> {
    pub piece: Piece<'a>,
    /// For text, without its quotes or backslash.
    pub written: &'a str,
    pub is_quoted: bool,
}

/// What lies within an expansion is left as written, so reading a word never recurses.
pub enum Piece<'a> {
    Text,
    /// The inside of `$'…'`.
    Escapes,
    Parameter(Parameter<'a>),
    Command(&'a str),
    Arithmetic(&'a str),
    Malformed,
}

/// `${!name[subscript]:-operand}`.
#[derive(Clone, Copy, Default)]
pub struct Parameter<'a> {
    /// `!`, `#` or nothing.
    pub prefix: &'a str,
    pub name: &'a str,
    pub subscript: Option<&'a str>,
    pub operator: &'a str,
    pub operand: &'a str,
}

/// One that begins another comes after it.
const OPERATORS: [&str; 22] = [
    ":-", ":=", ":?", ":+", "##", "%%", "//", "/#", "/%", "^^", ",,", "-", "=", "?", "+", "#", "%", "/", "^", ",", ":",
    "@",
];

pub fn parts(word: &str, context: Context) -> Vec<Part<'_>> {
    let (bytes, mut parts, mut at, mut is_quoted) = (word.as_bytes(), Vec::new(), 0, context != Context::Bare);
    let has_quotes = context != Context::HereDocument;
    while at < word.len() {
        let rest = &word[at..];
        let mut add = |piece, written, is_quoted| parts.push(Part { piece, written, is_quoted });
        at += match &bytes[at..] {
            [b'\\', b'\n', ..] => 2,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', next, ..] if !is_quoted || b"$`\\".contains(next) || (has_quotes && *next == b'"') => {
                let end = rest.ceil_char_boundary(2);
                add(Piece::Text, &rest[1..end], true);
                end
            }
            [b'"', next @ ..] if has_quotes => {
                if !is_quoted && next.first() == Some(&b'"') {
                    add(Piece::Text, &rest[..0], true);
                }
                is_quoted = !is_quoted || context == Context::Quoted;
                1
            }
            [b'\'', ..] | [b'$', b'\'', ..] if !is_quoted => {
                let (piece, start) = if bytes[at] == b'$' { (Piece::Escapes, 2) } else { (Piece::Text, 1) };
                let end = closed(rest).unwrap_or(rest.len());
                add(piece, rest[start..end].strip_suffix('\'').unwrap_or(&rest[start..end]), true);
                end
            }
            [b'`', ..] | [b'$', b'(' | b'{' | b'[', ..] => {
                let end = closed(rest);
                let written = &rest[..end.unwrap_or(rest.len())];
                add(end.map_or(Piece::Malformed, |_| expansion(written)), written, is_quoted);
                written.len()
            }
            [b'$', first, ..] if first.is_ascii_alphanumeric() || b"_@*#?$!-".contains(first) => {
                let end = 1 + if first.is_ascii_digit() { 1 } else { name_length(&rest[1..]) };
                add(
                    Piece::Parameter(Parameter { name: &rest[1..end], ..Parameter::default() }),
                    &rest[..end],
                    is_quoted,
                );
                end
            }
            [_, more @ ..] => {
                let is_special = |byte: &u8| b"\\$`".contains(byte) || (has_quotes && b"\"'".contains(byte));
                let end = 1 + more.iter().position(is_special).unwrap_or(more.len());
                add(Piece::Text, &rest[..end], is_quoted);
                end
            }
            [] => break,
        };
    }
    parts
}

/// A name, a number, or one sign such as `@`.
fn name_length(text: &str) -> usize {
    match text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count() {
        0 => usize::from(text.starts_with(['@', '*', '#', '?', '$', '!', '-'])),
        length => length,
    }
}

fn expansion(written: &str) -> Piece<'_> {
    let within = |open, close| written.strip_prefix(open)?.strip_suffix(close);
    if let Some(inner) = within("$((", "))").or(within("$[", "]")) {
        Piece::Arithmetic(inner)
    } else if let Some(inner) = within("$(", ")").or(within("`", "`")) {
        Piece::Command(inner)
    } else {
        within("${", "}").and_then(parameter).map_or(Piece::Malformed, Piece::Parameter)
    }
}

/// What stands between `${` and `}`.
pub fn parameter(text: &str) -> Option<Parameter<'_>> {
    let has_prefix = text.starts_with(['#', '!']) && name_length(&text[1..]) > 0;
    let (prefix, rest) = text.split_at(usize::from(has_prefix));
    let (name, rest) = rest.split_at(name_length(rest));
    let (subscript, rest) = subscripted(rest)?;
    let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator));
    let operator = operator.or(rest.is_empty().then_some("")).or((rest == "*").then_some("@"))?;
    (!name.is_empty()).then(|| Parameter { prefix, name, subscript, operator, operand: &rest[operator.len()..] })
}

/// The subscript that a text begins with, if any, and the rest.
pub fn subscripted(text: &str) -> Option<(Option<&str>, &str)> {
    if !text.starts_with('[') {
        return Some((None, text));
    }
    closed(text).map(|end| (Some(&text[1..end - 1]), &text[end..]))
}

/// The length of the quotation, expansion or bracket that the text begins with.
fn closed(text: &str) -> Option<usize> {
    /// Stands for the end of `$'…'`, in which a backslash counts.
    const ESCAPES: u8 = 0;
    let (bytes, mut awaited, mut at, mut here_end) = (text.as_bytes(), Vec::new(), 0, None);
    loop {
        let (inner, rest) = (awaited.last().copied(), bytes.get(at..)?);
        let (is_code, is_after_blank) = (inner == Some(b')'), at > 0 && bytes[at - 1].is_ascii_whitespace());
        let begins_word = |word: &[u8]| is_code && rest.starts_with(word) && !bytes[at - 1].is_ascii_alphanumeric();
        match (inner, rest) {
            (_, []) => return None,
            (Some(b'\''), [b'\'', ..]) | (Some(ESCAPES), [b'\'', ..]) => _ = awaited.pop(),
            (Some(b'\''), _) => {}
            (_, [b'\\', ..]) => at += 1,
            (Some(end), [byte, ..]) if end == *byte && end != b'e' => _ = awaited.pop(),
            (Some(ESCAPES | b'`'), _) => {}
            (_, [b'$', open @ (b'(' | b'{' | b'['), ..]) => {
                awaited.push(if *open == b'(' { b')' } else { open + 2 });
                at += 1;
            }
            (_, [b'`', ..]) => awaited.push(b'`'),
            (Some(b'"'), _) => {}
            (_, [b'$', b'\'', ..]) => {
                awaited.push(ESCAPES);
                at += 1;
            }
            (_, [quote @ (b'"' | b'\''), ..]) => awaited.push(*quote),
            (None | Some(b')' | b'e'), [b'(', ..]) => awaited.push(b')'),
            (None | Some(b']'), [b'[', ..]) => awaited.push(b']'),
            // Within a `case`, a closing parenthesis ends a pattern.
            _ if begins_word(b"case ") && text[at..].split(' ').nth(2).is_some_and(|word| word.starts_with("in")) => {
                awaited.push(b'e');
            }
            (Some(b'e'), [b'e', b's', b'a', b'c', ..]) => _ = awaited.pop(),
            (_, [b'#', ..]) if is_code && is_after_blank => at += memchr::memchr(b'\n', rest)? - 1,
            (_, [b'<', b'<', b'<', ..]) => at += 2,
            (_, [b'<', b'<', ..]) if is_code && !text.starts_with("$((") => {
                let tag = text[at + 2..].trim_start_matches(['-', ' ', '\'', '"', '\\']);
                here_end = Some(&tag[..name_length(tag)]).filter(|tag| is_name(tag));
            }
            (_, [b'\n', ..]) if is_code => {
                if let Some(tag) = here_end.take() {
                    let is_end = |line: &&str| line.trim_ascii().split(')').next() == Some(tag);
                    let line = text[at..].lines().find(is_end)?;
                    at = line.as_ptr() as usize - text.as_ptr() as usize;
                }
            }
            _ => {}
        }
        at += 1;
        if awaited.is_empty() {
            return Some(at);
        }
    }
}

/// The place of the first of these bytes that no quotation or expansion hides.
pub fn find(text: &str, is_wanted: impl Fn(u8) -> bool) -> Option<usize> {
    let mut at = 0;
    loop {
        at += match text.as_bytes().get(at..)? {
            [] => return None,
            [byte, ..] if is_wanted(*byte) => return Some(at),
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', ..] => 2,
            [b'"' | b'\'' | b'`', ..] | [b'$', b'(' | b'{' | b'\'', ..] => closed(&text[at..])?,
            _ => 1,
        };
    }
}

/// The words of an array or a test, without comments.
pub fn split(text: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text.trim_ascii_start());
    while !rest.is_empty() {
        let is_comment = rest.starts_with('#');
        let end = if is_comment { rest.find('\n') } else { find(rest, |byte| byte.is_ascii_whitespace()) };
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        words.extend(Some(word).filter(|word| !is_comment && word.trim_ascii_end() != "\\"));
        rest = after.trim_ascii_start();
    }
    words
}

/// `name[subscript]+=value`.
pub struct Assigning<'a> {
    pub name: &'a str,
    pub subscript: Option<&'a str>,
    pub appends: bool,
    pub value: &'a str,
}

pub fn assigning(word: &str) -> Option<Assigning<'_>> {
    let (name, rest) = word.split_at(name_length(word));
    let (subscript, rest) = subscripted(rest)?;
    let value = rest.strip_prefix("+=").or(rest.strip_prefix('='))?;
    is_name(name).then(|| Assigning { name, subscript, appends: rest.starts_with('+'), value })
}

pub(super) fn is_assignment(word: &str) -> bool {
    assigning(word).is_some_and(|assigning| assigning.subscript.is_none())
}

/// What lies between the quotes, if the word begins and ends with one.
pub fn unquoted(word: &str) -> &str {
    ['"', '\''].iter().find_map(|&quote| word.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(word)
}

/// The last part of a word that is a path.
pub fn file_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word).trim_matches(['"', '\''])
}
