//! Secrets where they should not be.

mod tracked;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[tracked::RULE];
