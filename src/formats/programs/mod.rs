//! The words that each server program knows, from `policies/programs/`, and how a word outside them is judged.

mod judge;
#[cfg(test)]
mod tests;
mod version;
mod words;

pub use judge::{Codes, Judge};
pub use version::{Version, Versions};
pub use words::{Entry, Program, WordList, Words};
