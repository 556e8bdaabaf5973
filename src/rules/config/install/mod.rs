//! install-config.yaml.

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
