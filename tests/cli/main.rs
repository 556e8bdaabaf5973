//! The `preshift` command, run as a user runs it.

mod explain_log;
mod host;
mod needs;
mod policies;
mod render;
#[path = "../support/mod.rs"]
mod support;
mod trace;
