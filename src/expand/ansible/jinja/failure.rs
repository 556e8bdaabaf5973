//! The bounds on a render, and how one can fail.

use std::ops::Range;

use crate::finding::Defect;
use crate::source::Span;

/// Steps of one pass over one template.
pub const FUEL: u64 = 1_000_000;
pub const OUTPUT_BYTES: usize = 8 << 20;
/// Bytes that one step reads or writes.
pub const BYTES_PER_STEP: usize = 8;

pub enum Failure {
    /// Something that no Jinja would compile.
    Malformed {
        range: Range<usize>,
        why: String,
    },
    OverLimit {
        range: Range<usize>,
        what: &'static str,
        limit: usize,
    },
    TooMuch(Range<usize>),
    /// Whoever holds the budget says so, once.
    OutOfBudget,
    /// Beyond us, which is not the user's mistake.
    Unsupported,
}

pub fn invalid(why: &str, span: Span, remedy: &str) -> Defect {
    Defect::of("jinja/invalid", format!("this is not valid Jinja: {why}"), span, "the template cannot be compiled")
        .help(format!("The task stops with `template error while templating string`. {remedy}"))
}

pub fn too_much(span: Span) -> Defect {
    let mut defect = Defect::over_limit("steps", FUEL as usize, span);
    defect.message = format!("this template takes {}, or gives more than {} MiB", defect.message, OUTPUT_BYTES >> 20);
    defect
}
