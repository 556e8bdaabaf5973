//! Jinja's expressions. Each function gives None for what does not parse.

use super::tokens::{Token, is_name};
use super::tree::{Argument, Expression};
use crate::source::limits;

/// From the loosest to the tightest. `not` and the comparisons lie between `and` and `+`.
const LOGIC: [&[&str]; 2] = [&["or"], &["and"]];
const COMPARISONS: [&str; 7] = ["==", "!=", "<", "<=", ">", ">=", "in"];
const ARITHMETIC: [&[&str]; 4] = [&["+", "-"], &["~"], &["*", "/", "//", "%"], &["**"]];

pub struct Parser<'s> {
    /// The next one is last.
    tokens: Vec<Token<'s>>,
    depth: usize,
}

type Step<'s> = fn(&mut Parser<'s>) -> Option<Expression>;

fn binary(operator: &'static str, left: Expression, right: Expression) -> Expression {
    Expression::Binary(operator, Box::new([left, right]))
}

fn not_if(is_negated: bool, inner: Expression) -> Expression {
    if is_negated { Expression::Not(Box::new(inner)) } else { inner }
}

impl<'s> Parser<'s> {
    pub fn new(mut tokens: Vec<Token<'s>>) -> Self {
        tokens.reverse();
        Self { tokens, depth: 0 }
    }

    /// The result, if nothing but the colon that Jinja allows is left.
    pub fn ending<T>(&mut self, result: T) -> Option<T> {
        self.take(":");
        self.tokens.is_empty().then_some(result)
    }

    fn sees(&self, word: &str) -> bool {
        matches!(self.tokens.last(), Some(Token::Word(next)) if *next == word)
    }

    pub fn take(&mut self, word: &str) -> bool {
        self.sees(word) && self.tokens.pop().is_some()
    }

    pub fn expect(&mut self, word: &str) -> Option<()> {
        self.take(word).then_some(())
    }

    fn one_of(&mut self, words: &[&'static str]) -> Option<&'static str> {
        words.iter().copied().find(|word| self.take(word))
    }

    pub fn name(&mut self) -> Option<String> {
        match self.tokens.pop()? {
            Token::Word(name) if is_name(name) => Some(name.to_owned()),
            _ => None,
        }
    }

    fn nested(&mut self, step: Step<'s>) -> Option<Expression> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= limits::NESTING)?;
        let inner = stacker::maybe_grow(128 << 10, 1 << 20, || step(self));
        self.depth -= 1;
        inner
    }

    /// One of these, or several with commas between them.
    fn tuple_of(&mut self, step: Step<'s>) -> Option<Expression> {
        let first = step(self)?;
        if !self.sees(",") {
            return Some(first);
        }
        let mut items = vec![first];
        while self.take(",") && !self.tokens.is_empty() && !self.sees(")") {
            items.push(step(self)?);
        }
        Some(Expression::List(items))
    }

    pub fn tuple(&mut self) -> Option<Expression> {
        self.tuple_of(Self::expression)
    }

    /// What a loop goes over, which an `if` ends.
    pub fn items(&mut self) -> Option<Expression> {
        self.tuple_of(Self::logic)
    }

    /// What `for` or `set` assigns to.
    pub fn target(&mut self) -> Option<Expression> {
        self.tuple_of(Self::postfixed)
    }

    pub fn expression(&mut self) -> Option<Expression> {
        self.nested(|parser| {
            let mut value = parser.logic()?;
            while parser.take("if") {
                let parts = Box::new([parser.logic()?, value]);
                let otherwise = if parser.take("else") { Some(Box::new(parser.expression()?)) } else { None };
                value = Expression::Choice(parts, otherwise);
            }
            Some(value)
        })
    }

    /// Operands that are joined from the left. Each level of operators binds more tightly than the one before.
    fn joined(
        &mut self,
        levels: &[&[&'static str]],
        operand: fn(&mut Self) -> Option<Expression>,
    ) -> Option<Expression> {
        let Some((operators, tighter)) = levels.split_first() else { return operand(self) };
        let mut left = self.joined(tighter, operand)?;
        while let Some(operator) = self.one_of(operators) {
            left = binary(operator, left, self.joined(tighter, operand)?);
        }
        Some(left)
    }

    fn logic(&mut self) -> Option<Expression> {
        self.joined(&LOGIC, Self::comparison)
    }

    fn comparison(&mut self) -> Option<Expression> {
        if self.take("not") {
            return Some(not_if(true, self.nested(Self::comparison)?));
        }
        let left = self.arithmetic()?;
        let is_negated = self.take("not");
        match self.one_of(if is_negated { &["in"] } else { &COMPARISONS }) {
            Some(operator) => Some(not_if(is_negated, binary(operator, left, self.arithmetic()?))),
            None => (!is_negated).then_some(left),
        }
    }

    fn arithmetic(&mut self) -> Option<Expression> {
        self.joined(&ARITHMETIC, Self::filtered)
    }

    fn filtered(&mut self) -> Option<Expression> {
        let mut value = self.signed()?;
        loop {
            value = if self.take("|") {
                let name = self.dotted_name()?;
                let arguments = if self.take("(") { self.arguments()? } else { Vec::new() };
                Expression::Filter(Box::new(value), name, arguments)
            } else if self.take("is") {
                let (is_negated, name) = (self.take("not"), self.dotted_name()?);
                not_if(is_negated, Expression::Test(Box::new(value), name, self.test_arguments()?))
            } else {
                return Some(value);
            };
        }
    }

    /// One argument needs no brackets: `is divisibleby 3`.
    fn test_arguments(&mut self) -> Option<Vec<Argument>> {
        if self.take("(") {
            return self.arguments();
        }
        let has_argument = match self.tokens.last() {
            Some(Token::Word("else" | "or" | "and" | "if")) | None => false,
            Some(Token::Word(word)) => is_name(word) || matches!(*word, "[" | "{"),
            Some(_) => true,
        };
        Some(if has_argument { vec![(None, self.postfixed()?)] } else { Vec::new() })
    }

    /// Without the name of its collection, as in `ansible.utils.ipaddr`.
    fn dotted_name(&mut self) -> Option<String> {
        let mut name = self.name()?;
        while self.take(".") {
            name = self.name()?;
        }
        Some(name)
    }

    fn signed(&mut self) -> Option<Expression> {
        match self.one_of(&["-", "+"]) {
            Some(sign) => Some(binary(sign, Expression::Integer(0), self.nested(Self::signed)?)),
            None => self.postfixed(),
        }
    }

    fn postfixed(&mut self) -> Option<Expression> {
        let mut value = self.primary()?;
        while let Some(sign) = self.one_of(&[".", "[", "("]) {
            value = match (sign, self.tokens.last()) {
                (".", Some(Token::Integer(_))) => Expression::Item(Box::new([value, self.primary()?])),
                (".", _) => Expression::Item(Box::new([value, Expression::Text(self.name()?)])),
                ("[", _) => self.subscript(value)?,
                _ => Expression::Call(Box::new(value), self.arguments()?),
            };
        }
        Some(value)
    }

    fn subscript(&mut self, value: Expression) -> Option<Expression> {
        let bound = |parser: &mut Self| {
            if parser.sees(":") || parser.sees("]") { Some(Expression::None) } else { parser.expression() }
        };
        let start = bound(self)?;
        if self.take("]") {
            return Some(Expression::Item(Box::new([value, start])));
        }
        self.expect(":")?;
        let end = bound(self)?;
        self.take(":");
        let step = bound(self)?;
        self.expect("]").map(|()| Expression::Slice(Box::new([value, start, end, step])))
    }

    /// Up to the closing bracket, with commas between them.
    fn listed<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(item(self)?);
            if !self.sees(close) {
                self.expect(",")?;
            }
        }
        Some(items)
    }

    /// After the opening bracket.
    pub fn arguments(&mut self) -> Option<Vec<Argument>> {
        self.listed(")", |parser| {
            let is_named = matches!(parser.tokens[..], [.., Token::Word("="), Token::Word(_)]);
            let name = if is_named { parser.name().filter(|_| parser.take("=")) } else { None };
            Some((name, parser.expression()?))
        })
    }

    fn primary(&mut self) -> Option<Expression> {
        Some(match self.tokens.pop()? {
            Token::Integer(number) => Expression::Integer(number),
            Token::Float(number) => Expression::Float(number),
            Token::Text(mut text) => {
                while let Some(Token::Text(more)) = self.tokens.pop_if(|next| matches!(next, Token::Text(_))) {
                    text.push_str(&more);
                }
                Expression::Text(text)
            }
            Token::Word("true" | "True") => Expression::Bool(true),
            Token::Word("false" | "False") => Expression::Bool(false),
            Token::Word("none" | "None") => Expression::None,
            Token::Word("(") if self.take(")") => Expression::List(Vec::new()),
            Token::Word("(") => self.tuple().filter(|_| self.take(")"))?,
            Token::Word("[") => Expression::List(self.listed("]", Self::expression)?),
            Token::Word("{") => Expression::Map(self.listed("}", |parser| {
                Some((parser.expression().filter(|_| parser.take(":"))?, parser.expression()?))
            })?),
            Token::Word(name) if is_name(name) => Expression::Name(name.to_owned()),
            Token::Word(_) => return None,
        })
    }
}
