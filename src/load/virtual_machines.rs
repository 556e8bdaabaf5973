//! virtual_machines

use super::Dialect;

pub(super) const DIALECTS: &[Dialect] = &[];
