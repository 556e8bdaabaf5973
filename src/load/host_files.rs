//! host_files

use super::Dialect;

pub(super) const DIALECTS: &[Dialect] = &[];
