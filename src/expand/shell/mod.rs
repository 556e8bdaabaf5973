//! The files that shell scripts and Makefiles write, worked out without running anything. See `docs/generated.md`.

mod arithmetic;
mod assign;
mod braces;
mod builtins;
mod commands;
mod conditions;
mod control;
mod disk;
mod envsubst;
mod expander;
mod filters;
mod machine;
mod make;
mod options;
mod outputs;
mod parameters;
mod patterns;
mod printf;
mod programs;
mod queries;
mod repository;
mod sed;
mod settings;
mod state;
#[cfg(test)]
mod tests;
mod text;
mod words;
mod yaml_holes;

pub use expander::Shell;
