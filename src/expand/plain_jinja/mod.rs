//! Jinja outside Ansible: the files of a kcli plan, and templates that a command such as jinja2-cli fills.

mod command;
mod data;
mod expander;
mod kcli;
#[cfg(test)]
mod tests;

pub use expander::PlainJinja;
