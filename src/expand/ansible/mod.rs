//! Ansible repositories: inventories, variables, and the files that their playbooks write.

mod edits;
mod expander;
mod hosts;
pub mod inventory;
mod output;
mod repository;
mod run;
mod scope;
mod tasks;
#[cfg(test)]
mod tests;
mod tree;
mod variants;
mod walk;

pub use expander::{Ansible, VARIABLES_KIND};
