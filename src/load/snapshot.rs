//! snapshot

use super::Dialect;

pub(super) const DIALECTS: &[Dialect] = &[];
