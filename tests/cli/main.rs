//! The `preshift` command, run as a user runs it.

mod adoption;
mod check;
mod commands;
mod examples;
mod explain_log;
mod formats;
mod hook;
mod host;
mod layers;
mod limits;
mod needs;
mod policies;
mod render;
mod repairs;
#[path = "../support/mod.rs"]
mod support;
mod trace;
