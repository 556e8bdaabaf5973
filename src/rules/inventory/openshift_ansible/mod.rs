//! What openshift-ansible refuses.

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
