//! The files that a tool would write, each byte with its origin. Nothing is executed.

pub mod ansible;
mod budget;
mod draft;
mod expander;
mod rounds;
mod variables;

pub use expander::{Expander, Readers};
pub use rounds::{Faulty, run};
pub use variables::Variables;

pub const EXPANDERS: &[&dyn Expander] = &[&ansible::Ansible];
