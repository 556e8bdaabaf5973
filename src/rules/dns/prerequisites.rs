//! What the files must hold before these rules can judge.

use crate::infer::Install;
use crate::rules::{Checked, NotChecked, reasons};
use crate::site::cluster::Method;

/// Whether the user provides DNS; an error if they do and we have none of it.
pub fn has_dns(install: &Install<'_>) -> Result<bool, NotChecked> {
    match install.method {
        Method::Cloud => Ok(false),
        _ if install.dns.has_servers() => Ok(true),
        _ => Err(reasons::NO_DNS.into()),
    }
}

pub fn require_nodes(install: &Install<'_>) -> Checked {
    if install.nodes.is_empty() && install.method != Method::Cloud { Err(reasons::NO_NODES.into()) } else { Ok(()) }
}
