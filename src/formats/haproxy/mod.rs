//! HAProxy's configuration: lines of words, under `.if` blocks.

pub mod keywords;
pub mod values;

use std::borrow::Cow;

use crate::finding::Defect;
use crate::source::{ByteSet, File, Span, limits, placeholder, words};

#[derive(Clone, Debug)]
pub struct Word<'a> {
    /// Without its quotes and escapes.
    pub text: Cow<'a, str>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Line<'a> {
    /// Never empty.
    pub words: Vec<Word<'a>>,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Live,
    /// Under a condition that only the running program can decide, or cut short by a stray quote.
    Uncertain,
    /// A comment that reads like a section, a `server`, a `bind` or a line with a password.
    CommentedOut,
}

impl Word<'_> {
    /// Whether it holds a placeholder or an environment variable.
    pub fn is_marked(&self) -> bool {
        placeholder::is_marked(&self.text)
    }
}

impl<'a> Line<'a> {
    pub fn keyword(&self) -> &str {
        &self.words[0].text
    }

    /// The word at a position, the keyword being 0; empty past the end.
    pub fn text(&self, position: usize) -> &str {
        self.words.get(position).map_or("", |word| &word.text)
    }

    pub fn after(&self, position: usize) -> &[Word<'a>] {
        self.words.get(position + 1..).unwrap_or_default()
    }

    /// The words from the last `if` or `unless` on; none if the line has neither.
    pub fn condition(&self) -> &[Word<'a>] {
        let start = self.words.iter().rposition(|word| matches!(&*word.text, "if" | "unless"));
        start.map_or(&[], |start| &self.words[start..])
    }

    pub fn span(&self) -> Span {
        self.words[0].span.to(self.words[self.words.len() - 1].span)
    }
}

/// One `.if` block. None stands for "only the running program can tell".
struct Block {
    span: Span,
    is_taken: Option<bool>,
    earlier_was_taken: Option<bool>,
}

/// The lines that HAProxy may read. Those in a branch that is never taken are left out.
pub fn parse<'a>(file: &'a File, defects: &mut Vec<Defect>) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    let mut blocks: Vec<Block> = Vec::new();
    for text in words::lines(&file.text).map(str::trim_ascii) {
        if let Some(comment) = text.strip_prefix('#') {
            lines.extend(commented_out(file, comment));
            continue;
        }
        let (words, open_quote) = split(file, text);
        if words.is_empty() {
            continue;
        }
        let mut line = Line { words, standing: Standing::Live };
        if line.keyword().starts_with('.') && !line.words[0].is_marked() {
            defects.extend(direct(&line, &mut blocks));
            if blocks.len() > limits::NESTING {
                defects.push(Defect::over_limit("nested `.if` blocks", limits::NESTING, line.span()));
                lines.push(Line { standing: Standing::Uncertain, ..line });
                return lines;
            }
            continue;
        }
        if blocks.iter().any(|block| block.is_taken == Some(false)) {
            continue;
        }
        if let Some(quote) = open_quote.filter(|_| !line.words[0].is_marked()) {
            let help = "HAProxy would not start, and log `unmatched quote`. Close the quote, or put a `\\` before it.";
            defects.push(
                Defect::of("haproxy/unclosed-quote", "a quote is never closed", quote, "it opens here").help(help),
            );
        }
        if open_quote.is_some() || blocks.iter().any(|block| block.is_taken.is_none()) {
            line.standing = Standing::Uncertain;
        }
        lines.push(line);
    }
    defects.extend(blocks.last().map(|block| {
        Defect::of("haproxy/unbalanced-if", "this `.if` has no `.endif`", block.span, "the block opens here")
            .help("HAProxy would not start. End the block with `.endif`.")
    }));
    lines
}

fn commented_out<'a>(file: &'a File, comment: &'a str) -> Option<Line<'a>> {
    let text = from_server(comment).unwrap_or_else(|| comment.trim_start_matches(['#', ' ', '\t']));
    let keyword = text.split_ascii_whitespace().next()?;
    matches!(keyword, "server" | "bind" | "frontend" | "backend" | "listen" | "stats" | "user")
        .then(|| Line { words: split(file, text).0, standing: Standing::CommentedOut })
}

/// A comment from its `server NAME HOST:PORT` on, whatever remark stands before that.
fn from_server(comment: &str) -> Option<&str> {
    comment.match_indices("server").map(|(at, _)| comment.split_at(at)).take(8).find_map(|(remark, rest)| {
        let mut words = rest.split_ascii_whitespace();
        let is_word = words.next() == Some("server") && !remark.ends_with(char::is_alphanumeric);
        let (_, port) = words.nth(1)?.rsplit_once(':')?;
        (is_word && port.parse::<u16>().is_ok()).then_some(rest)
    })
}

fn direct(line: &Line<'_>, blocks: &mut Vec<Block>) -> Option<Defect> {
    let span = line.span();
    let condition = match line.after(0) {
        [] => Some(false),
        [word] => word.text.parse::<i64>().ok().map(|number| number != 0),
        _ => None,
    };
    let refused = |code, message: String| Some(Defect::of(code, message, span, "HAProxy stops here"));
    let is_reached = blocks.iter().all(|block| block.is_taken == Some(true));
    match (line.keyword(), blocks.last_mut()) {
        (".if", _) => blocks.push(Block { span, is_taken: condition, earlier_was_taken: Some(false) }),
        (keyword @ (".elif" | ".else"), Some(block)) => {
            block.earlier_was_taken = match (block.earlier_was_taken, block.is_taken) {
                (Some(true), _) | (_, Some(true)) => Some(true),
                (Some(false), taken) => taken,
                (None, _) => None,
            };
            block.is_taken = match (block.earlier_was_taken, if keyword == ".else" { Some(true) } else { condition }) {
                (Some(true), _) | (_, Some(false)) => Some(false),
                (Some(false), condition) => condition,
                (None, _) => None,
            };
        }
        (".endif", Some(_)) => drop(blocks.pop()),
        (keyword @ (".elif" | ".else" | ".endif"), None) => {
            return refused("haproxy/unbalanced-if", format!("`{keyword}` has no `.if`"));
        }
        (".alert", _) if is_reached => {
            return refused("haproxy/alert", "`.alert` keeps HAProxy from starting".to_owned());
        }
        (".alert" | ".diag" | ".notice" | ".warning", _) => {}
        (keyword, _) => return refused("haproxy/unknown-directive", format!("HAProxy has no directive `{keyword}`")),
    }
    None
}

/// The words of a slice of the file, up to any comment, and a quote that is left open.
pub fn split<'a>(file: &'a File, text: &'a str) -> (Vec<Word<'a>>, Option<Span>) {
    static MEANINGFUL: ByteSet = ByteSet::of(b"\\\"'# \t\r<{$");
    let bytes = text.as_bytes();
    let mut words = Vec::with_capacity(4);
    let mut quote: Option<usize> = None;
    let mut at = 0;
    while let Some(blanks) = bytes[at..].iter().position(|byte| !byte.is_ascii_whitespace()) {
        at += blanks;
        let (start, mut is_plain) = (at, true);
        loop {
            at = MEANINGFUL.find(text, at).unwrap_or(bytes.len());
            let Some(&byte) = bytes.get(at) else { break };
            let open = quote.map(|quote| bytes[quote]);
            match byte {
                b'\\' if open != Some(b'\'') => (at, is_plain) = ((at + 1).min(bytes.len() - 1), false),
                _ if open == Some(byte) => quote = None,
                _ if open.is_some() => {}
                b'"' | b'\'' => (quote, is_plain) = (Some(at), false),
                // `###DOMAIN` is a placeholder, where a comment would cut a word short.
                b'#' if words.len() < 3 && is_hashed_placeholder(&bytes[at..]) => at += 2,
                b'#' | b' ' | b'\t' | b'\r' => break,
                b'<' | b'{' | b'$' => at = placeholder::enclosed_at(text, at).map_or(at, |range| range.end - 1),
                _ => {}
            }
            at += 1;
        }
        if at == start {
            break;
        }
        let raw = &text[start..at];
        words.push(Word { text: if is_plain { raw.into() } else { unquote(raw).into() }, span: file.span_of(raw) });
    }
    (words, quote.map(|at| file.span_of(&text[at..=at])))
}

fn is_hashed_placeholder(bytes: &[u8]) -> bool {
    let Some(name) = bytes.strip_prefix(b"###") else { return false };
    name.iter().take_while(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()).count() > 1
        && name.iter().find(|byte| !byte.is_ascii_alphanumeric()).is_some_and(|byte| b"_#:".contains(byte))
}

fn unquote(raw: &str) -> String {
    let mut text = String::with_capacity(raw.len());
    let mut quote = None;
    let mut characters = raw.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' if quote != Some('\'') => {
                text.push(characters.next_if(|next| matches!(next, ' ' | '#' | '\\' | '"' | '\'')).unwrap_or('\\'));
            }
            _ if quote == Some(character) => quote = None,
            '"' | '\'' if quote.is_none() => quote = Some(character),
            _ => text.push(character),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    fn read(text: &str) -> (Vec<String>, Vec<String>) {
        let sources = Sources::default();
        let mut defects = Vec::new();
        let lines = parse(sources.add("haproxy.cfg".to_owned(), text.into()), &mut defects);
        let spell = |line: &Line<'_>| {
            let words: Vec<&str> = line.words.iter().map(|word| &*word.text).collect();
            format!("{:?} {}", line.standing, words.join("|"))
        };
        (lines.iter().map(spell).collect(), defects.into_iter().map(|defect| defect.message).collect())
    }

    #[test]
    fn quotes_escapes_comments_and_placeholders_shape_words() {
        let (lines, defects) =
            read("a \"b #c\"d e\\ f 'g\\' <h i>:1 é\\é j#k\r\nl ###MY_IP:1\n## server x y\n# prose\n");
        assert_eq!(lines, ["Live a|b #cd|e f|g\\|<h i>:1|é\\é|j", "Live l|###MY_IP:1", "CommentedOut server|x|y"]);
        assert!(defects.is_empty());
    }

    #[test]
    fn conditions_are_decided_where_they_are_numbers() {
        let (lines, _) = read(".if 0\na\n.elif 1\nb\n.else\nc\n.endif\n.if defined(X)\nd\n.else\ne\n.endif\nf\n");
        assert_eq!(lines, ["Live b", "Uncertain d", "Uncertain e", "Live f"]);
    }

    #[test]
    fn what_is_left_open_is_refused() {
        assert_eq!(read("a 'b\n").1, ["a quote is never closed"]);
        assert_eq!(read(".if 1\n").1, ["this `.if` has no `.endif`"]);
        assert_eq!(read(".endif\n").1, ["`.endif` has no `.if`"]);
    }
}
