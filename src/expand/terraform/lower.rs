//! From the parser's tree to ours, in which each text knows its place.

use std::ops::Range;
use std::sync::Arc;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, ObjectKey, TraversalOperator, UnaryOperator};
use hcl_edit::structure::{self, Structure};
use hcl_edit::template::{Directive, Element, Strip, Template};

use super::syntax::{Attribute, Block, Body, Expr, For, Kind, Loop, Part, Step};
use super::values::decimal;
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::Span;

/// The text that was parsed.
pub struct Lowering<'t> {
    pub text: &'t Traced,
    /// Stands for any part that has no place of its own.
    pub whole: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Quoted,
    /// A template file, or `<<`.
    Lines,
    /// `<<-`
    Indented,
}

/// Terraform strips blanks and margins from a template's tokens before it nests them.
enum Token {
    Text(Traced),
    Shown(Expr, Span),
    If(Expr),
    Else,
    For(Loop),
    End,
}

#[derive(Default)]
struct Tokens {
    all: Vec<Token>,
    strips_next: bool,
}

impl Lowering<'_> {
    fn part(&self, range: Option<Range<usize>>) -> Traced {
        range
            .filter(|range| self.text.as_str().get(range.clone()).is_some())
            .map_or_else(Traced::default, |range| self.text.slice(range))
    }

    fn span(&self, range: Option<Range<usize>>) -> Span {
        let text = self.text.as_str();
        let place = |range| self.part(Some(range)).place();
        let ends = range.and_then(|Range { start, end }| {
            let last = text.floor_char_boundary(end.checked_sub(1)?);
            Some(place(start..text.ceil_char_boundary(start + 1))?.to(place(last..end)?))
        });
        ends.unwrap_or(self.whole)
    }

    pub fn body(&self, body: &structure::Body) -> Body {
        let mut lowered = Body::default();
        for structure in body.iter() {
            match structure {
                Structure::Attribute(attribute) => lowered.attributes.push(Attribute {
                    name: Traced::written(attribute.key.as_str(), self.span(attribute.key.span())),
                    value: self.expr(&attribute.value),
                }),
                Structure::Block(block) => {
                    let (kind, last) = (self.span(block.ident.span()), block.labels.last());
                    lowered.blocks.push(Block {
                        kind: block.ident.as_str().to_owned(),
                        labels: block.labels.iter().map(|label| label.as_str().to_owned()).collect(),
                        head: last.map_or(kind, |label| kind.to(self.span(label.span()))),
                        body: self.body(&block.body),
                    });
                }
            }
        }
        lowered
    }

    /// The text as it stands, unless it has escapes.
    fn literal(&self, value: &str, range: Option<Range<usize>>) -> Traced {
        let written = self.part(range.clone());
        if written.as_str() == value { written } else { Traced::written(value, self.span(range)) }
    }

    pub fn expr(&self, expression: &Expression) -> Expr {
        let (range, boxed) = (expression.span(), |inner| Box::new(self.expr(inner)));
        let span = self.span(range.clone());
        let kind = match expression {
            Expression::Null(_) => Kind::Literal(Value::Null),
            Expression::Bool(truth) => {
                Kind::Literal(Value::Bool(Arc::new(self.literal(&truth.value().to_string(), range))))
            }
            Expression::Number(number) => {
                let text = decimal(number.value().as_f64().unwrap_or_default());
                Kind::Literal(Value::Number(Arc::new(self.literal(&text, range))))
            }
            Expression::String(text) => {
                let inside = range.map(|range| range.start + 1..range.end.saturating_sub(1));
                Kind::Literal(self.literal(text.value(), inside).into())
            }
            Expression::Array(items) => Kind::List(items.iter().map(|item| self.expr(item)).collect()),
            Expression::Object(entries) => {
                Kind::Object(entries.iter().map(|(key, value)| (self.key(key), self.expr(value.expr()))).collect())
            }
            Expression::StringTemplate(template) => return self.template(template, Style::Quoted, span),
            Expression::HeredocTemplate(heredoc) => {
                let opening = range.and_then(|range| self.text.as_str().get(range)).unwrap_or_default();
                let style = if opening.starts_with("<<-") { Style::Indented } else { Style::Lines };
                return self.template(&heredoc.template, style, span);
            }
            Expression::Parenthesis(inner) => return self.expr(inner.inner()),
            Expression::Variable(name) => Kind::Name(name.as_str().to_owned()),
            Expression::Conditional(choice) => {
                let parts = [&choice.cond_expr, &choice.true_expr, &choice.false_expr];
                Kind::Conditional(Box::new(parts.map(|part| self.expr(part))))
            }
            Expression::FuncCall(call) => {
                let words: Vec<&str> =
                    call.name.namespace.iter().chain([&call.name.name]).map(|word| word.as_str()).collect();
                let arguments = call.args.iter().map(|argument| self.expr(argument)).collect();
                Kind::Call { name: words.join("::"), arguments, spreads_last: call.args.expand_final() }
            }
            Expression::Traversal(path) => {
                Kind::Path(boxed(&path.expr), path.operators.iter().map(|step| self.step(step.value())).collect())
            }
            Expression::UnaryOp(operation) => match operation.operator.value() {
                UnaryOperator::Not => Kind::Not(boxed(&operation.expr)),
                UnaryOperator::Neg => Kind::Negative(boxed(&operation.expr)),
            },
            Expression::BinaryOp(operation) => {
                let sides = [&operation.lhs_expr, &operation.rhs_expr].map(|side| self.expr(side));
                Kind::Binary(*operation.operator.value(), Box::new(sides))
            }
            Expression::ForExpr(each) => Kind::For(Box::new(For {
                over: Loop {
                    key_name: each.intro.key_var.as_ref().map(|name| name.as_str().to_owned()),
                    value_name: each.intro.value_var.as_str().to_owned(),
                    collection: self.expr(&each.intro.collection_expr),
                },
                key: each.key_expr.as_ref().map(|key| self.expr(key)),
                value: self.expr(&each.value_expr),
                groups: each.grouping,
                condition: each.cond.as_ref().map(|condition| self.expr(&condition.expr)),
            })),
        };
        Expr { span, kind }
    }

    fn key(&self, key: &ObjectKey) -> Expr {
        match key {
            ObjectKey::Ident(name) => Expr {
                span: self.span(name.span()),
                kind: Kind::Literal(self.literal(name.as_str(), name.span()).into()),
            },
            ObjectKey::Expression(key) => self.expr(key),
        }
    }

    fn step(&self, step: &TraversalOperator) -> Step {
        match step {
            TraversalOperator::AttrSplat(_) => Step::Splat { is_full: false },
            TraversalOperator::FullSplat(_) => Step::Splat { is_full: true },
            TraversalOperator::GetAttr(name) => Step::Attribute(name.as_str().to_owned()),
            TraversalOperator::Index(index) => Step::Index(self.expr(index)),
            TraversalOperator::LegacyIndex(index) => Step::DottedIndex(*index.value()),
        }
    }

    pub fn template(&self, template: &Template, style: Style, span: Span) -> Expr {
        let mut tokens = Tokens::default();
        self.tokens(template, style, &mut tokens);
        if style == Style::Indented {
            tokens.remove_margin();
        }
        let (mut parts, _) = nest(&mut tokens.all.into_iter());
        // `"${x}"` is x itself, of whatever type.
        match parts.pop_if(|part| matches!(part, Part::Shown(..))) {
            Some(Part::Shown(only, _)) if parts.is_empty() => only,
            last => Expr { span, kind: Kind::Template(parts.into_iter().chain(last).collect()) },
        }
    }

    fn tokens(&self, template: &Template, style: Style, tokens: &mut Tokens) {
        for element in template.iter() {
            match element {
                Element::Literal(text) if style == Style::Quoted => {
                    tokens.text(self.literal(text.value(), text.span()))
                }
                Element::Literal(text) => {
                    let written = self.part(text.span());
                    written.as_str().split_inclusive('\n').for_each(|line| tokens.text(unescaped(written.part(line))));
                }
                Element::Interpolation(shown) => {
                    tokens.tag(Token::Shown(self.expr(&shown.expr), self.span(shown.span())), shown.strip);
                }
                Element::Directive(directive) => match &**directive {
                    Directive::If(choice) => {
                        tokens.tag(Token::If(self.expr(&choice.if_expr.cond_expr)), choice.if_expr.strip);
                        self.tokens(&choice.if_expr.template, style, tokens);
                        if let Some(otherwise) = &choice.else_expr {
                            tokens.tag(Token::Else, otherwise.strip);
                            self.tokens(&otherwise.template, style, tokens);
                        }
                        tokens.tag(Token::End, choice.endif_expr.strip);
                    }
                    Directive::For(each) => {
                        let head = &each.for_expr;
                        let over = Loop {
                            key_name: head.key_var.as_ref().map(|name| name.as_str().to_owned()),
                            value_name: head.value_var.as_str().to_owned(),
                            collection: self.expr(&head.collection_expr),
                        };
                        tokens.tag(Token::For(over), head.strip);
                        self.tokens(&head.template, style, tokens);
                        tokens.tag(Token::End, each.endfor_expr.strip);
                    }
                },
            }
        }
    }
}

/// `$${` and `%%{` lose their first character.
fn unescaped(line: Traced) -> Traced {
    let text = line.as_str();
    let escapes = text.match_indices('{').filter(|&(at, _)| text[..at].ends_with("$$") || text[..at].ends_with("%%"));
    let (mut plain, mut done) = (Traced::default(), 0);
    for (at, _) in escapes {
        plain.push(&line.slice(done..at - 2));
        done = at - 1;
    }
    plain.push(&line.slice(done..text.len()));
    plain
}

impl Tokens {
    fn text(&mut self, text: Traced) {
        let strips = std::mem::take(&mut self.strips_next);
        self.all.push(Token::Text(if strips { text.part(text.as_str().trim_start()) } else { text }));
    }

    fn tag(&mut self, token: Token, strip: Strip) {
        if let Some(Token::Text(text)) = self.all.last_mut().filter(|_| strip.strip_start()) {
            *text = text.part(text.as_str().trim_end());
        }
        self.strips_next = strip.strip_end();
        self.all.push(token);
    }

    /// Blank lines neither count nor change.
    fn remove_margin(&mut self) {
        let (mut margin, mut starts, mut is_start) = (usize::MAX, Vec::new(), true);
        for token in &mut self.all {
            let begins_line = std::mem::take(&mut is_start);
            let Token::Text(text) = token else {
                margin = if begins_line { 0 } else { margin };
                continue;
            };
            is_start = text.as_str().ends_with('\n');
            if begins_line && !(is_start && text.as_str().trim().is_empty()) {
                margin = margin.min(text.as_str().chars().take_while(|c| c.is_whitespace()).count());
                starts.push(text);
            }
        }
        for text in starts {
            let start = text.as_str().chars().take(margin).map(char::len_utf8).sum();
            *text = text.slice(start..text.len());
        }
    }
}

/// The parts up to the next `else` or end, and whether it was an `else`.
fn nest(tokens: &mut impl Iterator<Item = Token>) -> (Vec<Part>, bool) {
    let mut parts = Vec::new();
    while let Some(token) = tokens.next() {
        parts.push(match token {
            Token::Text(text) => Part::Text(text),
            Token::Shown(expression, span) => Part::Shown(expression, span),
            Token::If(condition) => {
                let (then, has_else) = nest(tokens);
                Part::If(condition, then, if has_else { nest(tokens).0 } else { Vec::new() })
            }
            Token::For(over) => Part::For(over, nest(tokens).0),
            Token::Else => return (parts, true),
            Token::End => break,
        });
    }
    (parts, false)
}
