//! The other questions: what an install needs, where a name or a connection leads, and what a log shows.

pub mod cursor;
pub mod diagnose;
pub mod inventory;
pub mod lookup;
pub mod needs;
pub mod part;
pub mod remedies;
pub mod rendered;
pub mod starter;
pub mod trace;
