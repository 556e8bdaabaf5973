//! The machines themselves.

pub mod hardware;
