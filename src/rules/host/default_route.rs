use super::system::{Host, hosts};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Method;
use crate::site::system::Connection;
use crate::source::Span;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "host/default-route",
    severity: Severity::Warning,
    summary: "A node's default route is on another interface than its address in DNS.",
    explanation: "openshift-ansible takes a host's address from the interface of the default route, and puts it in \
        etcd.conf, certificates and the SDN. If that is a NAT or management interface, the other hosts \
        cannot reach it. Set `DEFROUTE=no` there.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if install.method != Method::OpenshiftAnsible {
        return Ok(());
    }
    let faulty = hosts(install).filter_map(|host| {
        let (other, in_dns) = stray(host)?;
        Some((&other.name, (host, other, in_dns)))
    });
    for (interface, hosts) in grouped(faulty) {
        let (_, other, in_dns) = hosts[0];
        let address = other.addresses.first().map_or("the leased address".to_owned(), |own| own.value.to_string());
        let route = |connection: &Connection| connection.default_route.map_or(connection.span, |route| route.span);
        let whom = and_list(hosts.iter().map(|(host, ..)| host));
        let message = format!("the default route of {whom} is on {interface}, which does not have the address in DNS");
        findings.push(
            Finding::warning(message, route(other), format!("so the playbook takes {address}"))
                .label(in_dns, "the other hosts use this")
                .labels(hosts.iter().map(|(_, other, _)| (route(other), "and here")))
                .help("etcd, the certificates and the SDN would get the wrong address. Move the default route to the cluster's interface."),
        );
    }
    Ok(())
}

/// The connection that takes the route, and the record that it does not fit.
fn stray<'a>(host: Host<'_, 'a>) -> Option<(&'a Connection, Span)> {
    let in_dns = host.address_in_dns().filter(|_| host.variable("openshift_ip").is_none())?;
    let own = host.system.connection_at(in_dns.value)?;
    let defaults = host.system.default_connections();
    let is_default = defaults.iter().any(|connection| std::ptr::eq(*connection, own));
    // A lease may well come without a router.
    let is_rival = |other: &&Connection| {
        other.name.split(':').next() != own.name.split(':').next() && !(is_default && other.dhcp.is_some())
    };
    Some((defaults.into_iter().find(is_rival)?, in_dns.span))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn the_lowest_metric_decides() {
        two_cards("GATEWAY=10.0.2.2\n").append(MASTER_IFCFG, "DEFROUTE=no\n").warns(RULE.id, &["eth1", "10.0.2.15"]);
        two_cards("GATEWAY=10.0.2.2\n").warns(RULE.id, &["eth1"]);
        two_cards("GATEWAY=10.0.2.2\nDEFROUTE=no\n").is_clean();
        two_cards("GATEWAY=10.0.2.2\nIPV4_ROUTE_METRIC=200\n").is_clean();
    }
}
