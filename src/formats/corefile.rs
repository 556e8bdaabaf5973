//! A Corefile: lines of words, of which one that ends in `{` opens a block.

use std::sync::LazyLock;

use super::programs::{Codes, Program, Words};
use crate::finding::Defect;
use crate::source::{File, Span, Spanned, built_in, embedded, limits, placeholder};

pub static PROGRAM: LazyLock<Program> = LazyLock::new(|| built_in(embedded!("policies/programs/coredns.toml")));

pub const CODES: Codes =
    Codes { removed: "coredns/removed-plugin", recent: "coredns/recent-plugin", unlisted: "coredns/unlisted-plugin" };

pub static PLUGINS: Words = Words::new(|| PROGRAM.list("plugins", "coredns/unknown-plugin"));
pub static TEMPLATE: Words = Words::new(|| PROGRAM.list("template", "coredns/invalid-setting"));

pub type Word<'a> = Spanned<&'a str>;

#[derive(Clone, Debug)]
pub struct Line<'a> {
    /// Without their quotes. Never empty.
    pub words: Vec<Word<'a>>,
    /// Its words as written, without the block.
    pub span: Span,
    pub opening: Option<Span>,
    pub body: Vec<Line<'a>>,
}

impl<'a> Line<'a> {
    pub fn name(&self) -> &'a str {
        self.words[0].value
    }

    pub fn arguments(&self) -> &[Word<'a>] {
        &self.words[1..]
    }

    /// The lines of its block that begin with this word.
    pub fn all<'l>(&'l self, name: &'l str) -> impl Iterator<Item = &'l Line<'a>> {
        self.body.iter().filter(move |line| line.name() == name)
    }
}

pub fn refused(code: &'static str, message: impl Into<String>, span: Span, label: &str, advice: &str) -> Defect {
    Defect::of(code, message, span, label).help(format!("CoreDNS would not start. {advice}"))
}

pub fn parse(file: &File) -> Result<Vec<Line<'_>>, Defect> {
    let unmatched = |message, span, advice| refused("coredns/unbalanced", message, span, "this one", advice);
    // The lines of the file, and then those of each block that is open.
    let mut levels: Vec<Vec<Line<'_>>> = vec![Vec::new()];
    let (mut at, mut is_fresh, mut ends_in_brace) = (0, true, false);
    for count in 0.. {
        let rest = file.text[at..].trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
        let Some(first) = rest.chars().next() else { break };
        let written = &rest[..token_length(rest)
            .ok_or_else(|| unmatched("a quote is never closed", file.span_of(&rest[..1]), "Close the quote."))?];
        let (span, depth) = (file.span_of(written), levels.len());
        at = span.end();
        if count > limits::TOKENS {
            return Err(Defect::over_limit("words", limits::TOKENS, span));
        } else if depth > limits::NESTING {
            return Err(Defect::over_limit("nested blocks", limits::NESTING, span));
        }
        let lines = &mut levels[depth - 1];
        match (written, lines.last_mut()) {
            _ if first == '#' => continue,
            // The zones of a server block may go on after a comma.
            ("\n", last) => {
                is_fresh |= depth > 1 || !last.is_some_and(|last| file.slice(last.span).ends_with(','));
                continue;
            }
            ("{", Some(last)) if last.opening.is_none() => {
                last.opening = Some(span);
                levels.push(Vec::new());
            }
            ("{", _) => return Err(unmatched("a `{` follows no zone or plugin", span, "Remove it.")),
            ("}", _) if depth == 1 => {
                let advice = "Remove it, or put a space before the `{` that it should close.";
                return Err(unmatched("a `}` closes no block", span, advice));
            }
            ("}", _) => close(&mut levels),
            (_, last) => {
                let value = if first == '"' { &written[1..written.len() - 1] } else { written };
                let word = file.span_of(value).holding(value);
                match last.filter(|_| !is_fresh) {
                    Some(last) => {
                        last.words.push(word);
                        last.span = last.span.to(span);
                    }
                    None => lines.push(Line { words: vec![word], span, opening: None, body: Vec::new() }),
                }
            }
        }
        (is_fresh, ends_in_brace) = (matches!(written, "{" | "}"), written == "}");
    }
    // CoreDNS takes a plugin's last brace for that of its server block too.
    if levels.len() == 2 && ends_in_brace {
        close(&mut levels);
    }
    match levels.iter().rev().nth(1).and_then(|lines| lines.last()?.opening) {
        Some(opening) => Err(unmatched("a `{` is never closed", opening, "Add the `}`, or restore the file's end.")),
        None => Ok(levels.swap_remove(0)),
    }
}

fn close(levels: &mut Vec<Vec<Line<'_>>>) {
    let body = levels.pop().unwrap_or_default();
    if let Some(owner) = levels.last_mut().and_then(|lines| lines.last_mut()) {
        owner.body = body;
    }
}

/// That of a line feed, a comment or a word. None for a quote that is never closed.
fn token_length(rest: &str) -> Option<usize> {
    match rest.as_bytes()[0] {
        b'\n' => Some(1),
        b'#' => Some(rest.find('\n').unwrap_or(rest.len())),
        b'"' => {
            let mut is_escaped = false;
            let is_end = |byte: u8| {
                let was_escaped = is_escaped;
                is_escaped = byte == b'\\' && !was_escaped;
                byte == b'"' && !was_escaped
            };
            rest.bytes().skip(1).position(is_end).map(|at| at + 2)
        }
        _ => {
            let mut enclosed_until = 0;
            let is_end = |&(at, c): &(usize, char)| {
                if at >= enclosed_until && matches!(c, '{' | '<') {
                    enclosed_until = placeholder::enclosed_at(rest, at).map_or(0, |range| range.end);
                }
                at >= enclosed_until && (c.is_whitespace() || c == '#')
            };
            Some(rest.char_indices().find(is_end).map_or(rest.len(), |(at, _)| at))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn blocks_quotes_and_comments_are_told_apart() {
        let sources = Sources::default();
        let text = "a,\r\nb\r\n{ # c\r\n t \"x \\\" {\" {{ y }} {\r\n  u#v\r\n }\r\n}";
        let lines = parse(sources.add("Corefile".into(), text.into())).unwrap();
        let words = |line: &Line<'_>| line.words.iter().map(|word| word.value).collect::<Vec<_>>().join("|");
        let read = [&lines[0], &lines[0].body[0], &lines[0].body[0].body[0]].map(words);
        assert_eq!(read, ["a,|b", "t|x \\\" {|{{ y }}", "u"]);
        let deep = parse(sources.add("Corefile".into(), "a {\n".repeat(50_000).into()));
        assert_eq!(deep.unwrap_err().code, "file/over-limit");
    }
}
