//! openshift_ansible

use super::Dialect;

pub(super) const DIALECTS: &[Dialect] = &[];

/// Adds the cluster, the machines and the settings that a document's inventory declares.
pub(super) fn declare(_document: &mut super::Document, _inputs: &super::Inputs<'_>) {}
