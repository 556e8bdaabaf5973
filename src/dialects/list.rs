//! Every dialect.

use super::{Dialect, balancer, boot, cluster, dhcp, dns, firewall, host};

/// Of two dialects that recognise a file equally well, the earlier has it.
const DIALECTS: &[&[Dialect]] = &[
    cluster::install_config::DIALECTS,
    cluster::nodes_config::DIALECTS,
    cluster::agent_config::DIALECTS,
    cluster::pull_secret::DIALECTS,
    cluster::fleet::DIALECTS,
    cluster::manifests::DIALECTS,
    cluster::mirror::DIALECTS,
    boot::ignition::DIALECTS,
    cluster::certificates::DIALECTS,
    firewall::DIALECTS,
    dns::libvirt_network::DIALECTS,
    host::virtual_machines::DIALECTS,
    balancer::bigip::DIALECTS,
    balancer::haproxy::DIALECTS,
    balancer::nginx::DIALECTS,
    balancer::keepalived::DIALECTS,
    dns::infoblox::DIALECTS,
    dns::windows::DIALECTS,
    dns::bind::DIALECTS,
    dhcp::dhcpd::DIALECTS,
    dhcp::kea::DIALECTS,
    dns::unbound::DIALECTS,
    dns::coredns::DIALECTS,
    dns::pihole::DIALECTS,
    dns::dnsmasq::DIALECTS,
    boot::entries::DIALECTS,
    dns::hosts::DIALECTS,
    cluster::inventory::DIALECTS,
    cluster::openshift_ansible::DIALECTS,
    host::snapshot::DIALECTS,
    host::files::DIALECTS,
    host::proxy_variables::DIALECTS,
    cluster::plan::DIALECTS,
];

pub fn all() -> impl Iterator<Item = &'static Dialect> {
    DIALECTS.iter().copied().flatten()
}

/// The dialect of a kind of file, as documents name it.
pub fn of_kind(kind: &str) -> Option<&'static Dialect> {
    all().find(|dialect| dialect.kind == kind)
}
