//! A compiled expression.

use super::{Value, functions};
use crate::site::release::ReleaseRange;

/// An expression whose names and types are known to be right.
#[derive(Debug)]
pub struct Expression(pub(super) Term);

#[derive(Debug)]
pub(super) enum Term {
    Literal(Value),
    /// By its depth among those in scope.
    Variable(usize),
    List(Vec<Term>),
    Field(Box<Term>, String),
    Has(Box<Term>, String),
    /// `||` is decided by a true operand, and `&&` by a false one.
    Logic {
        decided_by: bool,
        operands: Vec<Term>,
    },
    Choice(Box<[Term; 3]>),
    /// A list, and a body with one more variable in scope.
    Loop(Loop, Box<[Term; 2]>),
    Call(&'static functions::Function, Vec<Term>),
    Matches(Box<Term>, regex::Regex),
    ReleaseIn(ReleaseRange),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Loop {
    All,
    Exists,
    ExistsOne,
    Filter,
    Map,
}

/// What is wrong with an expression.
#[derive(Debug)]
pub struct Mistake {
    /// In bytes from the start of the expression.
    pub offset: usize,
    pub message: String,
}
