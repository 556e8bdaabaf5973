//! What runs the playbooks.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct AnsibleVersion {
    pub span: Span,
}
