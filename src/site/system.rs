//! A machine's own settings, from its files or a snapshot.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct System {
    pub span: Span,
}
