//! The files of an install that Kubernetes Secrets and ConfigMaps hold.

mod content;
mod expander;
mod hive;
mod references;
mod select;
#[cfg(test)]
mod tests;

pub use expander::Secrets;
