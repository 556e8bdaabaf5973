//! zone

use super::Plan;
use crate::finding::Repair;
use crate::source::File;

pub(super) fn plan(_repair: &Repair, _file: &File) -> Option<Plan> {
    None
}
