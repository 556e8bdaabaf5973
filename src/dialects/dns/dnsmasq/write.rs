//! Records and reservations as dnsmasq options.

use crate::site::request::{Data, Record, Reservation, SRV_PRIORITY, SRV_WEIGHT, unless};

pub fn lines(records: &[Record]) -> Vec<String> {
    records.iter().map(|record| unless(record.obstacle(), '#', line(record, records))).collect()
}

pub fn reservations(reservations: &[Reservation]) -> Vec<String> {
    let line = |own: &Reservation| format!("dhcp-host={},{},{}", own.mac_text(), own.address, own.name);
    reservations.iter().map(|own| unless(own.obstacle(), '#', line(own))).collect()
}

fn line(record: &Record, all: &[Record]) -> String {
    let name = &record.name;
    match (&record.data, name.strip_prefix("*.")) {
        (Data::Service { port, target }, _) => format!("srv-host={name},{target},{port},{SRV_PRIORITY},{SRV_WEIGHT}"),
        (Data::Address { address, .. }, Some(domain)) => format!("address=/{domain}/{address}"),
        // A host-record also answers the reverse lookup, and so could rename the node at that address.
        (Data::Address { address, has_pointer: false }, None) if all.iter().any(|it| it.pointer() == Some(address)) => {
            format!("address=/{name}/{address}")
        }
        (Data::Address { address, .. }, None) => format!("host-record={name},{address}"),
    }
}
