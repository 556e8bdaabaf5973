//! Puts tags together into blocks. A tag that does not parse leaves an unknown expression.

use std::ops::Range;
use std::rc::Rc;

use super::expressions::Parser;
use super::mistakes::mistake;
use super::tags::{Piece, Style, Tag, pieces};
use super::tokens::{Token, tokens};
use super::tree::{Action, Branch, Expression, Loop, Macro, Statement, Template};
use crate::expand::jinja::failure::Flaw;
use crate::expand::traced::Traced;
use crate::source::limits;

const BLOCKS: [&str; 7] = ["if", "for", "macro", "call", "filter", "with", "block"];
/// In one tag. The tree may be a level deeper for each.
const OPERATORS: usize = 1_000;

pub fn parse(source: Traced, style: Style) -> Result<Template, Flaw> {
    let text = source.as_str();
    let mut reader = Reader { text, pieces: pieces(text, style)?.into_iter(), style, mistakes: Vec::new() };
    let (body, stray) = reader.body(0)?;
    if let Some(Tag { range, keyword, .. }) = stray {
        return Err(Flaw::Malformed(range, format!("`{keyword}` belongs to no block")));
    }
    let mistakes = reader.mistakes;
    Ok(Template { source, body, mistakes })
}

struct Reader<'s> {
    text: &'s str,
    pieces: std::vec::IntoIter<Piece<'s>>,
    style: Style,
    mistakes: Vec<(Range<usize>, String)>,
}

/// A tag of a block, with the statements after it.
type Part<'s> = (Tag<'s>, Vec<Statement>);

impl<'s> Reader<'s> {
    /// Up to the tag that continues or closes the block.
    fn body(&mut self, depth: usize) -> Result<(Vec<Statement>, Option<Tag<'s>>), Flaw> {
        let mut body = Vec::new();
        while let Some(piece) = self.pieces.next() {
            body.push(match piece {
                Piece::Text(range) => Statement { range, action: Action::Text },
                Piece::Tag(tag) if matches!(tag.keyword, "elif" | "else") || tag.keyword.starts_with("end") => {
                    return Ok((body, Some(tag)));
                }
                Piece::Tag(tag)
                    if BLOCKS.contains(&tag.keyword) || (tag.keyword == "set" && !tag.rest.contains('=')) =>
                {
                    let range = tag.range.clone();
                    Statement { range, action: stacker::maybe_grow(128 << 10, 1 << 20, || self.block(tag, depth + 1))? }
                }
                Piece::Tag(tag) => Statement { action: self.lone(&tag)?, range: tag.range },
            });
        }
        Ok((body, None))
    }

    /// Its parts, and where it ends.
    fn parts(&mut self, mut tag: Tag<'s>, depth: usize) -> Result<(Vec<Part<'s>>, usize), Flaw> {
        let (keyword, range, mut parts) = (tag.keyword, tag.range.clone(), Vec::new());
        if depth > limits::NESTING {
            return Err(Flaw::OverLimit(range, "nested blocks", limits::NESTING));
        }
        loop {
            let (body, next) = self.body(depth)?;
            parts.push((tag, body));
            tag = next.ok_or_else(|| Flaw::Malformed(range.clone(), format!("`{keyword}` has no `end{keyword}`")))?;
            match tag.keyword.strip_prefix("end") {
                Some(closed) if closed == keyword => return Ok((parts, tag.range.end)),
                None if keyword == "if" || (keyword, tag.keyword) == ("for", "else") => {}
                _ => {
                    let why = format!("`{}` stands where `end{keyword}` is needed", tag.keyword);
                    return Err(Flaw::Malformed(tag.range, why));
                }
            }
        }
    }

    fn block(&mut self, tag: Tag<'s>, depth: usize) -> Result<Action, Flaw> {
        let (mut parts, end) = self.parts(tag, depth)?;
        if parts[0].0.keyword == "if" {
            return parts.into_iter().map(|part| self.branch(part)).collect::<Result<_, _>>().map(Action::If);
        }
        let (tag, body) = parts.remove(0);
        Ok(match tag.keyword {
            "for" => {
                let head = self.read(&tag, |parser| {
                    let (target, items) = (parser.target().filter(|_| parser.take("in"))?, parser.items()?);
                    Some((target, items, if parser.take("if") { Some(parser.expression()?) } else { None }))
                })?;
                let (target, items, condition) = head.unwrap_or((Expression::Unknown, Expression::Unknown, None));
                let otherwise = parts.pop().map(|(_, body)| body).unwrap_or_default();
                let reads_loop = ["loop", "include"].iter().any(|word| self.text[tag.range.end..end].contains(word));
                Action::For(Box::new(Loop { target, items, condition, body, otherwise, reads_loop }))
            }
            "set" => match self.read(&tag, Parser::target)? {
                Some(target) => Action::Capture(target, body),
                None => unknown_assignment(tag.rest),
            },
            "macro" => match self.read(&tag, signature)? {
                Some((name, parameters)) => Action::Macro(Rc::new(Macro { name, parameters, body })),
                None => unknown_assignment(tag.rest),
            },
            "block" => Action::Scoped(body),
            "with" => match self.read(&tag, assignments)? {
                Some(all) => {
                    let statements = all.into_iter().map(|action| Statement { range: tag.range.clone(), action });
                    Action::Scoped(statements.chain(body).collect())
                }
                None => Action::Unsupported(body),
            },
            _ => Action::Unsupported(body),
        })
    }

    fn branch(&mut self, (tag, body): Part<'s>) -> Result<Branch, Flaw> {
        let condition = match tag.keyword {
            "else" => self.read(&tag, |_| Some(Expression::Bool(true)))?,
            _ => self.read(&tag, Parser::tuple)?,
        };
        Ok(Branch { tag: tag.range, condition: condition.unwrap_or(Expression::Unknown), body })
    }

    fn lone(&mut self, tag: &Tag<'s>) -> Result<Action, Flaw> {
        let action = self.read(tag, |parser| {
            let action = match tag.keyword {
                "" => Action::Show(parser.tuple()?),
                "do" => Action::Do(parser.tuple()?),
                "set" => Action::Set(parser.target().filter(|_| parser.take("="))?, parser.tuple()?),
                "break" => Action::Break,
                "continue" => Action::Continue,
                "include" => Action::Include(parser.expression()?),
                "import" => {
                    let path = parser.expression().filter(|_| parser.take("as"))?;
                    Action::Import(path, vec![(String::new(), parser.name()?)])
                }
                "from" => Action::Import(parser.expression().filter(|_| parser.take("import"))?, imported(parser)?),
                _ => return None,
            };
            while ["ignore", "missing", "with", "without", "context"].iter().any(|word| parser.take(word)) {}
            Some(action)
        })?;
        Ok(action.unwrap_or_else(|| match tag.keyword {
            "" => Action::Show(Expression::Unknown),
            "set" => unknown_assignment(tag.rest),
            _ => Action::Include(Expression::Unknown),
        }))
    }

    /// None unless the whole tag parses.
    fn read<T>(&mut self, tag: &Tag<'s>, read: impl FnOnce(&mut Parser<'s>) -> Option<T>) -> Result<Option<T>, Flaw> {
        let tokens = tokens(tag.rest, self.style.has_raw_strings && tag.keyword.is_empty());
        if tokens.iter().flatten().filter(|token| is_operator(token)).count() > OPERATORS {
            return Err(Flaw::OverLimit(tag.range.clone(), "operators in one tag", OPERATORS));
        }
        let parsed = tokens.map(Parser::new).and_then(|mut parser| read(&mut parser).and_then(|it| parser.ending(it)));
        if parsed.is_none() && !self.style.has_own_marks {
            self.mistakes.extend(mistake(tag.keyword, tag.rest).map(|why| (tag.range.clone(), why)));
        }
        Ok(parsed)
    }
}

fn is_operator(token: &Token<'_>) -> bool {
    matches!(token, Token::Word(word)
        if word.starts_with(|c| "|.[(+-*/%~<>".contains(c)) || ["and", "or", "not", "if", "is", "in"].contains(word))
}

/// For a tag that does not parse, and plainly sets the name that it begins with.
fn unknown_assignment(rest: &str) -> Action {
    let name = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    Action::Set(Expression::Name(name.to_owned()), Expression::Unknown)
}

type Signature = (String, Vec<(String, Option<Expression>)>);

fn signature(parser: &mut Parser<'_>) -> Option<Signature> {
    let name = parser.name().filter(|_| parser.take("("))?;
    let parameter = |argument| match argument {
        (Some(name), default) => Some((name, Some(default))),
        (None, Expression::Name(name)) => Some((name, None)),
        _ => None,
    };
    Some((name, parser.arguments()?.into_iter().map(parameter).collect::<Option<_>>()?))
}

fn assignments(parser: &mut Parser<'_>) -> Option<Vec<Action>> {
    let mut all = Vec::new();
    while let Some(name) = parser.name() {
        parser.expect("=")?;
        all.push(Action::Set(Expression::Name(name), parser.expression()?));
        parser.take(",");
    }
    Some(all)
}

fn imported(parser: &mut Parser<'_>) -> Option<Vec<(String, String)>> {
    let mut names = Vec::new();
    while names.is_empty() || parser.take(",") {
        let name = parser.name()?;
        names.push((name.clone(), if parser.take("as") { parser.name()? } else { name }));
    }
    Some(names)
}
