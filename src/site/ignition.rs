//! What the installer leaves in its folder.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct IgnitionConfig {
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct InstallerState {
    pub span: Span,
}
