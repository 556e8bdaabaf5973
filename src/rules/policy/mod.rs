//! The team's own decisions: its policies and its waivers.

pub mod assertions;
pub mod expired_waiver;
pub mod not_covered;
pub mod stale_waiver;
mod unknown_release;
pub mod unknown_site;
mod unmatched_role;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    stale_waiver::RULE,
    expired_waiver::RULE,
    unknown_release::RULE,
    unknown_site::RULE,
    unmatched_role::RULE,
    not_covered::RULE,
];
