//! Networks that the installer accepts and the cluster cannot use.

mod covers_address;
mod family_mismatch;
mod overlap;
mod reserved_range;
mod too_small;

use crate::rules::Rule;

pub const RULES: &[Rule] =
    &[reserved_range::RULE, overlap::RULE, covers_address::RULE, too_small::RULE, family_mismatch::RULE];
