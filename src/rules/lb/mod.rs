//! The load balancer.

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
