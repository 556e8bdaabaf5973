//! The files that a tool would write, each byte with its origin. Nothing is executed.

pub mod ansible;
mod budget;
mod draft;
mod emit;
mod expander;
mod helm;
mod jinja;
mod kustomize;
mod plain_jinja;
mod rounds;
mod secrets;
mod shell;
mod terraform;
mod traced;
mod tree;
mod value;
mod variables;

pub use expander::{Expander, Readers};
pub use rounds::{Faulty, run};
pub use variables::Variables;

/// An engine takes its templates before a later one can mistake them for its own.
pub const EXPANDERS: &[&dyn Expander] = &[
    &terraform::Terraform,
    &helm::Helm,
    &plain_jinja::PlainJinja,
    &ansible::Ansible,
    &kustomize::Kustomize,
    &shell::Shell,
    &secrets::Secrets,
];
