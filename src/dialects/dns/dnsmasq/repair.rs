//! New records in dnsmasq's configuration.

use crate::dialects::repair::Plan;
use crate::finding::{NewRecord, Repair};
use crate::site::Name;
use crate::source::File;

pub(super) fn plan(repair: &Repair, file: &File) -> Option<Plan> {
    let Repair::AddRecord { beside, record } = repair else { return None };
    Some(Plan::add_line(format!("Add to {}:", file.path), file, *beside, *beside, setting(record)))
}

pub fn setting(record: &NewRecord) -> String {
    match record {
        NewRecord::Address { name, address } => format!("host-record={name},{address}"),
        NewRecord::Wildcard { domain, address } => format!("address=/{domain}/{address}"),
        NewRecord::Pointer { address, name } => format!("ptr-record={},{name}", Name::reverse(*address)),
        NewRecord::Service { name, priority, weight, port, target } => {
            format!("srv-host={name},{target},{port},{priority},{weight}")
        }
    }
}
