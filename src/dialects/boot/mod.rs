//! What a machine reads when it first boots.

pub mod entries;
pub mod ignition;
