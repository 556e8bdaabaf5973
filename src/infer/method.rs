//! How the cluster is going to be installed.

use crate::group::Group;
use crate::settings::Stated;
use crate::site::balancer::MemberPort;
use crate::site::cluster::Method;
use crate::site::{Host, Site};

/// Platforms on which the user may bring the infrastructure. On the others the installer makes it.
const ON_PREMISES: [&str; 6] = ["none", "external", "baremetal", "vsphere", "nutanix", "ovirt"];

/// A balancer that has one member, to which the cluster's own name leads straight, only lets outsiders in.
fn is_one_machine(site: &Site<'_>) -> bool {
    let only = site.records().find(|record| record.name.first_label() == "api-int").and_then(|record| record.address());
    let pools = site.balancers.iter().flat_map(|balancer| &balancer.pools);
    let mut members =
        pools.flat_map(|pool| &pool.members).map(|member| member.host.value.as_ref()?.address()).peekable();
    only.is_some() && members.peek().is_some() && members.all(|member| member == only)
}

/// A balancer that knows nothing of machine configs only lets outsiders in, if it picks among APIs by name, or hands
/// clients on to the address that `api` has.
fn is_only_a_gateway(site: &Site<'_>) -> bool {
    let listeners = || site.balancers.iter().flat_map(|balancer| &balancer.listeners);
    let pools = || site.balancers.iter().flat_map(|balancer| &balancer.pools);
    if listeners().any(|listener| listener.port == Some(22623))
        || pools().flat_map(|pool| &pool.members).any(|member| member.port.value == MemberPort::Fixed(22623))
    {
        return false;
    }
    let mut apis = listeners().filter(|listener| listener.port == Some(6443)).peekable();
    let address = |label| site.records().find(|record| record.name.first_label() == label)?.address();
    let picks_by_name = apis.peek().is_some()
        && apis.all(|listener| listener.default_pool.is_none())
        && address("api-int") != address("apps");
    let records = || site.records().chain(site.private_hosts.iter().flat_map(|hosts| &hosts.records));
    let is_api =
        |address| records().any(|record| record.name.first_label() == "api" && record.address() == Some(address));
    picks_by_name
        || pools().any(|pool| {
            matches!(&pool.members[..], [only] if only.port.value == MemberPort::Fixed(6443)
                && only.host.value.as_ref().and_then(Host::address).is_some_and(is_api))
        })
}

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
            false if is_one_machine(site) => (Method::SingleNode, "api-int leads to the only machine in any pool"),
            false if is_only_a_gateway(site) => (Method::Ipi, "assumed, as the load balancer only lets outsiders in"),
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

#[cfg(test)]
mod tests {
    use super::Method;
    use crate::testing::Lab;

    #[test]
    fn a_balancer_that_only_picks_an_api_by_name_is_not_the_nodes_own() {
        let method = |rule: &str| {
            let pool = "backend one\n    mode tcp\n    server a 10.1.0.11:6443\n";
            let lab = Lab::empty()
                .write("dnsmasq.conf", "host-record=api-int.one.test,10.1.0.5\naddress=/apps.one.test/10.1.0.6\n")
                .write("haproxy.cfg", format!("frontend api\n    bind :6443\n    mode tcp\n    {rule}\n{pool}"));
            lab.install(|install| install.method)
        };
        assert_eq!(method("use_backend one if { req.ssl_sni -i api.one.test }"), Method::Ipi);
        assert_eq!(method("default_backend one"), Method::Upi);
    }

    #[test]
    fn an_undeclared_cluster_whose_pools_hold_only_api_int_is_one_machine() {
        let method = |members: &str| {
            let lab = Lab::empty()
                .write("dnsmasq.conf", "host-record=api-int.one.test,10.1.0.5\nhost-record=api.one.test,10.1.0.5\n")
                .write("haproxy.cfg", format!("listen api\n    bind :6443\n    mode tcp\n{members}"));
            lab.install(|install| install.method)
        };
        assert_eq!(method("    server a 10.1.0.5:6443\n"), Method::SingleNode);
        assert_eq!(method("    server a 10.1.0.5:6443\n    server b 10.1.0.6:6443\n"), Method::Upi);
    }
}
