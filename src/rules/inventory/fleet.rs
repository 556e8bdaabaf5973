//! What is a fleet's own: the shape of each cluster, and the links between its resources.

use crate::infer::Install;
use crate::site::fleet::FleetCluster;

/// The resources that declare the site's cluster, if it is one of a fleet.
pub fn fleet<'a>(install: &Install<'a>) -> Option<&'a FleetCluster> {
    install.site.fleet_clusters.iter().copied().find(|fleet| fleet.gap.is_none())
}
