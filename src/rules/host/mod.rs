//! The machines themselves.

mod ballooning;
mod clock;
mod conflicting_service;
mod cpu_level;
mod default_route;
mod emulated_cpu;
mod etcd_address;
mod etcd_members;
pub mod failed_visits;
mod fips_mode;
mod firewall;
#[cfg(test)]
pub mod fixtures;
mod hardware;
mod hosts_file;
mod ip_forward;
mod leased_address;
mod links;
mod mtu_mismatch;
mod network_manager;
mod no_default_route;
mod no_virtualisation;
mod node_ip_hint;
mod old_cpu;
mod overlapping_subnets;
mod overlay_mtu;
mod pinned_address;
mod port_in_use;
mod selinux;
mod short_of_resources;
mod system;
mod time_source;
mod too_small;
mod unknown_mac;
mod unreachable;
mod vlan_mtu;
mod wrong_hostname;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    emulated_cpu::RULE,
    old_cpu::RULE,
    too_small::RULE,
    ballooning::RULE,
    unknown_mac::RULE,
    overlay_mtu::RULE,
    vlan_mtu::RULE,
    mtu_mismatch::RULE,
    node_ip_hint::RULE,
    overlapping_subnets::RULE,
    etcd_address::RULE,
    etcd_members::RULE,
    conflicting_service::RULE,
    ip_forward::RULE,
    network_manager::RULE,
    default_route::RULE,
    no_default_route::RULE,
    pinned_address::RULE,
    leased_address::RULE,
    hosts_file::RULE,
    wrong_hostname::RULE,
    selinux::RULE,
    no_virtualisation::RULE,
    cpu_level::RULE,
    short_of_resources::RULE,
    clock::RULE,
    fips_mode::RULE,
    port_in_use::RULE,
    firewall::RULE,
    unreachable::RULE,
    time_source::RULE,
];
