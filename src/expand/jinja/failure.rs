//! The bounds on a render, and how one can fail.

use std::ops::Range;
use std::rc::Rc;

use crate::finding::Defect;
use crate::source::Span;

/// Steps of one template, with all that it includes and the variables that it reads.
pub const FUEL: usize = 1_000_000;
pub const OUTPUT_BYTES: usize = 8 << 20;
/// Bytes that one step reads or writes.
pub const BYTES_PER_STEP: usize = 8;

/// Why a template is not read at all, with the bytes that show it.
pub enum Flaw {
    /// No Jinja would compile it.
    Malformed(Range<usize>, String),
    OverLimit(Range<usize>, &'static str, usize),
}

/// Why an expression has no value.
#[derive(Clone, Debug)]
pub enum Stop {
    /// It needs this, which is not known. The rest of the template goes on.
    Unknown(Rc<str>),
    /// The table that was asked has no filter of that name.
    NoSuchFilter,
    TooMuch,
    /// Whoever holds the budget says so, once.
    OutOfBudget,
}

pub type Outcome<T> = Result<T, Stop>;

/// For what is beyond us, which is not the user's mistake.
pub fn beyond_us<E>(_: E) -> Stop {
    Stop::Unknown("expression".into())
}

pub trait OrUnknown<T> {
    fn or_unknown(self) -> Outcome<T>;
}

impl<T> OrUnknown<T> for Option<T> {
    fn or_unknown(self) -> Outcome<T> {
        self.ok_or_else(|| beyond_us(()))
    }
}

/// Asked before a text of so many bytes is made.
pub fn room_for(bytes: usize) -> Outcome<()> {
    if bytes > OUTPUT_BYTES { Err(Stop::TooMuch) } else { Ok(()) }
}

pub fn invalid(why: &str, span: Span, remedy: &str) -> Defect {
    Defect::of("jinja/invalid", format!("this is not valid Jinja: {why}"), span, "the template cannot be compiled")
        .help(format!("Nothing is written from a template that does not compile. {remedy}"))
}

pub fn too_much(span: Span) -> Defect {
    let mut defect = Defect::over_limit("steps", FUEL, span);
    defect.message = format!("this template takes {}, or gives more than {} MiB", defect.message, OUTPUT_BYTES >> 20);
    defect
}
