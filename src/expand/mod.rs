//! The files that a tool would write.

pub mod ansible;
