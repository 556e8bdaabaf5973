//! Virtual machines, as their hypervisor defines them.

mod libvirt;
mod proxmox;

use crate::dialects::{Dialect, Document};

pub const DIALECTS: &[Dialect] = &[
    Dialect {
        kind: proxmox::KIND,
        recognise: proxmox::recognise,
        load: |files, _| Document::of_each(files, proxmox::read),
        ..Dialect::DEFAULT
    },
    Dialect {
        kind: libvirt::KIND,
        recognise: libvirt::recognise,
        load: |files, _| Document::of_each(files, |file| Some(libvirt::read(file))),
        ..Dialect::DEFAULT
    },
];

/// The bytes in a unit: `G` and `GiB` are binary, `GB` is decimal.
fn unit_bytes(unit: &str) -> Option<u64> {
    let unit = unit.to_ascii_lowercase();
    if matches!(&*unit, "" | "b" | "bytes") {
        return Some(1);
    }
    let (letter, ending) = unit.split_at_checked(1)?;
    let power = u32::try_from("kmgt".find(letter)?).ok()? + 1;
    match ending {
        "" | "ib" => Some(1024_u64.pow(power)),
        "b" => Some(1000_u64.pow(power)),
        _ => None,
    }
}
