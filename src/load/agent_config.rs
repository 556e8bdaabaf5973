//! agent_config

use super::Dialect;

pub(super) const DIALECTS: &[Dialect] = &[];
