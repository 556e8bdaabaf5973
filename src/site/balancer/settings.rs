//! Settings that both frontends and pools have.

use std::time::Duration;

use crate::source::Span;

/// The setting that makes the balancer read connections as HTTP.
#[derive(Clone, Copy, Debug)]
pub struct HttpMode {
    pub span: Span,
    pub is_inherited: bool,
}

/// A length of time, and where it is set.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub span: Span,
    pub length: Duration,
    /// A number without a unit, which the program takes as milliseconds.
    pub is_bare_milliseconds: bool,
}
