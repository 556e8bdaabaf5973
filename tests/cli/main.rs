//! The `preshift` command, run as a user runs it.

mod render;
#[path = "../support/mod.rs"]
mod support;
mod trace;
