//! Name servers.

pub mod bind;
pub mod dnsmasq;
mod dnsmasq_server;
mod exported;
#[cfg(test)]
pub mod fixtures;
pub mod hosts;
mod hosts_file;
pub mod infoblox;
pub mod libvirt_network;
mod records;
pub mod windows;
