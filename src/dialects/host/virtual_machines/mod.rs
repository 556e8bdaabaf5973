//! Virtual machines, as their hypervisor defines them.

mod libvirt;
mod proxmox;
mod terraform;
mod units;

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
    terraform::DIALECT,
];
