//! What the first boot reads.

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
