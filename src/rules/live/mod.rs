//! What the real network shows.

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
