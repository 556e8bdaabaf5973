//! Day-one manifests.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct MachineConfig {
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct NetworkManifest {
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct TimeSettings {
    pub span: Span,
}
