//! The parts of a template.

use std::ops::Range;
use std::rc::Rc;

use crate::expand::traced::Traced;

#[derive(Debug)]
pub struct Template {
    pub source: Traced,
    pub body: Vec<Statement>,
    /// Tags that Jinja cannot compile, each with the reason.
    pub mistakes: Vec<(Range<usize>, String)>,
}

#[derive(Debug)]
pub struct Statement {
    /// The bytes of its text, or of its first tag.
    pub range: Range<usize>,
    pub action: Action,
}

#[derive(Debug)]
pub enum Action {
    Text,
    Show(Expression),
    Do(Expression),
    If(Vec<Branch>),
    For(Box<Loop>),
    Set(Expression, Expression),
    /// `{% set name %}` with a body.
    Capture(Expression, Vec<Statement>),
    /// `{% with %}` or `{% block %}`.
    Scoped(Vec<Statement>),
    Macro(Rc<Macro>),
    Include(Expression),
    /// The template, and each name in it with the name that it gets. An empty name stands for the whole.
    Import(Expression, Vec<(String, String)>),
    Break,
    Continue,
    /// Its output is unknown, and so is whatever its body sets.
    Unsupported(Vec<Statement>),
}

#[derive(Debug)]
pub struct Branch {
    pub tag: Range<usize>,
    pub condition: Expression,
    pub body: Vec<Statement>,
}

#[derive(Debug)]
pub struct Loop {
    pub target: Expression,
    pub items: Expression,
    pub condition: Option<Expression>,
    pub body: Vec<Statement>,
    pub otherwise: Vec<Statement>,
    pub reads_loop: bool,
}

#[derive(Debug)]
pub struct Macro {
    pub name: String,
    pub parameters: Vec<(String, Option<Expression>)>,
    pub body: Vec<Statement>,
}

/// With its name, if it is passed by name.
pub type Argument = (Option<String>, Expression);

#[derive(Debug)]
pub enum Expression {
    /// It did not parse.
    Unknown,
    None,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    Name(String),
    /// Or a tuple.
    List(Vec<Expression>),
    Map(Vec<(Expression, Expression)>),
    /// `a.b` or `a['b']`.
    Item(Box<[Expression; 2]>),
    /// The value, the start, the end and the step.
    Slice(Box<[Expression; 4]>),
    Call(Box<Expression>, Vec<Argument>),
    Filter(Box<Expression>, String, Vec<Argument>),
    Test(Box<Expression>, String, Vec<Argument>),
    Not(Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
    /// The condition, the value, and the value after `else`.
    Choice(Box<[Expression; 2]>, Option<Box<Expression>>),
}

impl Statement {
    pub fn bodies(&self) -> Vec<&[Statement]> {
        match &self.action {
            Action::If(branches) => branches.iter().map(|branch| &branch.body[..]).collect(),
            Action::For(each) => vec![&each.body, &each.otherwise],
            Action::Capture(_, body) | Action::Scoped(body) | Action::Unsupported(body) => vec![body],
            _ => Vec::new(),
        }
    }
}

impl Expression {
    /// The variable at the start of `a.b[0].c`.
    pub fn root(&self) -> Option<&str> {
        let mut inner = self;
        while let Self::Item(parts) = inner {
            inner = &parts[0];
        }
        if let Self::Name(name) = inner { Some(name) } else { None }
    }

    /// Whether a method changes its list or mapping.
    pub fn is_changing(method: &str) -> bool {
        ["append", "extend", "update", "insert", "pop", "remove", "setdefault", "sort", "__setitem__"].contains(&method)
    }

    /// The variable that holds the list or mapping which this changes in place.
    pub fn changes(&self) -> Option<&str> {
        match self {
            Self::Call(callee, _) => match &**callee {
                Self::Item(parts) if matches!(&parts[1], Self::Text(name) if Self::is_changing(name)) => callee.root(),
                _ => None,
            },
            Self::Binary("or" | "and", parts) => parts[0].changes().or_else(|| parts[1].changes()),
            Self::Choice(parts, _) => parts[1].changes(),
            _ => None,
        }
    }
}
