//! Go's `text/template`, as a tree with spans.

mod parse;
mod scanner;
mod tree;

pub use parse::parse;
pub use scanner::Mistake;
pub use tree::{Arm, Node, Operand, Pipeline, Template, Term};
