//! Where the nodes get their time.

pub mod no_source;
pub mod unresolved;
