//! Reasons that many rules share, worded once so that the summary can group them.

pub use crate::network::resolve::NO_SERVER as NO_DNS;

pub const NO_BALANCER: &str = "no load balancer files were found";
pub const NO_CERTIFICATES: &str = "no certificates were found";
pub const NO_CLUSTER: &str = "no install-config was found";
pub const NO_DHCP: &str = "no DHCP files or static addresses were found";
pub const NO_DOMAIN: &str = "the cluster's domain is not known";
pub const NO_NODES: &str = "no nodes were found";
