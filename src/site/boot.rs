//! What a machine is told at its first boot.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct BootEntry {
    pub span: Span,
}
