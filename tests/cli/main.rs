//! The `preshift` command, run as a user runs it.

mod adoption;
mod boundaries;
mod check;
mod commands;
mod coverage;
mod examples;
mod explain_log;
mod formats;
mod hook;
mod host;
mod html;
mod imports;
mod install;
mod layers;
mod limits;
mod manual;
mod needs;
mod placement;
mod platforms;
mod policies;
mod render;
mod repairs;
mod secrets;
mod server;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod trace;
