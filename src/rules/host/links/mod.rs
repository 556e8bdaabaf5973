//! Links and clocks.

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
