//! What the real network answered.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Observation {
    pub span: Span,
}
