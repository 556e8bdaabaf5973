//! CEL over the model of a site.
//!
//! The `cel` crate parses. Checking and evaluating are done here, since a policy needs what its
//! interpreter lacks: types known at load, unknown values, a bound on the work, and a record of
//! which values decided the result.

mod compile;
mod evaluate;
mod functions;
mod parse;
mod term;
mod types;
mod value;

pub use compile::Compiler;
pub use evaluate::{Evaluator, Halt, Read};
pub use term::{Expression, Mistake};
pub use value::Value;
