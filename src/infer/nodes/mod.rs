//! Finding the nodes.

use super::Install;
use crate::settings::Stated;

pub(super) fn infer(_install: &mut Install<'_>, _stated: &Stated) {}
