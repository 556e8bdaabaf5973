//! Helm: each chart is rendered once for each set of values that the repository holds for it.

mod application_set;
mod argo;
mod chart;
mod commands;
mod expander;
mod filling;
mod found;
mod given;
mod kustomization;
mod layers;
mod release;
mod render;
mod template;
#[cfg(test)]
mod tests;

pub use expander::Helm;
