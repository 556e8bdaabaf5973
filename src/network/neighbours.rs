//! How close two addresses are, where no file gives their networks.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

/// Whether they lie so close that no router is likely to stand between them.
pub fn are_neighbours(a: IpAddr, b: IpAddr) -> bool {
    IpNetwork::new(a, if a.is_ipv4() { 24 } else { 64 }).is_ok_and(|network| network.contains(b))
}
