//! Jinja as Ansible runs it, with values that may be unknown and that remember where they came from.

mod addresses;
mod failure;
mod filters;
mod grammar;
mod hooks;
mod render;
mod scope;
mod tags;
mod trace;
mod typos;
mod words;

pub use failure::{Failure, invalid, too_much};
pub use render::{Notes, Rendered, Style, noting, render};
pub use scope::{Binding, Bindings, Scope, World, bindings, reads_itself};
pub use trace::Traced;
