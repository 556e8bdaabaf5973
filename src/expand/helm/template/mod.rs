//! Runs Go templates with Helm's functions, keeping origins and holes.

mod call;
mod heap;
mod holes;
mod lists;
mod logic;
mod machine;
mod maps;
mod numbers;
mod print;
mod strings;
mod versions;

pub use heap::record;
pub use holes::{Blank, as_entries};
pub use machine::{Machine, Stop};
pub use numbers::with_floats;
