//! The files in a folder or an archive, and in the archives within it, as streams.
//!
//! Nothing is written to disk. A member's path is only a name, and links are passed over, so neither leads anywhere.

mod meter;
#[cfg(test)]
mod tests;
mod unpack;

pub use unpack::{Member, Problem, Unpacker, Visitor};
