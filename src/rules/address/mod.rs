//! Addresses: DHCP, static settings and DNS agree.

pub mod between;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[];
