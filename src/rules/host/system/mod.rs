//! A machine's own settings.

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
