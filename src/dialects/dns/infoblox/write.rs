//! Records and reservations as a CSV file for NIOS to import.

use crate::site::request::{Data, Family, Record, Reservation, SRV_PRIORITY, SRV_WEIGHT};

const HEADERS: [&str; 5] = [
    "header-arecord,fqdn*,address*",
    "header-aaaarecord,fqdn*,address*",
    "header-ptrrecord,dname*,address",
    "header-srvrecord,fqdn*,priority*,weight*,port*,target*",
    "header-fixedaddress,ip_address*,mac_address*,name",
];

/// The format has no comments, so a record that cannot be written is an error, which is a sentence for the user.
/// Nodes whose MAC is unknown get no fixed address.
pub fn lines(records: &[Record], reservations: &[Reservation]) -> Result<Vec<String>, String> {
    if let Some(Record { name, data, .. }) = records.iter().find(|record| record.obstacle().is_some()) {
        return Err(match data {
            Data::Address { address, .. } if address.known().is_none() => format!(
                "Infoblox takes no placeholder, and the address of {name} is not known; give it with --api-address, \
                 --ingress-address, --node or an address plan"
            ),
            _ => format!("`{name}` is not a valid DNS name"),
        });
    }
    let mut rows = Vec::new();
    for record @ Record { name, data, .. } in records {
        rows.push(match data {
            Data::Address { address, .. } if address.family() == Family::V4 => format!("arecord,{name},{address}"),
            Data::Address { address, .. } => format!("aaaarecord,{name},{address}"),
            Data::Service { port, target } => format!("srvrecord,{name},{SRV_PRIORITY},{SRV_WEIGHT},{port},{target}"),
        });
        rows.extend(record.pointer().map(|address| format!("ptrrecord,{name},{address}")));
    }
    let known = reservations.iter().filter(|own| own.obstacle().is_none());
    rows.extend(known.map(|own| format!("fixedaddress,{},{},{}", own.address, own.mac_text(), own.name)));

    let section = |header: &str| {
        let kind = header.trim_start_matches("header-").split(',').next();
        let own: Vec<String> = rows.iter().filter(|row| row.split(',').next() == kind).cloned().collect();
        (!own.is_empty()).then(|| header.to_owned()).into_iter().chain(own)
    };
    Ok(HEADERS.into_iter().flat_map(section).collect())
}
