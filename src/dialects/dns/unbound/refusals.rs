//! The wording of what keeps Unbound from starting.

use crate::finding::Defect;
use crate::formats::unbound::Word;
use crate::source::Span;

pub(super) fn refused(code: &'static str, message: String, span: Span, advice: &str) -> Defect {
    Defect::of(code, message, span, "Unbound stops here").help(format!("Unbound would not start. {advice}"))
}

pub(super) fn invalid(word: Word<'_>, wanted: &str) -> Defect {
    refused("unbound/invalid-value", format!("`{}` is not {wanted}", word.value), word.span, "Correct the value.")
}
