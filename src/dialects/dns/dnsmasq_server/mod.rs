//! What dnsmasq makes of its settings, whether its own files give them or libvirt does.

mod config;
mod dhcp;
mod dns;
pub mod files;
mod offers;
mod reservation;
mod table;
mod typos;

pub use self::{dhcp::RangeLine, files::Reader, reservation::HostLine};
use crate::finding::NewRecord;
use crate::site::Name;

/// The setting that gives a record.
pub fn setting_for(record: &NewRecord) -> String {
    match record {
        NewRecord::Address { name, address } => format!("host-record={name},{address}"),
        NewRecord::Wildcard { domain, address } => format!("address=/{domain}/{address}"),
        NewRecord::Pointer { address, name } => format!("ptr-record={},{name}", Name::reverse(*address)),
        NewRecord::Service { name, priority, weight, port, target } => {
            format!("srv-host={name},{target},{port},{priority},{weight}")
        }
    }
}
