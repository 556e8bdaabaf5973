//! libvirt_network

use super::Dialect;

pub(super) const DIALECTS: &[Dialect] = &[];
