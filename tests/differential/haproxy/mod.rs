//! The HAProxy reader and `preshift trace` against the real program.

mod acceptance;
mod routing;
