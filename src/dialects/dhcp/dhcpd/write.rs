//! Reservations as dhcpd's host declarations.

use crate::site::request::{Reservation, unless};

pub fn lines(reservations: &[Reservation]) -> Vec<String> {
    let line = |own: &Reservation| {
        let (name, mac, address) = (&own.name, own.mac_text(), &own.address);
        let host =
            format!("host {name} {{ hardware ethernet {mac}; fixed-address {address}; option host-name \"{name}\"; }}");
        unless(own.obstacle(), '#', host)
    };
    reservations.iter().map(line).collect()
}
