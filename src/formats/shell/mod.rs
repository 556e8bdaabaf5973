//! Shell scripts, and the assignments in them, in environment files and in systemd units. Nothing is ever executed.
//!
//! `brush-parser` reads the scripts, and only `tokens`, `nesting` and `parse` know it.

mod commands;
mod environment;
pub mod makefile;
mod nested;
mod nesting;
mod parse;
mod script;
#[cfg(test)]
mod tests;
mod tokens;
pub mod tree;
mod variables;
pub mod word;

use crate::source::File;
pub use nested::commands_run;
pub use parse::parse;
pub use variables::{Assignment, Variables, is_name};
pub use word::file_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// sh or csh, with quoting and `$name` expansion.
    Script,
    /// `NAME=value` to the end of the line, unexpanded, as pam_env and `EnvironmentFile=` read it.
    Environment,
    /// The `Environment=` lines of a systemd unit.
    Unit,
}

pub fn read(file: &File, syntax: Syntax) -> Variables<'_> {
    match syntax {
        Syntax::Script => script::read(file),
        Syntax::Environment => environment::plain(file),
        Syntax::Unit => environment::unit(file),
    }
}
