//! The machines themselves.

pub mod hardware;
pub mod links;
pub mod system;
