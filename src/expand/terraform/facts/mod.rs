//! What the resources of a plan say, for sites that have no template to say it.

mod document;
mod first_boot;
mod libvirt;
mod listed;
mod machines;
mod records;
mod words;

pub use document::Facts;
pub use libvirt::networks;
