//! The HAProxy reader and `preshift trace` against the real program.

mod acceptance;
pub mod routing;
