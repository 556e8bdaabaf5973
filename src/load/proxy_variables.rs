//! proxy_variables

use super::Dialect;

pub(super) const DIALECTS: &[Dialect] = &[];
