//! Name servers.

pub mod bind;
pub mod coredns;
pub mod dnsmasq;
pub mod dnsmasq_server;
mod exported;
#[cfg(test)]
pub mod fixtures;
pub mod hosts;
mod hosts_file;
pub mod infoblox;
pub mod libvirt_network;
mod nearby;
pub mod pihole;
pub mod records;
pub mod unbound;
pub mod windows;
