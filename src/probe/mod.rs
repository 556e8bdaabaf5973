//! The only sockets, and the only look at this machine.

pub mod machine;
pub mod network;
