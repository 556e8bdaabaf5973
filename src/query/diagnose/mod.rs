//! From the logs of a failed install to a verdict.
//!
//! `intake` streams each file to the `scan`, which searches logs for known lines and reads a bundle's `state`. The
//! `causes` of those symptoms are tested against the `site`, and `verdict` ranks what is left.

mod causes;
mod diagnosis;
mod intake;
mod layout;
mod matcher;
mod quote;
mod scan;
mod site;
mod state;
mod symptoms;
#[cfg(test)]
mod tests;
mod verdict;

pub use causes::Status;
pub use diagnosis::Diagnosis;
pub use intake::read;
pub use symptoms::{Course, Evidence};
pub use verdict::RankedCause;
