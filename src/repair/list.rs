//! list

use super::Plan;
use crate::source::{File, Span};

pub(super) fn extend(_file: &File, _list: Span, _entries: &[String]) -> Option<Plan> {
    None
}
