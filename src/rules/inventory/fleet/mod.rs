//! A fleet's resources.

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
