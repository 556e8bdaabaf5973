//! What a template is made of.

use crate::source::Span;

#[derive(Debug, Default)]
pub struct Template<'a> {
    pub body: Vec<Node<'a>>,
    /// Those of `define` and `block`, with their names.
    pub defined: Vec<(String, Vec<Node<'a>>)>,
}

#[derive(Debug)]
pub enum Node<'a> {
    /// What is left after trimming.
    Text(Span),
    Action(Pipeline<'a>),
    /// `if` or `with`, and each `else if` and `else with`; then the `else`.
    Choice(Vec<Arm<'a>>, Vec<Node<'a>>),
    /// With its `else`.
    Range(Arm<'a>, Vec<Node<'a>>),
    /// `template` or `block`.
    Call(String, Pipeline<'a>),
    Break,
    Continue,
}

#[derive(Debug)]
pub struct Arm<'a> {
    pub pipeline: Pipeline<'a>,
    pub moves_dot: bool,
    pub body: Vec<Node<'a>>,
}

#[derive(Debug)]
pub struct Pipeline<'a> {
    /// With its braces or brackets.
    pub span: Span,
    pub variables: Vec<&'a str>,
    /// `=` and not `:=`.
    pub assigns: bool,
    /// No command is empty.
    pub commands: Vec<Vec<Operand<'a>>>,
}

#[derive(Debug)]
pub struct Operand<'a> {
    pub span: Span,
    pub term: Term<'a>,
    pub fields: Vec<&'a str>,
}

#[derive(Debug)]
pub enum Term<'a> {
    Dot,
    /// With its `$`.
    Variable(&'a str),
    Function(&'a str),
    Text(String),
    Integer(i64),
    Float(f64),
    Bool(bool),
    Nil,
    Group(Pipeline<'a>),
}
