//! The text of a template as a tree.

mod expressions;
mod mistakes;
mod statements;
mod tags;
mod tokens;
mod tree;
mod words;

pub use statements::parse;
pub use tags::{Style, with_header};
pub use tree::{Action, Argument, Expression, Loop, Macro, Statement, Template};
