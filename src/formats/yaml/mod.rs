//! YAML, and so JSON, as a tree in which every key and value has its span.
//!
//! Scalars keep their text and style, since each consumer types them in its own way.

mod node;
mod outline;
mod parse;
mod saved;
mod scalar;

pub use node::{Entry, Node, Value};
pub use outline::{loose_entries, outline};
pub use parse::{Parsed, parse};
pub use scalar::Scalar;
