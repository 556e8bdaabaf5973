//! What is a fleet's own: the shape of each cluster, and the links between its resources.

mod bmc;
mod boot_mac;
mod control_plane;
mod host_count;
mod namespace;
mod reference;
mod site_config;
mod unused_network;
mod vips;

use crate::infer::Install;
use crate::rules::Rule;
use crate::site::fleet::FleetCluster;

pub const RULES: &[Rule] = &[
    reference::RULE,
    unused_network::RULE,
    control_plane::RULE,
    host_count::RULE,
    vips::RULE,
    bmc::RULE,
    boot_mac::RULE,
    namespace::RULE,
    site_config::RULE,
];

/// The resources that declare the site's cluster, if it is one of a fleet.
pub(in crate::rules) fn fleet<'a>(install: &Install<'a>) -> Option<&'a FleetCluster> {
    install.site.fleet_clusters.iter().copied().find(|fleet| fleet.gap.is_none())
}
