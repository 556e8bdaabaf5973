//! Conditions on fields, as rows of data in `policies/constraints/`. `docs/data.md` describes them.

mod document;
mod evaluate;
mod row;
mod table;
mod wording;

pub use document::Document;
pub use evaluate::{Breach, breaches};
pub use row::Constraint;
pub use table::rows;
#[cfg(test)]
pub use table::{FILES, texts};
