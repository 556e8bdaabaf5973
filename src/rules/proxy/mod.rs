//! Proxy settings, and what they catch.

mod case_conflict;
mod cluster_traffic;
mod destinations;
mod invalid_url;
mod mixed_schemes;
mod unread_exception;
mod unusable;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    invalid_url::RULE,
    mixed_schemes::RULE,
    cluster_traffic::RULE,
    unread_exception::RULE,
    case_conflict::RULE,
    unusable::RULE,
];
