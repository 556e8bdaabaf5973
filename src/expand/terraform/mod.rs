//! Terraform and OpenTofu: the files that a root module would write, and the machines and records that it would make.

mod drivers;
mod engine;
mod evaluator;
mod expressions;
mod facts;
mod files;
mod functions;
mod lower;
mod mapping;
mod modules;
mod parse;
mod references;
mod resources;
mod syntax;
mod templates;
#[cfg(test)]
mod tests;
mod types;
mod values;
mod variable_files;

pub use engine::Terraform;
