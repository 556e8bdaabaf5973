//! What the files must hold before these rules can judge.

use crate::infer::Install;
use crate::rules::{Checked, reasons};
use crate::site::cluster::Method;

/// An error unless some file says how the nodes get their addresses.
pub fn require_addressing(install: &Install<'_>) -> Checked {
    let is_shown = !install.site.dhcp_servers.is_empty() || install.nodes.iter().any(|node| node.is_static());
    if is_shown || install.method == Method::Cloud { Ok(()) } else { Err(reasons::NO_DHCP.into()) }
}

/// An error unless some file says which addresses the nodes get.
pub fn require_addresses(install: &Install<'_>) -> Checked {
    if install.nodes.iter().any(|node| !node.assigned.is_empty()) { Ok(()) } else { require_addressing(install) }
}
