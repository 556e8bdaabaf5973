//! Name servers.

pub mod bind;
pub mod dnsmasq;
pub mod hosts;
pub mod libvirt_network;
