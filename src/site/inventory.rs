//! An Ansible inventory.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Inventory {
    pub span: Span,
}
