//! How close two addresses are, where no file gives their networks.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use crate::source::spelling;

/// Whether one address may be a slip for another: it is a neighbour, or differs by one character.
pub fn may_be_mistyped(a: IpAddr, b: IpAddr) -> bool {
    a != b && (are_neighbours(a, b) || spelling::is_one_edit_apart(&a.to_string(), &b.to_string()))
}

/// Whether they lie so close that no router is likely to stand between them.
pub fn are_neighbours(a: IpAddr, b: IpAddr) -> bool {
    IpNetwork::new(a, if a.is_ipv4() { 24 } else { 64 }).is_ok_and(|network| network.contains(b))
}
