//! From brush's tree to ours, whose texts are slices of the file.

use std::ops::Range;
use std::rc::Rc;

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList, IoRedirect};
use brush_parser::ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target};
use brush_parser::{ParserOptions, SourceSpan, Token, parse_tokens};

use super::nesting::{MOST_DEPTH, Nesting, SEPARATORS, is_keyword};
use super::tokens::Masked;
use super::tree::{Node, Redirect, Script};
use super::word;
use crate::finding::Defect;
use crate::source::File;

/// What one level of brush's recursion may take of the stack, without optimisation.
const FRAME_BYTES: usize = 32 << 10;

/// `text` is a slice of the file; `is_escaped` if it stands in double quotes or a here-document.
pub fn parse<'a>(file: &File, text: &'a str, is_escaped: bool) -> Result<Script<'a>, Defect> {
    let span = file.span_of(text);
    let mut masked = Masked::new(text, is_escaped, file.line_at(span.start()).span)?;
    let stack = (masked.expansions + MOST_DEPTH) * FRAME_BYTES;
    Ok(stacker::maybe_grow(stack, stack, || {
        let Some(tokens) = masked.tokens().map(without_tests) else {
            return Script { body: Node::List(Vec::new()), unclosed: None, has_other_syntax: true };
        };
        let mut reader = Reader { text, masked: &masked.text, has_other_syntax: false };
        let nesting = Nesting::of(&tokens);
        let whole = nesting.suits_grammar.then(|| reader.read(&tokens)).flatten();
        let body = whole.unwrap_or_else(|| reader.read_piecemeal(&tokens, &nesting));
        let unclosed = masked.unclosed.map(|at| span.part(at..at + 1));
        Script { body, unclosed, has_other_syntax: reader.has_other_syntax }
    }))
}

/// Leaves one word between `[[` and `]]`, since brush refuses many a regular expression that bash takes.
fn without_tests(tokens: Vec<Token>) -> Vec<Token> {
    let (mut kept, mut open) = (Vec::<Token>::with_capacity(tokens.len()), None);
    for token in tokens {
        let before = kept.last().map_or("\n", Token::to_str);
        match token.to_str() {
            "[[" if SEPARATORS.contains(&before) || is_keyword(before) => open = Some(kept.len() + 1),
            "]]" => {
                if let Some(first) = open.take() {
                    kept.truncate(first);
                    kept.push(Token::Word("x".to_owned(), token.location().clone()));
                }
            }
            _ => {}
        }
        kept.push(token);
    }
    kept
}

struct Reader<'a, 'm> {
    text: &'a str,
    masked: &'m str,
    has_other_syntax: bool,
}

impl<'a> Reader<'a, '_> {
    /// None unless the tokens are valid shell.
    fn read(&mut self, tokens: &[Token]) -> Option<Node<'a>> {
        let program = parse_tokens(tokens, &ParserOptions::default()).ok()?;
        Some(Node::List(program.complete_commands.iter().map(|list| self.list(list)).collect()))
    }

    /// For csh and broken scripts, which the grammar refuses as a whole.
    fn read_piecemeal(&mut self, tokens: &[Token], nesting: &Nesting) -> Node<'a> {
        let (mut nodes, mut stages, mut at, mut before) = (Vec::new(), Vec::new(), 0, "");
        let mut is_conditional = false;
        for piece in tokens.split(|token| SEPARATORS.contains(&token.to_str())) {
            let keywords = piece.iter().rposition(|token| token.to_str() == "{").unwrap_or(0);
            let keywords = keywords + piece[keywords..].iter().take_while(|token| is_keyword(token.to_str())).count();
            if keywords < piece.len() {
                is_conditional |= nesting.is_in_block[at + keywords] || matches!(before, "&&" | "||");
                let stage = self.read(&piece[keywords..]);
                self.has_other_syntax |= stage.is_none();
                stages.extend(stage);
            }
            at += piece.len() + 1;
            before = tokens.get(at - 1).map_or("", Token::to_str);
            if before != "|" && !stages.is_empty() {
                let node = one_or(std::mem::take(&mut stages), Node::Pipeline);
                nodes.push(if std::mem::take(&mut is_conditional) { Node::Maybe(node.into()) } else { node });
            }
        }
        Node::List(nodes)
    }

    fn list(&mut self, list: &CompoundList) -> Node<'a> {
        let chain = |ast::CompoundListItem(chain, _): &ast::CompoundListItem| {
            let first = self.pipeline(&chain.first);
            let link = |link: &ast::AndOr| match link {
                ast::AndOr::And(pipeline) => (true, self.pipeline(pipeline)),
                ast::AndOr::Or(pipeline) => (false, self.pipeline(pipeline)),
            };
            let rest: Vec<_> = chain.additional.iter().map(link).collect();
            if rest.is_empty() { first } else { Node::Chain(first.into(), rest) }
        };
        one_or(list.0.iter().map(chain).collect(), Node::List)
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline) -> Node<'a> {
        let node = one_or(pipeline.seq.iter().map(|command| self.command(command)).collect(), Node::Pipeline);
        if pipeline.bang { Node::Not(node.into()) } else { node }
    }

    fn command(&mut self, command: &ast::Command) -> Node<'a> {
        match command {
            ast::Command::Simple(simple) => self.simple(simple),
            ast::Command::Compound(block, redirects) => self.redirected_block(block, redirects),
            ast::Command::Function(function) => {
                self.has_other_syntax = true;
                let body = self.redirected_block(&function.body.0, &function.body.1);
                Node::Function(self.word(&function.fname), Rc::new(body))
            }
            ast::Command::ExtendedTest(test, _) => Node::Test(word::split(between(self.at(&test.loc), "[[", "]]"))),
        }
    }

    fn redirected_block(&mut self, block: &CompoundCommand, redirects: &Option<ast::RedirectList>) -> Node<'a> {
        let node = self.block(block);
        self.redirected(node, redirects.iter().flat_map(|list| &list.0))
    }

    fn block(&mut self, block: &CompoundCommand) -> Node<'a> {
        use CompoundCommand::*;
        self.has_other_syntax |= matches!(block, ForClause(_) | ArithmeticForClause(_) | CaseClause(_));
        match block {
            BraceGroup(group) => Node::Group(self.list(&group.list).into()),
            Subshell(group) => Node::Subshell(self.list(&group.list).into()),
            ForClause(clause) => Node::For {
                name: clause.variable_name.clone(),
                words: clause.values.as_ref().map(|words| words.iter().map(|word| self.word(word)).collect()),
                body: self.list(&clause.body.list).into(),
            },
            ArithmeticForClause(clause) => {
                let head = self.slice(clause.loc.start.index..clause.body.loc.start.index);
                let mut parts = between(head, "((", "))").splitn(3, ';');
                let [first, condition, step] = [(); 3].map(|()| parts.next().unwrap_or_default());
                let (condition, body) = (Node::Arithmetic(condition).into(), self.list(&clause.body.list).into());
                Node::List(vec![Node::Arithmetic(first), Node::While { head, condition, body, step: Some(step) }])
            }
            WhileClause(clause) | UntilClause(clause) => {
                let condition = Box::new(self.list(&clause.0));
                Node::While {
                    head: self.slice(clause.2.start.index..clause.1.loc.start.index).trim_ascii(),
                    condition: if matches!(block, UntilClause(_)) { Node::Not(condition).into() } else { condition },
                    body: self.list(&clause.1.list).into(),
                    step: None,
                }
            }
            CaseClause(clause) => {
                let subject = self.word(&clause.value);
                let arm = |arm: &ast::CaseItem| {
                    let patterns = arm.patterns.iter().map(|word| self.word(word)).collect();
                    (patterns, Node::List(arm.cmd.iter().map(|list| self.list(list)).collect()))
                };
                Node::Case(subject, clause.cases.iter().map(arm).collect())
            }
            IfClause(clause) => {
                let others = clause.elses.iter().flatten().map(|other| (other.condition.as_ref(), &other.body));
                let branches = [(Some(&clause.condition), &clause.then)].into_iter().chain(others);
                Node::If(branches.map(|(test, body)| (test.map(|test| self.list(test)), self.list(body))).collect())
            }
            Arithmetic(command) => Node::Arithmetic(between(self.at(&command.loc), "((", "))")),
            Coprocess(_) => Node::List(Vec::new()),
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand) -> Node<'a> {
        let program = simple.word_or_name.clone().map(Item::Word);
        let (before, after) =
            (simple.prefix.iter().flat_map(|items| &items.0), simple.suffix.iter().flat_map(|items| &items.0));
        let (mut words, mut substitutions, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        for item in before.chain(&program).chain(after) {
            match item {
                Item::Word(word) | Item::AssignmentWord(_, word) => words.push(self.word(word)),
                Item::ProcessSubstitution(_, inner) => {
                    words.extend(self.substitution(inner));
                    substitutions.push(self.list(&inner.list));
                }
                Item::IoRedirect(redirect) => redirects.push(redirect),
            }
        }
        self.redirected(Node::Simple(words, substitutions), redirects.into_iter())
    }

    fn redirected<'r>(&self, node: Node<'a>, redirects: impl Iterator<Item = &'r IoRedirect>) -> Node<'a> {
        let redirects: Vec<_> = redirects.filter_map(|redirect| self.redirect(redirect)).collect();
        if redirects.is_empty() { node } else { Node::Redirected(node.into(), redirects) }
    }

    /// None for one of another descriptor than standard input and output.
    fn redirect(&self, redirect: &IoRedirect) -> Option<Redirect<'a>> {
        Some(match redirect {
            IoRedirect::File(None | Some(1), kind @ (Kind::Write | Kind::Append | Kind::Clobber), target) => {
                let word = if let Target::Filename(path) = target { self.word(path) } else { "&2" };
                Redirect::Write { word, appends: matches!(kind, Kind::Append) }
            }
            IoRedirect::File(None | Some(1), Kind::DuplicateOutput, _) => Redirect::Write { word: "&2", appends: true },
            IoRedirect::OutputAndError(path, appends) => Redirect::Write { word: self.word(path), appends: *appends },
            IoRedirect::File(None | Some(0), Kind::Read, Target::Filename(path)) => Redirect::Read(self.word(path)),
            IoRedirect::File(None | Some(0), Kind::Read, Target::ProcessSubstitution(_, inner)) => {
                Redirect::Read(self.substitution(inner)?)
            }
            IoRedirect::HereString(_, text) => Redirect::HereString(self.word(text)),
            IoRedirect::HereDocument(_, document) => {
                // Its range takes in the line that ends it.
                let range = self.range(&document.doc);
                let end = range.start + self.masked[range.clone()].rfind('\n').map_or(0, |at| at + 1);
                let start = document.doc.loc.as_ref().map_or(range.start, |span| span.start.index).min(range.start);
                let text = self.slice(start..end.max(start));
                let is_after_return = self.slice(0..start).ends_with('\r');
                Redirect::HereDocument {
                    text: text.strip_prefix('\n').filter(|_| is_after_return).unwrap_or(text),
                    is_expanded: document.requires_expansion,
                    drops_tabs: document.remove_tabs,
                }
            }
            IoRedirect::File(..) => return None,
        })
    }

    /// The whole of `<(…)`.
    fn substitution(&self, inner: &ast::SubshellCommand) -> Option<&'a str> {
        let open = inner.loc.start.index + self.at(&inner.loc).find('(')?;
        Some(self.slice(open.checked_sub(1)?..inner.loc.end.index)).filter(|word| word.starts_with("<("))
    }

    fn at(&self, span: &SourceSpan) -> &'a str {
        self.slice(span.start.index..span.end.index)
    }

    fn word(&self, word: &ast::Word) -> &'a str {
        self.slice(self.range(word))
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
        &self.text[clamp(range.start)..clamp(range.end.max(range.start))]
    }
}

fn one_or<'a>(mut nodes: Vec<Node<'a>>, several: fn(Vec<Node<'a>>) -> Node<'a>) -> Node<'a> {
    if nodes.len() == 1 { nodes.swap_remove(0) } else { several(nodes) }
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> &'a str {
    let rest = text.split_once(open).map_or(text, |(_, rest)| rest);
    rest.rsplit_once(close).map_or(rest, |(inner, _)| inner)
}
