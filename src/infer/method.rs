//! How the cluster is going to be installed.

use crate::group::Group;
use crate::settings::Stated;
use crate::site::Site;
use crate::site::cluster::Method;

/// Platforms on which the user may bring the infrastructure. On the others the installer makes it.
const ON_PREMISES: [&str; 6] = ["none", "external", "baremetal", "vsphere", "nutanix", "ovirt"];

pub(super) fn infer(group: &Group<'_>, site: &Site<'_>, stated: &Stated) -> (Method, &'static str) {
    if let Some(method) = stated.method {
        return (method, "preshift.toml says so");
    }
    // One that is encrypted says nothing else.
    let is_agent =
        !site.agent_configs.is_empty() || group.documents.iter().any(|document| document.kind() == "agent-config");
    let Some(cluster) = site.cluster() else {
        return match is_agent {
            true => (Method::AgentNone, "there is an agent-config"),
            false => (Method::Upi, "assumed, as no file declares the cluster"),
        };
    };
    if let Some(method) = cluster.method {
        return (method.value, "the cluster's declaration says so");
    }
    let platform = cluster.platform.as_ref().map_or("none", |platform| platform.value.as_str());
    // On bare metal the installer looks missing VIPs up in DNS.
    let has_vips = !cluster.api_vips.is_empty() || matches!(platform, "baremetal" | "ovirt");
    let is_single = cluster.control_plane.is_some_and(|replicas| replicas.value == 1)
        && cluster.workers.is_none_or(|replicas| replicas.value == 0);
    // User-provisioned installs also say that they have no workers, and may have one master.
    let is_balanced = site.balancers.iter().flat_map(|balancer| &balancer.pools).any(|pool| pool.members.len() > 1);
    match (is_agent, has_vips) {
        _ if !ON_PREMISES.contains(&platform) => {
            (Method::Cloud, "the installer makes DNS and load balancers on this platform")
        }
        (true, true) => (Method::AgentVip, "there is an agent-config, and the platform has VIPs"),
        (false, true) => (Method::Ipi, "the platform has VIPs"),
        _ if is_single && (is_agent || !is_balanced) => {
            (Method::SingleNode, "one control plane replica and no workers")
        }
        (true, false) => (Method::AgentNone, "there is an agent-config, and no VIPs"),
        (false, false) => (Method::Upi, "the platform has no VIPs"),
    }
}
