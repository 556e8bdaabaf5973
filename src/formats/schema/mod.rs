//! Holds a YAML tree against a JSON Schema, in the way of the program that will read it.
//!
//! The caller words each mismatch, since only it knows what its program does about one.

mod keywords;
mod mismatch;
mod mode;
#[cfg(test)]
mod tests;
mod walk;

pub use keywords::{Annotations, Schema, Type};
pub use mismatch::{Meant, Mismatch, Violation};
