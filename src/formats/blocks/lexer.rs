//! Words, braces and semicolons.

use crate::finding::Defect;
use crate::source::{File, Span, limits, placeholder};

/// What sets one such language apart. `#` begins a comment in all of them.
#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    /// Who reads the file, for messages.
    pub program: &'static str,
    /// `//` and `/* */` are comments too.
    pub c_comments: bool,
    /// A statement goes on after a block, to its `;`. Otherwise a block ends it.
    pub semicolon_after_block: bool,
    /// Single quotes quote too, and `#`, `}` and quotes are plain characters within a word.
    pub shell_words: bool,
    /// Characters that are words by themselves.
    pub punctuation: &'static [u8],
    /// Whether a statement may begin with this word. Only then is a `;` all that it lacks.
    pub knows: fn(&str) -> bool,
    /// What the braces hold that follow these words.
    pub braces: fn(&[Word<'_>]) -> Braces,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Braces {
    Statements,
    /// The same, and a `;` may follow them.
    StatementsAndSemicolon,
    /// Text in another language, which is passed over.
    Text,
    /// The same, within a statement that goes on to its `;`.
    Value,
}

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    /// Without its quotes; escapes are left as written.
    pub text: &'a str,
    /// Of `text`.
    pub span: Span,
    pub quoted: bool,
}

impl Word<'_> {
    /// With its quotes.
    pub fn outer_span(&self) -> Span {
        let quote = usize::from(self.quoted);
        Span::new(self.span.file, self.span.start() - quote..self.span.end() + quote)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Token<'a> {
    Word(Word<'a>),
    Open(Span),
    Close(Span),
    Semicolon(Span),
}

pub(super) struct Lexer<'a, 's> {
    file: &'a File,
    syntax: &'s Syntax,
    at: usize,
    tokens: usize,
    peeked: Option<Token<'a>>,
    pub comments: Vec<Span>,
    pub defect: Option<Defect>,
}

impl<'a, 's> Lexer<'a, 's> {
    pub fn new(file: &'a File, syntax: &'s Syntax) -> Self {
        Self { file, syntax, at: 0, tokens: 0, peeked: None, comments: Vec::new(), defect: None }
    }

    pub fn peek(&mut self) -> Option<Token<'a>> {
        self.peeked = self.next();
        self.peeked
    }

    pub fn next(&mut self) -> Option<Token<'a>> {
        self.peeked.take().or_else(|| {
            self.tokens += 1;
            if self.tokens == limits::TOKENS {
                let place = self.file.line_at(self.at).span.part(0..1);
                self.give_up(Defect::over_limit("words and signs", limits::TOKENS, place));
            }
            self.scan()
        })
    }

    pub fn report(&mut self, defect: Defect) {
        self.defect.get_or_insert(defect);
    }

    /// Reports a defect and reads no further.
    pub fn give_up(&mut self, defect: Defect) {
        self.report(defect);
        self.at = self.file.text.len();
    }

    fn rest(&self) -> &'a [u8] {
        &self.file.text.as_bytes()[self.at..]
    }

    fn take(&mut self, length: usize) -> Span {
        self.at += length;
        self.file.span(self.at - length..self.at)
    }

    fn scan(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let start = self.at;
        match *self.rest().first()? {
            b'{' if self.placeholder_end().is_none() => return Some(Token::Open(self.take(1))),
            b'}' => return Some(Token::Close(self.take(1))),
            b';' => return Some(Token::Semicolon(self.take(1))),
            b'"' => return Some(self.quoted(b'"')),
            b'\'' if self.syntax.shell_words => return Some(self.quoted(b'\'')),
            byte if self.syntax.punctuation.contains(&byte) => self.at += 1,
            _ => self.skip_word(),
        }
        Some(self.word(start, self.at, false))
    }

    fn word(&self, start: usize, end: usize, quoted: bool) -> Token<'a> {
        Token::Word(Word { text: &self.file.text[start..end], span: self.file.span(start..end), quoted })
    }

    fn skip_blanks(&mut self) {
        loop {
            self.at += self.rest().iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            let rest = self.rest();
            let to_line_end = || memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            let length = match rest {
                [b'#', ..] => to_line_end(),
                [b'/', b'/', ..] if self.syntax.c_comments => to_line_end(),
                [b'/', b'*', inside @ ..] if self.syntax.c_comments => match memchr::memmem::find(inside, b"*/") {
                    Some(length) => length + 4,
                    None => {
                        self.unclosed("blocks/unclosed-comment", "comment", 2);
                        rest.len()
                    }
                },
                _ => return,
            };
            let comment = self.take(length);
            self.comments.push(comment);
        }
    }

    fn skip_word(&mut self) {
        loop {
            if let Some(end) = self.placeholder_end() {
                self.at = end;
                continue;
            }
            self.at += match self.rest() {
                [] | [b';' | b'{', ..] => return,
                [b'\\', _, ..] if self.syntax.shell_words => 2,
                [b'}' | b'#' | b'"', ..] if !self.syntax.shell_words => return,
                [b'/', b'/' | b'*', ..] if self.syntax.c_comments => return,
                [byte, ..] if byte.is_ascii_whitespace() || self.syntax.punctuation.contains(byte) => return,
                _ => 1,
            };
        }
    }

    /// `{{ a; }; }` is two blocks, and no placeholder.
    fn placeholder_end(&self) -> Option<usize> {
        let range = placeholder::enclosed_at(&self.file.text, self.at)?;
        (!self.file.text.as_bytes()[range.clone()].contains(&b';')).then_some(range.end)
    }

    fn quoted(&mut self, quote: u8) -> Token<'a> {
        let (bytes, start) = (self.file.text.as_bytes(), self.at + 1);
        let mut end = start;
        while bytes.get(end).is_some_and(|&byte| byte != quote) {
            end = placeholder::enclosed_at(&self.file.text, end)
                .filter(|_| bytes[end] == b'{')
                .map_or(end + if bytes[end] == b'\\' { 2 } else { 1 }, |range| range.end);
        }
        let line_end = memchr::memchr(b'\n', &bytes[start..end.min(bytes.len())]).map(|length| start + length);
        // A string that runs into a word on a later line has met the opening quote of another.
        let runs_on = line_end.is_some() && bytes.get(end + 1).is_some_and(|b| b.is_ascii_alphanumeric() || *b == b'/');
        if end >= bytes.len() || runs_on {
            self.unclosed("blocks/unclosed-quote", "quote", 1);
            let line = &bytes[start..line_end.unwrap_or(bytes.len())];
            self.at = start + line.iter().position(|byte| b";{".contains(byte)).unwrap_or(line.len());
            return self.word(start, self.at, false);
        }
        self.at = end + 1;
        self.word(start, end, true)
    }

    fn unclosed(&mut self, code: &'static str, what: &str, length: usize) {
        let span = self.file.span(self.at..self.at + length);
        let help = format!("{} refuses the file and does not start. Close the {what}.", self.syntax.program);
        self.report(Defect::of(code, format!("this {what} is never closed"), span, "it opens here").help(help));
    }
}
