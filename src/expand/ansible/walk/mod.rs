//! Follows the tasks of playbooks, running none, to learn which files they write and from what.

mod facts;
mod files;
mod flow;
mod loops;
mod plays;
mod roles;
mod state;

pub use state::{Seen, Walk};
