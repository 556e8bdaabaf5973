//! What a DHCP server would give a machine.

use std::net::IpAddr;

use crate::site::Mac;
use crate::site::dhcp::{DhcpServer, Range, Reservation};

/// The reservation that a machine with this MAC is served from.
pub fn reservation_for(server: &DhcpServer, mac: Mac) -> Option<&Reservation> {
    let usable = server.reservations.iter().filter(|reservation| reservation.flaw.is_none());
    let mut matching = usable.filter(|reservation| reservation.macs.iter().any(|own| own.value == Some(mac)));
    if server.last_reservation_wins { matching.next_back() } else { matching.next() }
}

/// The range from which a stranger could be given this address.
pub fn range_that_leases(server: &DhcpServer, address: IpAddr) -> Option<&Range> {
    let range = server.subnets.iter().flat_map(|subnet| &subnet.ranges).find(|range| range.contains(address))?;
    let is_reserved = || {
        server
            .reservations
            .iter()
            .any(|reservation| reservation.fixed_address().is_some_and(|own| own.value == address))
    };
    // A server that guards reservations also skips its own address and the router's.
    let offers = || server.subnets.iter().flat_map(|subnet| [&subnet.options.routers, &subnet.options.name_servers]);
    let is_its_own = || offers().flat_map(|offer| offer.addresses()).any(|own| own.value == address);
    (!(server.guards_reservations && (is_reserved() || is_its_own()))).then_some(range)
}
