//! install-config.yaml, as the installer reads it.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct InstallConfig {
    pub span: Span,
}
