//! What readers and rules have to say. A leaf that every layer may import.

pub mod codes;
mod defect;
mod effect;
mod labelled;
mod repair;
mod severity;

pub use defect::Defect;
pub use effect::Effect;
pub use labelled::{Finding, Label, Merge, Subject};
pub use repair::{NewRecord, Repair};
pub use severity::Severity;
