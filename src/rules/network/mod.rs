//! Subnets that the installer accepts and the cluster cannot use.

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
