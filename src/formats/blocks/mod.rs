//! Languages of braces and semicolons, such as named.conf, dhcpd.conf and nginx.conf.

mod lexer;
#[cfg(test)]
mod tests;

pub use lexer::{Braces, Syntax, Word};
use lexer::{Lexer, Token};

use crate::finding::{Defect, Repair};
use crate::source::{File, Span, limits, placeholder};

#[derive(Debug)]
pub struct Statement<'a> {
    /// Empty if the statement is a bare block.
    pub words: Vec<Word<'a>>,
    pub blocks: Vec<Block<'a>>,
    /// From the first word to the closing `;` or `}`.
    pub span: Span,
    /// It is a placeholder with no `;`, which may stand for any statements.
    pub is_stand_in: bool,
}

#[derive(Debug)]
pub struct Block<'a> {
    pub statements: Vec<Statement<'a>>,
    /// How many of the statement's words come before it.
    pub after_words: usize,
    /// Braces included.
    pub span: Span,
}

#[derive(Debug)]
pub struct Parsed<'a> {
    pub statements: Vec<Statement<'a>>,
    /// Each with its marker, in order.
    pub comments: Vec<Span>,
    /// The first mistake only, since later ones mostly follow from it.
    pub defect: Option<Defect>,
}

impl<'a> Statement<'a> {
    pub fn keyword(&self) -> &'a str {
        self.word(0).unwrap_or_default()
    }

    pub fn word(&self, index: usize) -> Option<&'a str> {
        self.words.get(index).map(|word| word.text)
    }

    /// The words after the keyword.
    pub fn arguments(&self) -> &[Word<'a>] {
        self.words.get(1..).unwrap_or_default()
    }

    /// The statements of the first block.
    pub fn body(&self) -> &[Statement<'a>] {
        self.blocks.first().map_or(&[], |block| &block.statements)
    }

    /// The words before the first block.
    pub fn head(&self) -> Span {
        let count = self.blocks.first().map_or(self.words.len(), |block| block.after_words);
        self.words[..count].iter().map(Word::outer_span).reduce(Span::to).unwrap_or(self.span)
    }

    /// Whether it has its `;` and lies on one line, as a comment without its marker seldom does.
    pub fn is_tidy(&self, file: &File) -> bool {
        let is_closed = !self.blocks.is_empty() || file.slice(self.span).ends_with(';');
        is_closed && !file.slice(self.head()).contains('\n')
    }

    /// The index of the first word that begins a new line: where a `;` may have been forgotten.
    pub fn line_break(&self, file: &File) -> Option<usize> {
        let breaks = |pair: &[Word]| file.text[pair[0].span.end()..pair[1].span.start()].contains('\n');
        self.words.windows(2).position(breaks).map(|index| index + 1)
    }
}

/// The defect of a statement whose `;` should come right after `last`.
pub fn missing_semicolon(file: &File, program: &str, last: Span) -> Defect {
    let text = file.slice(last);
    let message = format!("a `;` is missing after `{text}`");
    Defect::of("blocks/missing-semicolon", message, last, "the statement should end here")
        .help(format!("{program} refuses the file and does not start. Add the semicolon."))
        .repair(Repair::Replace { span: last, text: format!("{text};") })
}

/// The same where the words may be no statement at all, so that a `;` would not mend them.
pub fn unended(file: &File, program: &str, last: Span) -> Defect {
    let help =
        format!("{program} refuses the file and does not start. End the statement, or put a `#` before a comment.");
    Defect { code: "blocks/unended-statement", repair: None, ..missing_semicolon(file, program, last) }.help(help)
}

/// The defect of a word that follows a complete statement and begins no other.
pub fn stray_word(file: &File, program: &str, word: &Word<'_>) -> Defect {
    Defect::of("blocks/stray-word", format!("`{}` follows a complete statement", word.text), word.span, "unexpected")
        .help(format!("{program} refuses the file and does not start. End the statement before it, and put a `#` before a comment."))
        .naming_lookalikes(file)
}

/// For a program that takes a carriage return for white space, and ends a comment only at a line feed.
pub fn endless_comment(comment: Span) -> Defect {
    let message = "the file's lines end in a carriage return (CR) alone, so a comment hides all the rest";
    Defect::of("file/carriage-returns", message, comment, "this comment never ends")
        .help("Save the file with LF line ends.")
}

pub fn is_missing_semicolon(defect: &Defect) -> bool {
    matches!(defect.code, "blocks/missing-semicolon" | "blocks/unended-statement")
}

/// Keeps the first mistake found, but a missing `;` yields to a mistake in the words before it.
pub fn keep_first(kept: &mut Option<Defect>, found: Defect) {
    let yields = |kept: &Defect| {
        let (end, mistake) = (kept.span(), found.span());
        is_missing_semicolon(kept) && mistake.file == end.file && mistake.start() < end.end()
    };
    if kept.as_ref().is_none_or(yields) {
        *kept = Some(found);
    }
}

pub fn parse<'a>(file: &'a File, syntax: &Syntax) -> Parsed<'a> {
    let mut parser = Parser { file, syntax, lexer: Lexer::new(file, syntax) };
    let (statements, _) = parser.statements(0);
    let Lexer { comments, defect, .. } = parser.lexer;
    let first_comment = comments.iter().find(|&&comment| !file.slice(comment).starts_with("/*"));
    let last_word = statements.last().map_or(0, |last| last.span.end());
    let swallowing = first_comment.filter(|comment| file.has_bare_returns && comment.end() < last_word);
    let defect = swallowing.map(|&comment| endless_comment(comment)).or(defect);
    Parsed { statements, comments, defect: defect.map(|defect| defect.naming_lookalikes(file)) }
}

struct Parser<'a, 's> {
    file: &'a File,
    syntax: &'s Syntax,
    lexer: Lexer<'a, 's>,
}

impl<'a> Parser<'a, '_> {
    /// Reads up to a closing brace, whose place it gives, or to the end of the file.
    fn statements(&mut self, depth: usize) -> (Vec<Statement<'a>>, Option<Span>) {
        let mut statements = Vec::new();
        loop {
            match self.lexer.peek() {
                None => return (statements, None),
                Some(Token::Close(span)) => {
                    self.lexer.next();
                    if depth > 0 {
                        return (statements, Some(span));
                    }
                    let advice = "Remove it, or add the `{` that it should match.";
                    self.refuse("blocks/unmatched-brace", "this `}` closes no block", span, advice);
                }
                Some(Token::Semicolon(span)) => {
                    self.lexer.next();
                    if !statements.last().is_some_and(|last: &Statement| last.is_stand_in) {
                        self.refuse("blocks/stray-semicolon", "this `;` ends no statement", span, "Remove it.");
                    }
                }
                Some(Token::Word(Word { span, .. }) | Token::Open(span)) => {
                    statements.push(self.statement(span, depth))
                }
            }
        }
    }

    fn statement(&mut self, start: Span, depth: usize) -> Statement<'a> {
        let mut statement = Statement { words: Vec::new(), blocks: Vec::new(), span: start, is_stand_in: false };
        let mut last = start;
        loop {
            match self.lexer.peek() {
                Some(Token::Semicolon(span)) => {
                    self.lexer.next();
                    last = span;
                    break;
                }
                Some(Token::Word(word)) => {
                    let after_block = statement.blocks.last().is_some_and(|b| b.after_words == statement.words.len());
                    if after_block
                        && self.breaks_line(last, word.span)
                        && !continues_after_block(statement.keyword(), word.text)
                    {
                        self.lexer.report(missing_semicolon(self.file, self.syntax.program, last));
                        break;
                    }
                    self.lexer.next();
                    last = word.outer_span();
                    statement.span = statement.span.to(last);
                    statement.words.push(word);
                    if self.stands_alone(&statement, last) {
                        statement.is_stand_in = true;
                        break;
                    }
                }
                Some(Token::Open(open)) => {
                    self.lexer.next();
                    if depth >= limits::NESTING {
                        self.lexer.give_up(Defect::over_limit("nested blocks", limits::NESTING, open));
                        break;
                    }
                    let braces = (self.syntax.braces)(&statement.words);
                    let (statements, close) = match braces {
                        Braces::Statements | Braces::StatementsAndSemicolon => self.statements(depth + 1),
                        Braces::Text | Braces::Value => (Vec::new(), self.skip_text()),
                    };
                    if close.is_none() {
                        self.refuse("blocks/unmatched-brace", "this `{` is never closed", open, "Add the missing `}`.");
                    }
                    last = close.or(statements.last().map(|inner| inner.span)).unwrap_or(open);
                    statement.blocks.push(Block {
                        statements,
                        after_words: statement.words.len(),
                        span: open.to(last),
                    });
                    let goes_on = match braces {
                        Braces::Statements | Braces::Text => self.syntax.semicolon_after_block,
                        Braces::StatementsAndSemicolon => matches!(self.lexer.peek(), Some(Token::Semicolon(_))),
                        Braces::Value => true,
                    };
                    if !goes_on || close.is_none() {
                        break;
                    }
                }
                Some(Token::Close(_)) | None => {
                    if !placeholder::is_marked(self.file.slice(last)) {
                        let ends_in_block = statement.blocks.last().is_some_and(|block| block.span.end() == last.end());
                        let is_plain = (self.syntax.knows)(statement.keyword()) && !is_wordy(&statement.words);
                        let defect = if ends_in_block || is_plain { missing_semicolon } else { unended };
                        self.lexer.report(defect(self.file, self.syntax.program, last));
                    }
                    break;
                }
            }
        }
        statement.span = statement.span.to(last);
        statement
    }

    /// Reads up to the brace that closes an open one, and gives its place.
    fn skip_text(&mut self) -> Option<Span> {
        let mut open = 1_usize;
        loop {
            match self.lexer.next()? {
                Token::Open(span) | Token::Close(span) if self.file.text[..span.start()].ends_with('\\') => {}
                Token::Open(_) => open += 1,
                Token::Close(span) if open == 1 => return Some(span),
                Token::Close(_) => open -= 1,
                Token::Word(_) | Token::Semicolon(_) => {}
            }
        }
    }

    /// Whether the statement so far is only placeholders, and nothing that follows belongs to it.
    fn stands_alone(&mut self, statement: &Statement, last: Span) -> bool {
        let is_stand_in = |word: &Word| !word.quoted && placeholder::is_marked(word.text);
        if !statement.blocks.is_empty() || statement.words.len() > 8 || !statement.words.iter().all(is_stand_in) {
            return false;
        }
        match self.lexer.peek() {
            Some(Token::Word(next)) => self.breaks_line(last, next.span) || self.file.slice(last).ends_with("%}"),
            Some(Token::Close(_)) | None => true,
            Some(Token::Open(_) | Token::Semicolon(_)) => false,
        }
    }

    fn breaks_line(&self, before: Span, after: Span) -> bool {
        self.file.text[before.end()..after.start()].contains('\n')
    }

    fn refuse(&mut self, code: &'static str, message: &str, span: Span, advice: &str) {
        if self.lexer.defect.is_none() {
            let help = format!("{} refuses the file and does not start. {advice}", self.syntax.program);
            self.lexer.report(Defect::of(code, message, span, "here").help(help));
        }
    }
}

/// Whether a statement has more bare words than settings do, as a sentence has.
pub fn is_wordy(words: &[Word<'_>]) -> bool {
    words.iter().filter(|word| !word.quoted && word.text.bytes().all(|byte| byte.is_ascii_alphabetic())).count() > 2
}

/// Whether a word may follow a block within one statement of named.conf.
fn continues_after_block(keyword: &str, word: &str) -> bool {
    let words = match keyword {
        "inet" | "unix" => "allow keys read-only",
        "deny-answer-addresses" | "deny-answer-aliases" => "except-from",
        "response-padding" => "block-size",
        "response-policy" => {
            "add-soa break-dnssec dnsrps-enable dnsrps-options max-policy-ttl min-ns-dots min-update-interval \
             nsdname-enable nsdname-wait-recurse nsip-enable nsip-wait-recurse qname-wait-recurse recursive-only \
             servfail-until-ready"
        }
        // Within `catalog-zones`.
        "zone" => "in-memory min-update-interval zone-directory",
        _ => return false,
    };
    words.split(' ').any(|known| known == word)
}
