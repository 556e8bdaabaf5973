//! The team's own decisions: its policies, and its excuses for findings.

pub mod assertions;
pub mod excuses;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[excuses::STALE, excuses::EXPIRED, unknown_release::RULE, unmatched_role::RULE];

mod unknown_release;
mod unmatched_role;
