use std::net::IpAddr;

use super::routes;
use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Install, Job, NeededName, Server, Service};
use crate::network::neighbours::{are_neighbours, may_be_mistyped};
use crate::network::route::{Asked, Connection};
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule, reasons};
use crate::site::balancer::{Balancer, Bound, Listener};
use crate::source::{Span, Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "lb/address-not-held",
    severity: Severity::Error,
    summary: "One of the cluster's names leads to an address on which the load balancer does not listen.",
    explanation: "Clients get `connection refused` or `no route to host`. A load balancer that listens on every \
        address may have any address. If it declares floating addresses and the name leads to none of them, it is a \
        warning, since the address may be the machine's own. A public name that leads to another network is a warning \
        too, since NAT may translate it to the right address.",
    follows_from: &["dns/wrong-address"],
    check: Check::Site(check),
};

struct Miss<'i, 'a> {
    name: &'i NeededName<'a>,
    address: Spanned<IpAddr>,
    is_proven: bool,
    /// What is held instead.
    instead: (Span, String),
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let balancers = routes::balancers(install)?;
    if balancers.is_empty() {
        return Ok(());
    }
    let mut misses = Vec::new();
    for service in install.services.iter().filter(|service| !service.routes.is_empty()) {
        findings.extend(only_on_loopback(service));
        for name in install.names_for(service.need) {
            let addresses = name.destinations().into_iter().filter(|address| install.node_at(address.value).is_none());
            let found = addresses.filter_map(|address| miss(install, &balancers, service, name, address));
            misses.extend(found.map(|miss| (miss.address.value, (service.port, miss))));
        }
    }
    for (address, misses) in grouped(misses) {
        let names: Vec<String> =
            grouped(misses.iter().map(|(_, miss)| (miss.name.to_string(), ()))).into_keys().collect();
        let message = format!(
            "{} {} to {address}, where no load balancer listens on {}",
            spelling::and_list(&names),
            agreeing(&names, "leads", "lead"),
            routes::ports(misses.iter().map(|(port, _)| *port)),
        );
        // If the machine is known to hold the address, the listener is the line that differs.
        let is_held = install
            .servers
            .iter()
            .any(|server| server.addresses.contains(&address) && !server.proofs.is_empty() && is_balancer(server));
        let labels = misses.iter().flat_map(|(_, miss)| {
            let mut labels = [(miss.address.span, format!("{} is {address}", miss.name)), miss.instead.clone()];
            labels.rotate_left(usize::from(is_held));
            labels
        });
        let severity = Severity::error_if(misses.iter().any(|(_, miss)| miss.is_proven && miss.name.holds.always()));
        let help = "Clients would get `connection refused` or `no route to host`. Make the two addresses agree.";
        let subjects = misses.iter().flat_map(|(port, miss)| [Subject::Port(*port), Subject::name(miss.name)]);
        findings.extend(routes::labelled(severity, message, labels).map(|finding| finding.help(help).about(subjects)));
    }
    if install.dns.has_servers() { Ok(()) } else { Err(reasons::NO_DNS.into()) }
}

fn is_balancer(server: &Server<'_>) -> bool {
    server.runs(Job::LoadBalancer) || server.uses.len() > 1
}

fn bound_address(listener: &Listener) -> Option<IpAddr> {
    if let Bound::Only(host) = &listener.address { host.address() } else { None }
}

/// With a name that resolves, the name is reported instead.
fn only_on_loopback(service: &Service<'_>) -> Option<Finding> {
    let is_loopback = |listener| bound_address(listener).is_some_and(|address| address.is_loopback());
    let route = service.routes.first().filter(|route| route.pool.is_some() && route.balancer.gaps.is_empty())?;
    (service.addresses.is_empty() && service.routes.iter().all(|route| is_loopback(route.listener))).then(|| {
        let message = format!("port {} is bound only on the loopback address", service.port);
        Finding::warning(message, route.listener.span, "no other machine can connect to this")
            .help("The nodes would get `connection refused`. Listen on the address that the cluster's names lead to.")
    })
}

fn miss<'i, 'a>(
    install: &Install<'a>,
    balancers: &[&Balancer],
    service: &Service<'_>,
    name: &'i NeededName<'a>,
    address: Spanned<IpAddr>,
) -> Option<Miss<'i, 'a>> {
    let connection = Connection { address: Some(address.value), port: service.port, name: Asked::Unknown, tls: true };
    let accepting =
        balancers.iter().flat_map(|balancer| connection.accepted(balancer, |host| install.dns.addresses_of(host)));
    let accepting: Vec<&Listener> = accepting.map(|route| route.listener).collect();
    if accepting.is_empty() {
        let listeners = service.routes.iter().map(|route| route.listener);
        let is_far =
            |listener: &&Listener| !bound_address(listener).is_some_and(|bound| may_be_mistyped(bound, address.value));
        let listener =
            listeners.min_by_key(is_far).filter(|_| balancers.iter().all(|balancer| balancer.gaps.is_empty()))?;
        let bound = match &listener.address {
            Bound::Only(host) => host.to_string(),
            _ => format!("IPv{}", if address.value.is_ipv4() { 6 } else { 4 }),
        };
        let is_near =
            bound_address(listener).is_some_and(|bound| bound.is_loopback() || are_neighbours(bound, address.value));
        // A client that has several addresses tries the next.
        let is_proven = is_near && name.destinations().len() == 1;
        let instead = (listener.address_span, format!("port {} is bound on {bound} only", service.port));
        return Some(Miss { name, address, is_proven, instead });
    }
    let floating = &install.site.floating_addresses;
    let is_floating = floating.iter().any(|floating| floating.address.value.is_none_or(|own| own == address.value));
    let mut known = floating.iter().filter_map(|floating| floating.address.into_known());
    let held = known.find(|held| held.value.is_ipv4() == address.value.is_ipv4()).filter(|_| !is_floating)?;
    let instead = (held.span, format!("the load balancers share {}", held.value));
    let is_wildcard = |listener: &&Listener| matches!(listener.address, Bound::Any { .. });
    accepting.iter().all(is_wildcard).then_some(Miss { name, address, is_proven: false, instead })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::{changed, changed_by_name};

    #[test]
    fn a_name_must_lead_to_the_bound_address() {
        let lab = changed_by_name("10.30.0.4:22623", "10.30.0.5:22623");
        lab.errs(RULE.id, &["api-int.prod.acme.test leads to 10.30.0.4", "bound on 10.30.0.5 only"]);
        assert_eq!(lab.errs(RULE.id, &[]).labels[0].path, "haproxy/haproxy.cfg");
        changed_by_name("10.30.0.4:22623", "10.99.0.5:22623").warns(RULE.id, &["port 22623"]);
        changed_by_name("10.30.0.4:22623", ":::22623").is_clean();
        changed_by_name("10.30.0.4:22623", ":::22623 v6only").warns(RULE.id, &["IPv6 only"]);
    }

    #[test]
    fn loopback_needs_no_dns_to_be_wrong() {
        changed("bind :6443", "bind 127.0.0.1:6443")
            .remove("dnsmasq.conf")
            .remove("cluster.hosts")
            .warns(RULE.id, &["loopback"]);
    }
}
