//! Runs Go templates with Helm's functions, keeping origins and holes.

mod blocks;
mod call;
mod heap;
mod holes;
mod lists;
mod logic;
mod machine;
mod maps;
mod numbers;
mod pipelines;
mod print;
mod strings;
mod versions;

pub use heap::record;
pub use holes::readable;
pub use machine::{Machine, Stop};
pub use numbers::with_floats;
