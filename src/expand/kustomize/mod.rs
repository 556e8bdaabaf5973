//! Kustomize: what each outermost kustomization builds. `docs/generated.md` describes it for users.

mod absent;
mod build;
mod catalog;
mod evaluate;
mod expander;
mod fields;
mod generators;
mod graph;
mod json_patch;
mod kustomization;
mod merge;
mod outputs;
mod patches;
mod replacements;
mod resource;
mod select;
#[cfg(test)]
mod tests;
mod values;

pub use expander::Kustomize;
