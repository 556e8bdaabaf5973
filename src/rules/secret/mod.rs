//! Secrets in files that git tracks.

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
