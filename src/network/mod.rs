//! Answers questions of the model as the real programs would, each answer with its evidence.

pub mod lease;
pub mod lookups;
pub mod neighbours;
pub mod proxy;
pub mod registries;
pub mod resolve;
pub mod route;
pub mod verify;
