//! Checks every name and type of an expression, in every branch, before any site is read.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, LiteralValue, SelectExpr, operators};

use super::functions::{self, FUNCTIONS};
use super::term::{Expression, Loop, Mistake, Term};
use super::types::{TEXT, Type};
use super::{Value, parse};
use crate::policy::team;
use crate::source::spelling;

const LOOPS: [(&str, Loop); 5] = [
    ("all", Loop::All),
    ("exists", Loop::Exists),
    ("exists_one", Loop::ExistsOne),
    ("filter", Loop::Filter),
    ("map", Loop::Map),
];
const SPECIAL: [&str; 3] = ["has", "matches", "releaseIn"];
const REGEX_BYTES: usize = 1 << 20;

type Typed = Result<(Term, Type), Mistake>;

pub struct Compiler<'t> {
    text: &'t str,
    scope: Vec<(String, Type)>,
    depth: u16,
}

impl<'t> Compiler<'t> {
    /// With `site` in scope, and then the item, which is named after its type.
    pub fn new(text: &'t str, item: Option<&str>) -> Self {
        let scope = ["site"].into_iter().chain(item).map(|name| (name.to_owned(), Type::named(name))).collect();
        Self { text, scope, depth: 0 }
    }

    pub fn condition(mut self) -> Result<Expression, Mistake> {
        self.boolean(&parse::parse(self.text)?, "").map(Expression)
    }

    pub fn printable(mut self) -> Result<Expression, Mistake> {
        match self.term(&parse::parse(self.text)?)? {
            (term, kind) if kind.is_printable() => Ok(Expression(term)),
            _ => Err(self.at("", "a message cannot show a whole object; name one of its fields")),
        }
    }

    /// A mistake at the first place where `word` stands whole.
    fn at(&self, word: &str, message: impl Into<String>) -> Mistake {
        let is_letter = |c: char| word.starts_with(char::is_alphabetic) && (c.is_alphanumeric() || c == '_');
        let mut places = self.text.match_indices(word).map(|(at, _)| at);
        let offset = places
            .find(|&at| !self.text[..at].ends_with(is_letter) && !self.text[at + word.len()..].starts_with(is_letter));
        Mistake { offset: offset.unwrap_or_default(), message: message.into() }
    }

    fn unknown(&self, what: &str, word: &str, known: &[&str]) -> Mistake {
        self.at(word, format!("there is no {what} `{word}`; {}", team::suggest(word, known)))
    }

    fn term(&mut self, node: &IdedExpr) -> Typed {
        self.depth += 1;
        if self.depth > parse::DEEPEST {
            return Err(parse::too_deep());
        }
        let typed = match &node.expr {
            Expr::Literal(literal) => self.literal(literal),
            Expr::Ident(name) => self.variable(name),
            Expr::Select(select) => {
                self.field(select).map(|(object, kind)| (Term::Field(object, select.field.clone()), kind))
            }
            Expr::List(list) => self.list(&list.elements),
            Expr::Call(call) => self.call(call),
            _ => Err(self.at("{", "policies have no maps; use lists, or `a ? b : c`")),
        };
        self.depth -= 1;
        typed
    }

    fn boolean(&mut self, node: &IdedExpr, near: &str) -> Result<Term, Mistake> {
        match self.term(node)? {
            (term, Type::Bool) => Ok(term),
            (_, other) => Err(self.at(near, format!("this needs a condition that is true or false, not {other}"))),
        }
    }

    fn literal(&self, literal: &LiteralValue) -> Typed {
        let (value, kind) = match literal {
            LiteralValue::Boolean(flag) => (Value::Bool(*flag.inner()), Type::Bool),
            LiteralValue::Int(number) => (Value::Int(*number.inner()), Type::Int),
            LiteralValue::String(text) => (Value::text(text.inner()), TEXT),
            LiteralValue::Null => {
                return Err(self.at("null", "nothing equals null; `has(a.b)` tells whether the files give a value"));
            }
            _ => return Err(self.at("", "the only numbers are plain integers; for releases use `releaseIn('>=4.16')`")),
        };
        Ok((Term::Literal(value), kind))
    }

    fn variable(&self, name: &str) -> Typed {
        if let Some(depth) = self.scope.iter().rposition(|(known, _)| known == name) {
            return Ok((Term::Variable(depth), self.scope[depth].1.clone()));
        }
        Err(match (&self.scope[0].1, Type::named(name)) {
            (Type::Object(fields), _) if fields.contains_key(name) => {
                self.at(name, format!("there is no variable `{name}`; did you mean `site.{name}`?"))
            }
            (Type::Object(fields), Type::Object(_)) if fields.contains_key(&format!("{name}s")) => {
                self.at(name, format!("there is no variable `{name}` without `for-each = \"{name}\"`"))
            }
            _ => {
                self.unknown("variable", name, &self.scope.iter().map(|(known, _)| known.as_str()).collect::<Vec<_>>())
            }
        })
    }

    /// The object, and the type of its field.
    fn field(&mut self, select: &SelectExpr) -> Result<(Box<Term>, Type), Mistake> {
        let name = select.field.as_str();
        match self.term(&select.operand)? {
            (object, Type::Object(fields)) => match fields.get(name) {
                Some(schema) => Ok((Box::new(object), Type::of(schema))),
                None => Err(self.unknown("field", name, &fields.keys().map(String::as_str).collect::<Vec<_>>())),
            },
            (_, other) => Err(self.at(name, format!("{other} has no fields, so no `{name}`"))),
        }
    }

    fn list(&mut self, elements: &[IdedExpr]) -> Typed {
        let (mut terms, mut item) = (Vec::new(), Type::Any);
        for element in elements {
            let (term, kind) = self.term(element)?;
            item = item.join(&kind).ok_or_else(|| self.at("[", format!("this list mixes {item} and {kind}")))?;
            terms.push(term);
        }
        Ok((Term::List(terms), item.list()))
    }

    fn call(&mut self, call: &CallExpr) -> Typed {
        let name = call.func_name.as_str();
        let operands: Vec<&IdedExpr> = call.target.as_deref().into_iter().chain(&call.args).collect();
        if let Some(&(_, kind)) = LOOPS.iter().find(|(known, _)| *known == name) {
            return self.repeat(name, kind, &operands);
        }
        match (name, operands.as_slice()) {
            (operators::LOGICAL_AND | operators::LOGICAL_OR, _) => {
                let operands = operands.iter().map(|operand| self.boolean(operand, symbol(name)));
                let operands = operands.collect::<Result<_, _>>()?;
                Ok((Term::Logic { decided_by: name == operators::LOGICAL_OR, operands }, Type::Bool))
            }
            (operators::CONDITIONAL, [condition, yes, no]) => {
                let (condition, (yes, left), (no, right)) =
                    (self.boolean(condition, "?")?, self.term(yes)?, self.term(no)?);
                let kind = left
                    .join(&right)
                    .ok_or_else(|| self.at("?", format!("one branch is {left}, the other {right}")))?;
                Ok((Term::Choice(Box::new([condition, yes, no])), kind))
            }
            ("has", [IdedExpr { expr: Expr::Select(select), .. }]) => {
                Ok((Term::Has(self.field(select)?.0, select.field.clone()), Type::Bool))
            }
            ("has", _) => Err(self.at(name, "write it as `has(node.address)`")),
            ("matches", [subject, IdedExpr { expr: Expr::Literal(LiteralValue::String(pattern)), .. }]) => {
                self.matches(subject, pattern.inner())
            }
            ("matches", _) => {
                Err(self.at(name, "write it as `node.name.matches('^pattern$')`, with the pattern in quotes"))
            }
            ("releaseIn", [IdedExpr { expr: Expr::Literal(LiteralValue::String(range)), .. }]) => {
                let parsed = range.inner().parse().map_err(|message: String| self.at(range.inner(), message))?;
                Ok((Term::ReleaseIn(parsed), Type::Bool))
            }
            ("releaseIn", _) => Err(self.at(name, "write it as `releaseIn('>=4.16')`")),
            _ => self.function(name, &operands),
        }
    }

    fn matches(&mut self, subject: &IdedExpr, pattern: &str) -> Typed {
        let (subject, Type::Text(_)) = self.term(subject)? else {
            return Err(self.at("matches", "only a string can match a pattern"));
        };
        let regex = regex::RegexBuilder::new(pattern).size_limit(REGEX_BYTES).build().map_err(|error| {
            let error = error.to_string();
            let why = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            self.at(pattern, format!("this is not a usable regular expression: {why}"))
        })?;
        Ok((Term::Matches(Box::new(subject), regex), Type::Bool))
    }

    fn repeat(&mut self, name: &str, kind: Loop, operands: &[&IdedExpr]) -> Typed {
        let [list, IdedExpr { expr: Expr::Ident(variable), .. }, body] = operands else {
            return Err(self.at(name, format!("write it as `list.{name}(item, expression)`")));
        };
        let (list, Type::List(item)) = self.term(list)? else {
            return Err(self.at(name, format!("`{name}` needs a list")));
        };
        self.scope.push((variable.clone(), (*item).clone()));
        let (body, result) = match kind {
            Loop::Map => self.term(body).map(|(body, mapped)| (body, mapped.list()))?,
            Loop::Filter => (self.boolean(body, name)?, Type::List(item)),
            Loop::All | Loop::Exists | Loop::ExistsOne => (self.boolean(body, name)?, Type::Bool),
        };
        self.scope.pop();
        Ok((Term::Loop(kind, Box::new([list, body])), result))
    }

    fn function(&mut self, name: &str, operands: &[&IdedExpr]) -> Typed {
        let Some(function) = FUNCTIONS.iter().find(|function| function.name == name) else {
            let named = FUNCTIONS.iter().map(|function| function.name).filter(|name| symbol(name) == *name);
            let known: Vec<&str> = named.chain(LOOPS.map(|(name, _)| name)).chain(SPECIAL).collect();
            return Err(self.unknown("function", name, &known));
        };
        let (terms, types): (Vec<Term>, Vec<Type>) =
            operands.iter().map(|operand| self.term(operand)).collect::<Result<_, _>>()?;
        let Some(result) = (function.result)(&types) else {
            let given = if types.is_empty() { "nothing".to_owned() } else { spelling::and_list(&types) };
            return Err(self.at(symbol(name), format!("`{}` cannot be applied to {given}", symbol(name))));
        };
        for literal in terms.iter().flat_map(literals).filter(|_| function.takes_networks) {
            functions::network(literal).map_err(|message| self.at(literal.as_text(), message))?;
        }
        if matches!(name, operators::EQUALS | operators::NOT_EQUALS | operators::IN) {
            self.require_possible(&terms[0], &types[1])?;
            self.require_possible(&terms[1], &types[0])?;
        }
        let is_release = |term: &Term| matches!(term, Term::Field(_, field) if field == "release");
        if symbol(name).starts_with(['<', '>']) && terms.iter().any(is_release) {
            return Err(self.at("release", "as text, 4.9 comes after 4.16; use `releaseIn('>=4.16')`"));
        }
        Ok((Term::Call(function, terms), result))
    }

    /// A comparison with a misspelt role would be quietly false.
    fn require_possible(&self, term: &Term, other: &Type) -> Result<(), Mistake> {
        let choices = other.choices();
        match literals(term).into_iter().find(|literal| !choices.is_empty() && !choices.contains(&literal.as_text())) {
            Some(literal) => Err(self.unknown("value", literal.as_text(), &choices)),
            None => Ok(()),
        }
    }
}

fn literals(term: &Term) -> Vec<&Value> {
    match term {
        Term::Literal(value) => vec![value],
        Term::List(items) => items.iter().flat_map(literals).collect(),
        _ => Vec::new(),
    }
}

/// An operator as it is written.
fn symbol(name: &str) -> &str {
    if name == operators::INDEX { "[" } else { name.trim_matches(['_', '@']) }
}
