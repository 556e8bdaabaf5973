//! A session over a file system, and the pipeline from its inputs to a report.

mod assemble;
mod assertions;
pub mod baseline;
mod batches;
mod coverage;
pub mod fix;
mod fold;
mod line_hash;
pub mod locate;
pub mod merge;
mod outputs;
mod pipeline;
mod raised;
mod report;
mod session;
mod suppressions;
#[cfg(test)]
mod tests;
mod workspace;

pub use batches::run_rules;
pub use pipeline::check;
pub use raised::Raised;
pub use report::{Covered, Excerpt, Extent, NotCheckedRule, Report, ReportedFinding, ReportedLabel, ReportedSite};
pub use session::{Request, Session};
#[cfg(test)]
pub use workspace::Options;
pub use workspace::Workspace;
