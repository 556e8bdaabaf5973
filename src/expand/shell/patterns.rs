//! Wildcard patterns and POSIX regular expressions.

use regex::{Regex, RegexBuilder};

use super::machine::Machine;
use crate::expand::traced::Traced;
use crate::source::placeholder;

/// `or`, where a side may be unknown.
pub fn either(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(true) || b == Some(true) { Some(true) } else { a.and(b) }
}

pub fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(['*', '?', '['])
}

/// Whether a wildcard pattern matches the whole text.
pub fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text, mut star) = (pattern, text, None::<(&str, &str)>);
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            (pattern, star) = (rest, Some((rest, text)));
            continue;
        }
        let mut letters = text.chars();
        match letters.next().map(|letter| after_one(pattern, letter)) {
            None => return pattern.is_empty(),
            Some(Some(rest)) => (pattern, text) = (rest, letters.as_str()),
            Some(None) => {
                let Some((rest, tried)) = star else { return false };
                (pattern, text) = (rest, &tried[tried.ceil_char_boundary(1)..]);
                star = Some((pattern, text));
            }
        }
    }
}

/// The rest of the pattern, if its first item matches the letter.
fn after_one(pattern: &str, letter: char) -> Option<&str> {
    let mut items = pattern.chars();
    let is_match = match items.next()? {
        '?' => true,
        '\\' => items.next() == Some(letter),
        '[' if let Some(end) = bracket_length(pattern) => {
            let set = &pattern[1..end - 1];
            let negated = set.strip_prefix(['!', '^']);
            let is_in = members(negated.unwrap_or(set)).contains(&letter);
            return (is_in != negated.is_some()).then(|| &pattern[end..]);
        }
        own => own == letter,
    };
    is_match.then_some(items.as_str())
}

/// The length of the `[…]` that a pattern begins with.
pub fn bracket_length(pattern: &str) -> Option<usize> {
    let mut at = 1 + usize::from(pattern[1..].starts_with(['!', '^']));
    at += usize::from(pattern[at..].starts_with(']'));
    loop {
        let rest = &pattern.as_bytes()[at..];
        at += match rest {
            [] => return None,
            [b']', ..] => return Some(at + 1),
            [b'[', b':', ..] => memchr::memmem::find(rest, b":]")? + 2,
            _ => 1,
        };
    }
}

/// The letters of a set such as `a-f[:digit:]`, in its order.
pub fn members(mut set: &str) -> Vec<char> {
    const CLASSES: [(&str, &str); 8] = [
        ("[:lower:]", "a-z"),
        ("[:upper:]", "A-Z"),
        ("[:digit:]", "0-9"),
        ("[:alpha:]", "A-Za-z"),
        ("[:alnum:]", "0-9A-Za-z"),
        ("[:xdigit:]", "0-9A-Fa-f"),
        ("[:space:]", "\t-\r "),
        ("[:blank:]", "\t "),
    ];
    let mut letters = Vec::new();
    while let Some(first) = set.chars().next() {
        if let Some((name, class)) = CLASSES.iter().find(|(name, _)| set.starts_with(name)) {
            letters.extend(members(class));
            set = &set[name.len()..];
        } else if let [from @ ..0x80, b'-', to @ ..0x80, ..] = *set.as_bytes() {
            letters.extend((from..=to).map(char::from));
            set = &set[3..];
        } else {
            letters.push(first);
            set = &set[first.len_utf8()..];
        }
    }
    letters
}

/// In the syntax of the `regex` crate.
fn translated(expression: &str, is_extended: bool) -> String {
    const SIGNS: &str = "(){}|+?";
    let (mut out, mut rest) = (String::new(), expression);
    while let Some(letter) = rest.chars().next() {
        let mut length = letter.len_utf8();
        let is_first = out.is_empty() || (out.ends_with(['(', '|']) && !out[..out.len() - 1].ends_with('\\'));
        let literal = |letter: char| regex::escape(&letter.to_string());
        out += &match (letter, rest[length..].chars().next()) {
            ('\\', Some(next)) => {
                length += next.len_utf8();
                match next {
                    _ if SIGNS.contains(next) && !is_extended => next.to_string(),
                    '<' | '>' | 'b' => "\\b".to_owned(),
                    _ if "nrtsSwW123456789".contains(next) => format!("\\{next}"),
                    _ => literal(next),
                }
            }
            ('[', _) if let Some(end) = bracket_length(rest) => {
                length = end;
                let set = rest[1..end - 1].replace("\\t", "\t").replace("\\n", "\n");
                let negated = set.strip_prefix('^');
                let letters: String = members(negated.unwrap_or(&set)).into_iter().map(literal).collect();
                format!("[{}{letters}]", if negated.is_some() { "^" } else { "" })
            }
            ('*', _) if is_first || out == "^" => literal(letter),
            ('^', _) if !is_extended && !is_first => literal(letter),
            ('$', Some(_)) if !is_extended && !rest[1..].starts_with("\\)") && !rest[1..].starts_with("\\|") => {
                literal(letter)
            }
            _ if SIGNS.contains(letter) && !is_extended => literal(letter),
            _ => letter.to_string(),
        };
        rest = &rest[length..];
    }
    out
}

impl Machine<'_, '_> {
    pub fn fits(&mut self, pattern: &str, text: &Traced) -> Option<bool> {
        let is_known = !text.is_unknown() && !placeholder::is_unrendered(pattern);
        let is_extended = ["@(", "+(", "!(", "?(", "*("].iter().any(|group| pattern.contains(group));
        let may_try = is_known && !is_extended && self.spend(1 + pattern.len() * text.len() / 256);
        if pattern == "*" { Some(true) } else { may_try.then(|| matches(pattern, text.as_str())) }
    }

    /// None for one that has a hole, or that the `regex` crate cannot match.
    pub fn expression(&mut self, expression: &str, is_extended: bool, ignores_case: bool) -> Option<Regex> {
        const COMPILED_BYTES: usize = 1 << 18;
        if placeholder::is_unrendered(expression) || !self.spend(expression.len()) {
            return None;
        }
        let source = format!("(?s{}){}", if ignores_case { "i" } else { "" }, translated(expression, is_extended));
        let compile = |source: &String| {
            self.steps += 500;
            RegexBuilder::new(source).size_limit(COMPILED_BYTES).dfa_size_limit(COMPILED_BYTES / 8).build().ok()
        };
        self.expressions.entry(source).or_insert_with_key(compile).clone()
    }
}
