//! Questions the real network: a plan for each site, one run for all of them, and what was seen.

mod connect;
mod descriptors;
mod dns;
mod error;
mod exchange;
mod needs;
mod plan;
mod run;
mod sntp;
mod socket;

pub use connect::Talk;
pub use plan::{Plan, Target};
pub use run::run;
