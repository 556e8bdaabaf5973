//! Name servers.

pub mod bind;
pub mod dnsmasq;
mod dnsmasq_server;
#[cfg(test)]
pub mod fixtures;
pub mod hosts;
mod hosts_file;
pub mod libvirt_network;
mod records;
