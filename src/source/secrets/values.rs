//! What follows a secret's name, on its line and on those below.

use std::iter::Peekable;
use std::str::Lines;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::names::{Secrecy, is_about_one, is_secret_name, secrecy};
use super::syntax::{bare, entry, indentation, is_in_name, is_quote, joined, opens_block, range_of};

/// How many lines that are not indented under its name a value may run over.
const MOST_STRAY_LINES: usize = 100;
/// How many bytes may part `name: PASSWORD` from its `value`.
const PAIR_REACH: usize = 200;
/// How many bytes of a value decide whether it is harmless.
const JUDGED: usize = 200;

static NEXT_ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)(?:,?\s+["']?|,\\?["'])[\w.-]+\\?["']?[=:]"#).expect("the pattern is a constant under test")
});

/// In a log, names also stand in sentences, and what follows a secret is worth reading.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    File,
    Log,
}

/// A name in its line.
struct Place<'a> {
    name: &'a str,
    before: &'a str,
    after: &'a str,
    /// Nothing but indentation, a dash or a quote stands before it.
    is_first: bool,
    is_prose: bool,
    style: Style,
}

/// `also` has names that are secret in this text only.
pub fn find<'a>(text: &'a str, style: Style, also: &FxHashSet<&str>, found: &mut Vec<&'a str>) {
    let (mut lines, mut pair_ends) = (text.lines().peekable(), 0);
    while let Some(line) = lines.next() {
        let content = line.trim_start_matches(|c: char| c.is_whitespace() || is_quote(c) || c == '-');
        let is_prose = style == Style::Log || content.starts_with(['#', ';']) || content.starts_with("//");
        let (mut at, lead) = (0, line.len() - content.len());
        while let Some(start) = line[at..].find(is_in_name).map(|found| at + found) {
            at = line[start..].find(|c| !is_in_name(c)).map_or(line.len(), |length| start + length);
            let (name, before, after) = (&line[start..at], &line[..start], &line[at..]);
            let place = Place { name, before, after, is_first: start <= lead && !is_prose, is_prose, style };
            let offset = range_of(text, name).start;
            if name == "name" {
                let named = place
                    .assigned()
                    .and_then(|value| value.trim_start_matches(is_quote).split(|c| !is_in_name(c)).next());
                pair_ends = if named.is_some_and(is_secret_name) { offset + PAIR_REACH } else { 0 };
            }
            let is_told = also.contains(name) || (name == "value" && offset < pair_ends);
            let Some(value) = place.secret(if is_told { Secrecy::Assigned } else { secrecy(name) }) else { continue };
            found.push(value);
            at = at.max(range_of(line, value).end);
            if !is_prose && line[at..].trim().is_empty() {
                place.below(text, value, &mut lines, found);
            }
        }
    }
}

impl<'a> Place<'a> {
    /// The rest of the line after `:`, `=` or the end of an XML tag.
    fn assigned(&self) -> Option<&'a str> {
        let rest = self.after.trim_start_matches(|c| is_quote(c) || matches!(c, '\\' | ']')).trim_start();
        let tag = || rest.strip_prefix('>').filter(|_| self.before.ends_with('<'));
        rest.strip_prefix("=>").or_else(|| rest.strip_prefix([':', '=', '：'])).or_else(tag).map(str::trim)
    }

    /// The secret on this line. It is empty where it may stand below.
    fn secret(&self, secrecy: Secrecy) -> Option<&'a str> {
        if secrecy == Secrecy::None {
            return self.run_together();
        }
        let Some(value) = self.assigned() else { return self.run_together().or_else(|| self.unassigned(secrecy)) };
        let digits = self.after.strip_prefix(':').map(|port| port.bytes().take_while(u8::is_ascii_digit).count());
        if self.before.ends_with(['/', '@', ',']) && matches!(digits, Some(2..=5)) {
            return None;
        }
        // The installer repeats the value that it refuses.
        let value = value.strip_prefix("Invalid value:").map_or(value, str::trim_start);
        // A value that is let through is searched for names in its turn, so only its opening is judged.
        let opening = self.reach(&value[..value.floor_char_boundary(JUDGED)]);
        let is_sentence = self.style == Style::Log
            && self.after.starts_with(": ")
            && is_word(opening)
            && (opening == "Required" || !self.name.to_ascii_lowercase().contains("pass"));
        (!is_sentence && secrecy.covers(opening)).then(|| self.reach(value))
    }

    fn reach(&self, value: &'a str) -> &'a str {
        if self.is_first { value } else { extent(value, self.style) }
    }

    /// `password hunter2`: a directive, an option, a sentence, or a line that has lost its sign.
    fn unassigned(&self, secrecy: Secrecy) -> Option<&'a str> {
        let is_variable = self.name.contains('_');
        let tells = secrecy == Secrecy::Certain || (secrecy == Secrecy::Assigned && is_variable && self.is_first);
        let is_of_nginx = ["proxy_pass", "grpc_pass", "fastcgi_pass", "uwsgi_pass"].contains(&self.name);
        let is_apart = self.after.chars().next().is_none_or(|c| c.is_whitespace() || is_quote(c) || c == '\\');
        if !tells || is_of_nginx || self.before.ends_with(['/', '$']) || !(is_apart || self.is_first) {
            return None;
        }
        let value = self.after.trim();
        if self.is_first {
            return Some(value);
        }
        let is_option = self.name.starts_with('-');
        // An option in a list of strings is followed by the end of its own.
        let closing = |c| is_quote(c) || matches!(c, '\\' | ',');
        let value = match self.after.starts_with(closing) {
            true if is_option => self.after.trim_start_matches(|c| is_quote(c) || c == '\\').strip_prefix(',')?.trim(),
            true if self.before.ends_with(is_quote) || self.after.chars().nth(1).is_none_or(|c| ", :".contains(c)) => {
                return None;
            }
            _ => value,
        };
        if !self.is_prose && !is_option && (is_variable || self.name.ends_with("password")) {
            return Some(extent(value, Style::File))
                .filter(|value| !value.starts_with(['}', '|']) && !value.is_empty());
        }
        let word = extent(value.strip_prefix("is ").unwrap_or(value), Style::Log);
        let is_argument = !self.is_prose && (word.starts_with(is_quote) || word.ends_with(';'));
        (!word.is_empty() && (is_option || is_argument || !is_word(word))).then_some(word)
    }

    /// `passwordhunter2`, which has lost what parted the two.
    fn run_together(&self) -> Option<&'a str> {
        const SHORTEST: usize = 6;
        if !self.is_first && !self.name.contains('_') {
            return None;
        }
        let tail = ["password", "Password", "PASSWORD", "Secret", "_secret", "_pass", "_key", "_token"]
            .iter()
            .find_map(|word| Some(self.name.split_once(word)?.1))?;
        let is_value = tail.len() >= SHORTEST && tail.contains(|c: char| c.is_ascii_digit()) && !tail.contains('_');
        let is_alone = !self.is_first || self.after.trim().is_empty();
        (is_value && is_alone && self.assigned().is_none()).then_some(tail)
    }

    /// The lines that go on with a value: those under its name, and those that a slip has put beside it.
    fn below(&self, text: &'a str, value: &str, lines: &mut Peekable<Lines<'a>>, found: &mut Vec<&'a str>) {
        let column = self.before.trim_end_matches(is_quote).len();
        let is_block = opens_block(value);
        let is_assigned = self.assigned().is_some();
        let mut is_awaited = (value.is_empty() && is_assigned) || is_block || value.ends_with('\\');
        let is_yaml = self.is_first && self.after.starts_with(':');
        let (mut open, mut strays, mut block) = (Open::after(value), 0, None);
        while let Some(&line) = lines.peek() {
            let (content, depth) = (line.trim(), indentation(line));
            let is_item = value.is_empty() && depth == column && content.starts_with("- ");
            let is_nested = self.is_first && (depth > column || is_item);
            if !is_nested && !content.is_empty() {
                let is_entry = entry(content).is_some() && !content.starts_with(|c| is_quote(c) || c == '{');
                let is_structure = content == "---" || content.starts_with(['[', '#']) || content.starts_with("{%");
                let is_fragment = is_yaml && !content.contains(' ') && content.contains(char::is_alphanumeric);
                let belongs = is_awaited || open.is_open() || is_fragment;
                if !belongs || is_entry || is_structure || strays == MOST_STRAY_LINES {
                    break;
                }
                strays += 1;
            }
            lines.next();
            match entry(content) {
                _ if content.is_empty() => continue,
                _ if is_block => block = Some(joined(text, block.unwrap_or(content), content)),
                Some((name, _)) if is_nested && is_about_one(name) => {}
                Some((_, value)) if is_nested => found.push(value),
                _ => found.push(content),
            }
            open = if is_awaited { Open::after(content) } else { open.then(content) };
            is_awaited = content.ends_with('\\');
        }
        found.extend(block);
    }
}

/// What a value has opened and not yet closed.
#[derive(Clone, Copy)]
enum Open {
    Quote(char),
    Brackets(usize),
}

impl Open {
    fn after(value: &str) -> Self {
        match value.chars().next() {
            Some(quote @ ('"' | '\'')) => Self::Quote(quote).then(&value[1..]),
            Some('{' | '[') => Self::Brackets(1).then(&value[1..]),
            _ => Self::Brackets(0),
        }
    }

    fn then(self, text: &str) -> Self {
        match self {
            Self::Quote(quote) if text.contains(quote) => Self::Brackets(0),
            Self::Brackets(depth @ 1..) => Self::Brackets(
                (depth + text.matches(['{', '[']).count()).saturating_sub(text.matches(['}', ']']).count()),
            ),
            _ => self,
        }
    }

    fn is_open(self) -> bool {
        !matches!(self, Self::Brackets(0))
    }
}

/// The value at the start of the text, among others on its line. Where its end is in doubt, it is all of the text.
fn extent(text: &str, style: Style) -> &str {
    let ends_at = |end: &usize| {
        let rest = &text[*end..];
        let sentence_goes_on =
            style == Style::Log && rest.strip_prefix(": ").is_some_and(|it| it.starts_with(char::is_alphabetic));
        rest.is_empty() || sentence_goes_on || rest.starts_with([',', '}', ']', ')', ';', '>', '/', ' ', '\t'])
    };
    let body = text.trim_start_matches('\\');
    let end = match body.chars().next() {
        Some(opening) if is_quote(opening) => {
            let start = range_of(text, body).start + opening.len_utf8();
            let closes = |c: char| c == opening || (is_quote(c) && !opening.is_ascii());
            let ends = text[start..].match_indices(closes).map(|(at, quote)| (start + at, start + at + quote.len()));
            let is_escaped = |at: usize| body.len() == text.len() && text[..at].ends_with('\\');
            ends.filter(|&(at, _)| !is_escaped(at)).map(|(_, end)| end).find(ends_at)
        }
        Some('{' | '[') => closing_bracket(text).filter(ends_at),
        _ if style == Style::Log => text.find(char::is_whitespace),
        _ => NEXT_ENTRY.find(text.as_bytes()).map(|next| next.start()),
    };
    &text[..end.unwrap_or(text.len())]
}

/// The offset after the bracket that closes the first.
fn closing_bracket(text: &str) -> Option<usize> {
    let (mut depth, mut is_in_string) = (0_usize, false);
    let closes = |byte| {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'{' | b'[' if !is_in_string => depth += 1,
            b'}' | b']' if !is_in_string => depth -= 1,
            _ => {}
        }
        depth == 0 && byte != b'\\'
    };
    text.bytes().position(closes).map(|at| at + 1)
}

/// A word of a sentence, the name of a resource or an address, as opposed to what may be a password.
fn is_word(word: &str) -> bool {
    let word = bare(word).trim_end_matches([':', '.', ')']);
    let is_address = word.contains('.') && word.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | ':'));
    let is_resource = word.contains(['-', '/', '.']);
    let is_plain = |c: char| c.is_ascii_lowercase() || "-/._".contains(c) || (is_resource && c.is_ascii_digit());
    is_address || word.trim_start_matches(|c: char| c.is_ascii_uppercase() || c == '(').chars().all(is_plain)
}
