//! Certificates and private keys.

use time::OffsetDateTime;

use crate::source::Span;

/// The certificates of one file or one embedded value, in order.
#[derive(Clone, Debug)]
pub struct Bundle {
    pub span: Span,
    pub certificates: Vec<Certificate>,
}

#[derive(Clone, Debug)]
pub struct Certificate {
    pub span: Span,
    pub der: Vec<u8>,
    pub common_name: Option<String>,
    pub not_before: OffsetDateTime,
    pub not_after: OffsetDateTime,
}

/// Only what identifies a key is kept, never the key itself.
#[derive(Debug)]
pub struct PrivateKey {
    pub span: Span,
}
