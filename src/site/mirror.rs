//! What is mirrored, and where to.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct ImageSet {
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct MirrorSet {
    pub span: Span,
}
