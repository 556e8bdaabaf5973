//! Addresses: static settings, DHCP and DNS agree, and nothing is claimed twice.

mod bmc_in_two_clusters;
mod clashes;
mod cluster_name_taken;
mod dns_mismatch;
mod duplicate;
mod duplicate_mac;
mod held_by_nobody;
mod in_dynamic_range;
mod in_two_clusters;
mod lacking;
mod lease_mismatch;
mod mac_in_two_clusters;
mod mac_mismatch;
mod no_gateway;
mod no_name_server;
mod no_reservation;
mod outside_machine_network;
mod prerequisites;
mod rendezvous_of_no_host;
mod replica_count;
mod router_id_taken;
mod server_mismatch;
mod unlike_fleet;
mod unlike_peers;
mod unusable_gateway;
mod unusable_reservation;
mod vip_in_use;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    rendezvous_of_no_host::RULE,
    dns_mismatch::RULE,
    lease_mismatch::RULE,
    mac_mismatch::RULE,
    duplicate::RULE,
    duplicate_mac::RULE,
    unusable_reservation::RULE,
    no_reservation::RULE,
    in_dynamic_range::RULE,
    vip_in_use::RULE,
    unlike_fleet::RULE,
    unlike_peers::RULE,
    server_mismatch::RULE,
    held_by_nobody::RULE,
    unusable_gateway::RULE,
    no_gateway::RULE,
    no_name_server::RULE,
    outside_machine_network::RULE,
    replica_count::RULE,
    cluster_name_taken::RULE,
    mac_in_two_clusters::RULE,
    bmc_in_two_clusters::RULE,
    in_two_clusters::RULE,
    router_id_taken::RULE,
];

/// `examples/upi-bind`, with cp1 given this `ip=` argument and these further ones at boot.
#[cfg(test)]
fn booted_with(ip: &str, more: &str) -> crate::testing::Lab {
    let install = "coreos.inst.install_dev=/dev/vda coreos.live.rootfs_url=http://10.30.0.6:8080/rootfs.img \
                   coreos.inst.ignition_url=http://10.30.0.6:8080/master.ign rd.neednet=1";
    let menu = format!(
        "DEFAULT cp1\nLABEL cp1\n  KERNEL rhcos/kernel\n  APPEND initrd=rhcos/initramfs.img {install} ip={ip}:cp1.prod.acme.test:ens3:none {more}\n"
    );
    crate::testing::Lab::bind().write("pxelinux.cfg/01-52-54-00-1e-00-31", menu)
}
