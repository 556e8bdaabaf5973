//! From brush's tree to the commands of a script, whose texts are slices of the file.

use std::ops::Range;

use brush_parser::ast::IoFileRedirectKind::{Append, Clobber, Write};
use brush_parser::ast::IoFileRedirectTarget::Filename;
use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList, IoRedirect};
use brush_parser::{ParserOptions, Token, parse_tokens};

use super::tokens::Masked;
use super::word;
use crate::finding::Defect;
use crate::source::{File, Span};

/// Blocks within blocks. A script with more is read as a broken one is, command by command.
const MOST_DEPTH: usize = 32;
/// The same for `case` and parentheses, each of which may double the grammar's time.
const MOST_DOUBLING: usize = 4;
/// What one level of brush's recursion may take of the stack, without optimisation.
const FRAME_BYTES: usize = 32 << 10;

const SEPARATORS: [&str; 12] = ["\n", ";", "&", "&&", "||", "|", "|&", "(", ")", ";;", ";&", ";;&"];
/// Words after which another command may begin. `foreach`, `end` and `endif` are csh's.
const KEYWORDS: &str =
    "if then elif else fi endif for foreach while until do done end case esac { } [[ ! time coproc function";

#[derive(Default)]
pub(super) struct Script<'a> {
    /// In the order of the text.
    pub commands: Vec<Command<'a>>,
    /// A quote that is never closed; nothing after it was read.
    pub unclosed: Option<Span>,
    /// It has a function, a `for`, a `case`, or a line that is not shell.
    pub has_other_syntax: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Command<'a> {
    /// As written: assignments, the program and its arguments, without redirections.
    pub words: Vec<&'a str>,
    /// The text of its here-document or here-string.
    pub input: Option<&'a str>,
    /// The file that its output is redirected to.
    pub output: Option<&'a str>,
    /// Its output goes to the next command.
    pub is_piped: bool,
    /// It may not run, or not in the script's own shell.
    pub is_conditional: bool,
}

/// `text` is a slice of the file; `is_escaped` if it stands in double quotes or a here-document.
pub(super) fn parse<'a>(file: &File, text: &'a str, is_escaped: bool) -> Result<Script<'a>, Defect> {
    let span = file.span_of(text);
    let mut masked = Masked::new(text, is_escaped, file.line_at(span.start()).span)?;
    let stack = (masked.expansions + MOST_DEPTH) * FRAME_BYTES;
    Ok(stacker::maybe_grow(stack, stack, || {
        let Some(tokens) = masked.tokens() else { return Script { has_other_syntax: true, ..Script::default() } };
        let script = Script { unclosed: masked.unclosed.map(|at| span.part(at..at + 1)), ..Script::default() };
        let mut reader = Reader { text, masked: &masked.text, script };
        let nesting = Nesting::of(&tokens);
        if !(nesting.suits_grammar && reader.read(&tokens, false)) {
            reader.read_piecemeal(&tokens, &nesting);
        }
        reader.script
    }))
}

fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}

/// The blocks, as far as the keywords show them. A block that may be open counts as open.
struct Nesting {
    /// For each token.
    is_in_block: Vec<bool>,
    suits_grammar: bool,
}

impl Nesting {
    fn of(tokens: &[Token]) -> Self {
        let mut nesting = Self { is_in_block: Vec::with_capacity(tokens.len()), suits_grammar: true };
        let (mut awaited, mut may_close) = (Vec::new(), true);
        for (at, token) in tokens.iter().enumerate() {
            let earlier = |by: usize| at.checked_sub(by).map_or("\n", |at| tokens[at].to_str());
            let may_open = SEPARATORS.contains(&earlier(1))
                || [earlier(1), earlier(2)].iter().any(|word| matches!(*word, "function" | "coproc" | "time"))
                || is_keyword(earlier(1));
            let is_pattern = awaited.last() == Some(&"esac")
                && tokens.get(at + 1).is_some_and(|next| matches!(next.to_str(), ")" | "|"));
            let (text, depth) = (token.to_str(), awaited.len());
            match (text, awaited.last().copied()) {
                ("(", _) => awaited.push(")"),
                ("{", _) => awaited.push("}"),
                ("if", _) if may_open => awaited.push("fi"),
                ("case", _) if may_open => awaited.push("esac"),
                ("[[", _) if may_open => awaited.push("]]"),
                ("for" | "foreach" | "while" | "until", _) if may_open => awaited.push("done"),
                ("endif", Some("fi")) | ("end", Some("done")) if may_close => {
                    nesting.suits_grammar = false;
                    awaited.pop();
                }
                (_, Some(end)) if end == text && (matches!(end, ")" | "]]") || may_close && !is_pattern) => {
                    _ = awaited.pop()
                }
                _ => {}
            }
            may_close = text != ")" && (SEPARATORS.contains(&text) || awaited.len() < depth);
            nesting.suits_grammar = nesting.suits_grammar
                && awaited.len() <= MOST_DEPTH
                && awaited.iter().filter(|end| matches!(**end, ")" | "esac")).count() <= MOST_DOUBLING;
            nesting.is_in_block.push(!awaited.is_empty());
        }
        nesting
    }
}

struct Reader<'a, 'm> {
    text: &'a str,
    masked: &'m str,
    script: Script<'a>,
}

impl<'a> Reader<'a, '_> {
    /// Whether the tokens are valid shell.
    fn read(&mut self, tokens: &[Token], is_conditional: bool) -> bool {
        let Ok(program) = parse_tokens(tokens, &ParserOptions::default()) else { return false };
        program.complete_commands.iter().for_each(|list| self.list(list, is_conditional));
        true
    }

    /// For csh and broken scripts, which the grammar refuses as a whole.
    fn read_piecemeal(&mut self, tokens: &[Token], nesting: &Nesting) {
        let (mut at, mut before) = (0, "");
        for piece in tokens.split(|token| SEPARATORS.contains(&token.to_str())) {
            let keywords = piece.iter().rposition(|token| token.to_str() == "{").unwrap_or(0);
            let keywords = keywords + piece[keywords..].iter().take_while(|token| is_keyword(token.to_str())).count();
            if keywords < piece.len() {
                let is_conditional = nesting.is_in_block[at + keywords] || matches!(before, "&&" | "||" | "|");
                self.script.has_other_syntax |= !self.read(&piece[keywords..], is_conditional);
            }
            at += piece.len() + 1;
            before = tokens.get(at - 1).map_or("", Token::to_str);
            if let Some(last) = self.script.commands.last_mut() {
                last.is_piped |= before == "|";
            }
        }
    }

    fn list(&mut self, list: &CompoundList, is_conditional: bool) {
        for (branch, (_, pipeline)) in list.0.iter().flat_map(|item| item.0.iter().enumerate()) {
            for (stage, command) in pipeline.seq.iter().enumerate() {
                match command {
                    ast::Command::Simple(simple) => {
                        let (is_piped, is_conditional) =
                            (stage + 1 < pipeline.seq.len(), is_conditional || branch + stage > 0);
                        self.simple(simple, Command { is_piped, is_conditional, ..Command::default() });
                    }
                    ast::Command::Compound(block, _) => self.block(block),
                    ast::Command::Function(function) => {
                        self.script.has_other_syntax = true;
                        self.block(&function.body.0);
                    }
                    ast::Command::ExtendedTest(..) => {}
                }
            }
        }
    }

    fn block(&mut self, block: &CompoundCommand) {
        use CompoundCommand::*;
        self.script.has_other_syntax |= matches!(block, ForClause(_) | ArithmeticForClause(_) | CaseClause(_));
        let lists: Vec<&CompoundList> = match block {
            BraceGroup(group) => vec![&group.list],
            Subshell(group) => vec![&group.list],
            ForClause(clause) => vec![&clause.body.list],
            ArithmeticForClause(clause) => vec![&clause.body.list],
            WhileClause(clause) | UntilClause(clause) => vec![&clause.0, &clause.1.list],
            CaseClause(clause) => clause.cases.iter().flat_map(|case| &case.cmd).collect(),
            IfClause(clause) => {
                let others =
                    clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then].into_iter().chain(others).collect()
            }
            Arithmetic(_) | Coprocess(_) => Vec::new(),
        };
        lists.into_iter().for_each(|list| self.list(list, true));
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, mut command: Command<'a>) {
        let program = simple.word_or_name.clone().map(Item::Word);
        let (before, after) =
            (simple.prefix.iter().flat_map(|items| &items.0), simple.suffix.iter().flat_map(|items| &items.0));
        for item in before.chain(&program).chain(after) {
            match item {
                Item::Word(word) | Item::AssignmentWord(_, word) => command.words.push(self.slice(self.range(word))),
                Item::ProcessSubstitution(_, inner) => self.list(&inner.list, true),
                Item::IoRedirect(IoRedirect::File(None | Some(1), Write | Append | Clobber, Filename(path))) => {
                    command.output = Some(self.slice(self.range(path)));
                }
                Item::IoRedirect(IoRedirect::HereString(_, text)) => {
                    command.input = Some(word::unquoted(self.slice(self.range(text))))
                }
                Item::IoRedirect(IoRedirect::HereDocument(_, document)) => {
                    // Its range takes in the line that ends it.
                    let range = self.range(&document.doc);
                    let length = self.masked[range.clone()].rfind('\n').map_or(0, |at| at + 1);
                    command.input = Some(self.slice(range.start..range.start + length));
                }
                Item::IoRedirect(_) => {}
            }
        }
        self.script.commands.push(command);
    }

    /// brush's own range takes in the continuation lines on either side.
    fn range(&self, word: &ast::Word) -> Range<usize> {
        let Range { start, end } = word.loc.as_ref().map_or(0..0, |span| span.start.index..span.end.index);
        let mut text = self.masked.get(start..end).unwrap_or_default();
        while let Some(rest) = text.strip_prefix("\\\n").or(text.strip_prefix([' ', '\t', '\n'])) {
            text = rest;
        }
        let start = end - text.len();
        start..start + text.trim_end_matches("\\\n").trim_end_matches('\n').len()
    }

    /// What was added to close a bracket is left out.
    fn slice(&self, range: Range<usize>) -> &'a str {
        let clamp = |at| self.text.floor_char_boundary(at);
        &self.text[clamp(range.start)..clamp(range.end)]
    }
}
