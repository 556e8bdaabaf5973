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
    // A server that guards reservations also skips its own address and the router's.
    server.range_of(address).filter(|_| !(server.guards_reservations && server.names(address)))
}
