//! Ansible repositories: inventories, variables and the templates that they fill.

mod expander;
pub mod inventory;
mod jinja;
mod output;
mod plan;
mod plays;
mod repository;
mod tasks;
#[cfg(test)]
mod tests;
mod tree;

pub use expander::{Ansible, VARIABLES_KIND};
