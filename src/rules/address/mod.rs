//! Addresses: DHCP, static settings and DNS agree.

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
