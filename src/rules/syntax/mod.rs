//! A rule for each effect that a defect can have. The readers test their own defects.

mod defects;
mod ignored;
mod misread;
mod over_limit;
mod refused;
mod suspect;
pub mod unread;
mod unreadable;
mod version_dependent;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    refused::RULE,
    misread::RULE,
    version_dependent::RULE,
    suspect::RULE,
    ignored::RULE,
    over_limit::RULE,
    unreadable::RULE,
    unread::RULE,
];
