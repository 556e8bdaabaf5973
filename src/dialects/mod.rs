//! A folder for each program: how its files are recognised, converted into the model, and repaired.

pub mod balancer;
pub mod boot;
pub mod cluster;
pub mod dhcp;
mod dialect;
pub mod dns;
mod document;
mod firewall;
pub mod host;
mod includes;
mod inputs;
mod list;
pub mod repair;

pub use dialect::{Dialect, Stage};
pub use document::Document;
pub use inputs::Inputs;
pub use list::{all, of_kind};
