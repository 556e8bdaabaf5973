//! New records in dnsmasq's configuration.

use crate::dialects::dns::dnsmasq_server::setting_for;
use crate::dialects::repair::Plan;
use crate::finding::Repair;
use crate::source::File;

pub(super) fn plan(repair: &Repair, file: &File) -> Option<Plan> {
    let Repair::AddRecord { beside, record } = repair else { return None };
    Some(Plan::add_line(format!("Add to {}:", file.path), file, *beside, *beside, setting_for(record)))
}
