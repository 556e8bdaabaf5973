//! What two clusters both claim.

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
