//! certificates

use super::Dialect;

pub(super) const DIALECTS: &[Dialect] = &[];

/// The certificates in PEM text that stands, perhaps indented or encoded, at `span` of `file`.
pub fn embedded(
    _file: &crate::source::File,
    span: crate::source::Span,
    _pem: &str,
) -> crate::site::certificate::Bundle {
    crate::site::certificate::Bundle { span, certificates: Vec::new() }
}
