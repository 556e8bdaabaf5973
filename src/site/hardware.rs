//! What a machine is made of.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Hardware {
    pub span: Span,
}
