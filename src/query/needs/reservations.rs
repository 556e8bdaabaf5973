//! The DHCP reservations that give the nodes their addresses.

use super::layout::Layout;
use crate::site::cluster::Method;
use crate::site::request::{Family, Reservation};

/// One for each node that is not known to set its own address. DHCPv6 does not go by MACs, so these are for IPv4.
pub(super) fn needed(layout: &Layout<'_, '_>) -> Vec<Reservation> {
    let leasing = layout.machines.iter().filter(|machine| !machine.is_static && layout.install.method != Method::Cloud);
    let reservations = leasing.filter_map(|machine| {
        let address = layout.addresses_of(machine).into_iter().find(|address| address.family() == Family::V4)?;
        Some(Reservation { name: machine.name.clone(), mac: machine.mac, address })
    });
    reservations.collect()
}
