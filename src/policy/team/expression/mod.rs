//! CEL over the model of a site.
//!
//! The `cel` crate parses. Checking and evaluating are done here, since a policy needs what its
//! interpreter lacks: types known at load, unknown values, a bound on the work, and a record of
//! which values decided the result.

mod compile;
mod evaluate;
mod functions;
mod parse;
mod types;
mod value;

pub use compile::Compiler;
pub use evaluate::{Evaluator, Halt, Read};
pub use value::Value;

use crate::site::release::ReleaseRange;

/// An expression whose names and types are known to be right.
#[derive(Debug)]
pub struct Expression(Term);

#[derive(Debug)]
enum Term {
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
enum Loop {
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
