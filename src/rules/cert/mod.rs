//! Certificates and keys.

mod hosts;

pub(super) use hosts::{Registry, mirrors, node_of};

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
