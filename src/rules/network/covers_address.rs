use std::net::IpAddr;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::{Cluster, Purpose};
use crate::site::{Host, proxy};
use crate::source::spelling::and_list;
use crate::source::{SortOn, Spanned};

pub const RULE: Rule = Rule {
    id: "network/covers-address",
    severity: Severity::Error,
    summary: "The pod or service network includes the address of a real machine.",
    explanation: "Traffic from pods to such an address stays inside the cluster. For a node or the load balancer that \
        breaks the install, and is an error. For a name server, a proxy, a mirror or a vCenter it is a warning, since \
        only pods are unable to reach it.",
    follows_from: &["config/network-overlap", "config/invalid-subnet", "config/proxy", "network/overlap"],
    check: Check::Site(check),
};

/// An address that must stay reachable, with what it is.
struct Outside<'a> {
    address: Spanned<IpAddr>,
    what: &'a str,
    is_vital: bool,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(cluster) = install.cluster else { return Ok(()) };
    let outside = outside(install, cluster);
    for subnet in cluster.subnets().filter(|subnet| subnet.purpose != Purpose::Machines) {
        let mut covered: Vec<_> = outside.iter().filter(|own| subnet.network.contains(own.address.value)).collect();
        covered.sort_on(|own| (own.address.value, !own.is_vital));
        covered.dedup_by_key(|own| own.address.value);
        if covered.is_empty() {
            continue;
        }
        let names = and_list(covered.iter().map(|own| format!("{} ({})", own.what, own.address.value)));
        let severity = Severity::error_if(covered.iter().any(|own| own.is_vital));
        let finding = Finding::new(severity, format!("{subnet} covers {names}"), subnet.span, subnet.caption())
            .labels(covered.iter().take(3).map(|own| (own.address.span, own.what)))
            .help(format!(
                "Pods could not reach these addresses. Move the {} to a range that nothing else uses.",
                subnet.purpose
            ));
        findings.push(finding);
    }
    Ok(())
}

fn outside<'a>(install: &'a Install<'_>, cluster: &Cluster) -> Vec<Outside<'a>> {
    let mut found = Vec::new();
    let mut add = |address, what, is_vital| found.push(Outside { address, what, is_vital });
    for node in &install.nodes {
        node.address.into_iter().for_each(|address| add(address, node.name.as_str(), true));
    }
    cluster.vips().for_each(|vip| add(vip, "a VIP", true));
    install
        .services
        .iter()
        .flat_map(|service| &service.addresses)
        .for_each(|&address| add(address, "the load balancer", true));

    let resolvers = install.site.machines.iter().filter_map(|machine| machine.resolver.as_ref());
    let configured = resolvers.flat_map(|resolver| &resolver.servers).filter_map(|server| server.into_known());
    configured.for_each(|server| add(server, "a name server", false));

    let mut add_host = |host: Spanned<&Host>, what| {
        install
            .dns
            .addresses_of(host.value)
            .into_iter()
            .for_each(|address| add(host.span.holding(address), what, false));
    };
    let reserved =
        install.nodes.iter().filter_map(|node| node.reservation.as_ref()?.0.subnet_of(node.address?.value)).take(1);
    for server in reserved.flat_map(|subnet| subnet.options.name_servers.listed()).filter_map(|server| server.known()) {
        add_host(server, "a name server");
    }
    cluster.endpoints.iter().for_each(|endpoint| add_host(endpoint.host.as_ref(), "a management endpoint"));
    for mirror in cluster.mirrors.iter().flat_map(|mirror| &mirror.mirrors).filter_map(|mirror| mirror.known()) {
        add_host(mirror.span.holding(&Host::of_url(mirror.value).0), "the mirror");
    }
    let proxies = install.site.proxies.iter().filter(|settings| settings.scope == proxy::ProxyScope::Cluster);
    let urls = proxies.flat_map(|settings| &settings.variables).filter(|own| own.purpose != proxy::Purpose::Exceptions);
    for url in urls.filter_map(|variable| variable.value.known()) {
        add_host(url.span.holding(&Host::of_url(url.value).0), "the proxy");
    }
    found
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("ipi-vsphere", "4.18", "- server: vc.acme.test", "- server: 172.30.4.4").warns(RULE.id, &["172.30.4.4"]);
        edited("ipi-vsphere", "4.18", "10.61.0.5", "10.128.0.5").errs(RULE.id, &["10.128.0.5"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("ipi-vsphere", "4.18", "10.61.0.5", "10.132.0.5").is_quiet(RULE.id);
    }
}
