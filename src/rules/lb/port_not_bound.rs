use std::ptr;

use super::routes;
use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Install, Service};
use crate::network::route::pool_for;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::Balancer;
use crate::source::Span;

pub const RULE: Rule = Rule {
    id: "lb/port-not-bound",
    severity: Severity::Error,
    summary: "The load balancer does not listen on one of the cluster's ports.",
    explanation: "Clients get `connection refused`. The API and the ingress may have load balancers of their own, so \
        this is an error only where the files show that this load balancer is meant to carry the port. They do if it \
        carries the other port of the same DNS name, listens on a nearly identical port, has an unused pool for the \
        port, or has the address that the name leads to. Otherwise it is a warning. A missing port for plain HTTP is a \
        warning too, since the install itself does not use it.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let balancers = routes::balancers(install)?;
    let mut unbound = Vec::new();
    let mut doubt = None;
    for service in install.services.iter().filter(|service| !leads_to_nodes(install, service)) {
        for index in owing(install, &balancers, service) {
            let balancer = balancers[index];
            if is_outer_relay(install, balancer, service) {
                continue;
            }
            if let Some(gap) = balancer.gaps.first() {
                doubt = Some(gap.reason.clone());
                findings.extend(suspect(install, balancer, service));
            } else if balancer.listeners.iter().any(|listener| listener.port.is_none()) {
                doubt = Some("a listener's port is not known".to_owned());
            } else {
                unbound.push((index, service));
            }
        }
    }
    findings
        .extend(grouped(unbound).iter().filter_map(|(&index, services)| describe(install, balancers[index], services)));
    doubt.map_or(Ok(()), |reason| Err(reason.into()))
}

fn leads_to_nodes(install: &Install<'_>, service: &Service<'_>) -> bool {
    !service.addresses.is_empty() && service.addresses.iter().all(|address| install.node_at(address.value).is_some())
}

/// A balancer that only hands outside clients on to one host has no use for a port that only the nodes ask.
fn is_outer_relay(install: &Install<'_>, balancer: &Balancer, service: &Service<'_>) -> bool {
    let mut hosts = balancer.pools.iter().flat_map(|pool| &pool.members).map(|member| &member.host.value);
    service.need.internal
        && install.cluster.is_none()
        && service.addresses.is_empty()
        && near_miss(install, balancer, service.port).is_none()
        && balancer.pools.iter().all(|pool| pool.members.len() <= 1)
        && hosts.next().is_some_and(|first| hosts.all(|other| other == first))
}

fn binds(balancer: &Balancer, service: &Service<'_>) -> bool {
    service.routes.iter().any(|route| ptr::eq(route.balancer, balancer))
}

/// Whether the balancer has another port of the service's front.
fn has_sibling(install: &Install<'_>, balancer: &Balancer, service: &Service<'_>) -> bool {
    install.services.iter().any(|other| other.need.front == service.need.front && binds(balancer, other))
}

/// The balancers that should listen on the service's port, and do not.
fn owing(install: &Install<'_>, balancers: &[&Balancer], service: &Service<'_>) -> Vec<usize> {
    let lacking = || (0..balancers.len()).filter(|&index| !binds(balancers[index], service));
    if !service.routes.is_empty() {
        // Another balancer has it, so only one that was plainly meant to have it too is at fault.
        let others = || install.services.iter().filter(|&other| !ptr::eq(other, service));
        // OpenShift 3's API has one port, and a balancer for that alone is nobody's twin.
        let has_more = service.routes.iter().any(|route| others().any(|other| binds(route.balancer, other)));
        let is_twin =
            |balancer: &Balancer| has_more && !service.need.internal && others().all(|other| binds(balancer, other));
        let is_meant = |balancer: &Balancer| {
            !balancer.is_shared && (pool_for(balancer, service.port).is_some() || is_twin(balancer))
        };
        return lacking().filter(|&index| is_meant(balancers[index])).collect();
    }
    let is_meant = |balancer| has_sibling(install, balancer, service) || pool_for(balancer, service.port).is_some();
    let meant: Vec<usize> = lacking().filter(|&index| is_meant(balancers[index])).collect();
    // With nothing to say what the cluster is, a balancer that lacks the whole front may be another's.
    let is_described = install.cluster.is_some() || !service.addresses.is_empty();
    if meant.is_empty() && is_described { lacking().take(1).collect() } else { meant }
}

fn near_miss(install: &Install<'_>, balancer: &Balancer, port: u16) -> Option<(Span, String)> {
    if let Some(closed) = balancer.closed_ports.iter().find(|closed| closed.ports.contains(&port)) {
        return Some((closed.span, closed.reason.to_owned()));
    }
    let pool = pool_for(balancer, port);
    let listeners = || balancer.listeners.iter().filter_map(|listener| Some((listener, listener.port?)));
    let leads_to_pool = |index: usize| pool.is_some_and(|pool| ptr::eq(pool, &balancer.pools[index]));
    let is_needed = |bound: u16| install.services.iter().any(|service| service.port == bound);
    let mistyped = listeners().find(|(listener, _)| listener.default_pool.is_some_and(leads_to_pool));
    let mistyped =
        mistyped.or_else(|| listeners().find(|&(_, bound)| routes::is_typo(bound, port) && !is_needed(bound)));
    let mistyped = mistyped.map(|(listener, bound)| (listener.span, format!("this is {bound}, not {port}")));
    mistyped.or_else(|| pool.map(|pool| (pool.span, format!("this pool serves {port}, and nothing leads to it"))))
}

/// Lines that are not known may hold the listener, but one whose port is a slip away is more likely meant to be it.
fn suspect(install: &Install<'_>, balancer: &Balancer, service: &Service<'_>) -> Option<Finding> {
    let is_needed = |bound: u16| install.services.iter().any(|service| service.port == bound);
    let mut listeners = balancer.listeners.iter().filter_map(|listener| Some((listener.span, listener.port?)));
    // Ports such as 8443 and 81 are used on purpose.
    let is_slip = |bound: u16| routes::is_typo(bound, service.port) && !is_needed(bound) && bound / 1000 != 8;
    let (span, bound) = listeners.find(|&(_, bound)| service.port > 1024 && is_slip(bound))?;
    let message =
        format!("{} listens on port {bound}, and is not seen to listen on {}", balancer.program, service.port);
    let label = (span, format!("this is {bound}, not {}", service.port));
    let finding = routes::labelled(service.holds.severity_for(Severity::Warning)?, message, [label])?;
    let help = "Correct the port, unless a part of the configuration that could not be seen has the listener.";
    Some(finding.about([Subject::Port(service.port)]).help(help))
}

fn describe(install: &Install<'_>, balancer: &Balancer, services: &[&Service<'_>]) -> Option<Finding> {
    let misses: Vec<_> = services.iter().filter_map(|service| near_miss(install, balancer, service.port)).collect();
    let shares_address = |service: &Service<'_>| {
        let mut served =
            install.services.iter().filter(|other| binds(balancer, other)).flat_map(|other| &other.addresses);
        served.any(|address| service.addresses.iter().any(|own| own.value == address.value))
    };
    let is_meant = |service: &Service<'_>| {
        shares_address(service) || (service.addresses.is_empty() && has_sibling(install, balancer, service))
    };
    let is_proven = !misses.is_empty() || services.iter().any(|service| service.need.tls && is_meant(service));
    let severity = services[0].holds.severity_for(Severity::error_if(is_proven))?;

    let bound = routes::ports(balancer.listeners.iter().filter_map(|listener| listener.port));
    let others = balancer.listeners.first().map(|listener| (listener.span, format!("it listens on {bound}")));
    let others = misses.is_empty().then(|| others.unwrap_or((balancer.span, "it has no listener".to_owned())));
    let names = services.iter().filter_map(|service| {
        Some((service.addresses.first()?.span, format!("clients connect to {}", routes::entrance(service))))
    });
    let message = format!(
        "{} does not listen on {}",
        balancer.program,
        routes::ports(services.iter().map(|service| service.port))
    );
    let finding = routes::labelled(severity, message, misses.into_iter().chain(others).chain(names))?
        .about(services.iter().map(|service| Subject::Port(service.port)));
    Some(finding.help(format!("{} {}", services[0].need.symptom, balancer.advice.listen)))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;
    use crate::testing::Lab;

    #[test]
    fn the_near_miss_is_shown() {
        changed("bind :22623", "bind :22632").errs(RULE.id, &["port 22623", "this is 22632"]);
        changed("bind :22623", "#bind :22623").errs(RULE.id, &["commented out"]);
        changed("bind :22623", "bind :22623\n    disabled").errs(RULE.id, &["`disabled`"]);
        changed("bind :22623", "bind :22620-22629").is_clean();
    }

    #[test]
    fn the_ingress_may_have_a_balancer_of_its_own() {
        let whole = Lab::dnsmasq().read("haproxy.cfg");
        let (api, ingress) = whole.split_at(whole.find("listen https").unwrap());
        let lab = Lab::dnsmasq().write("haproxy.cfg", api);
        lab.errs(RULE.id, &["ports 443 and 80"]);
        lab.write("haproxy-ingress.cfg", ingress).is_quiet(RULE.id);
    }

    #[test]
    fn the_api_of_openshift_3_may_have_a_balancer_of_its_own() {
        let inventory = "[OSEv3:children]\nmasters\nnodes\n[OSEv3:vars]\nopenshift_release=v3.11\n\
            openshift_master_cluster_method=native\nopenshift_master_cluster_hostname=api.okd.test\n\
            [masters]\n10.0.0.7\n[nodes]\n10.0.0.7\n10.0.0.10\n";
        let listen = |port: u16, host: &str| format!("listen p{port}\n  mode tcp\n  bind :{port}\n  server a {host}\n");
        let (api, ingress) = (listen(8443, "10.0.0.7"), listen(443, "10.0.0.10") + &listen(80, "10.0.0.10"));
        let lab = Lab::empty().write("inventory", inventory).write("apps/haproxy.cfg", ingress.clone());
        lab.clone().write("api/haproxy.cfg", api.clone()).is_quiet(RULE.id);
        lab.write("api/haproxy.cfg", api + &ingress).warns(RULE.id, &["port 8443"]);
    }

    #[test]
    fn a_relay_to_the_vips_of_an_undeclared_cluster_is_not_its_balancer() {
        let relay = "listen api\n  bind :6443\n  server a 10.0.0.99:6443\nlisten apps\n  bind :443\n  server b 10.0.0.100:443\n";
        let with = |api: &str| Lab::empty().write("haproxy.cfg", relay).write("hosts", format!("{api} api.a.test\n"));
        with("10.0.0.99").is_clean();
        with("10.0.0.2").warns("lb/missing-member", &["bootstrap"]);
    }

    #[test]
    fn a_lone_balancer_for_other_ports_is_not_held_to_the_api() {
        let text = "listen console\n  bind :8443\n  server a 10.0.0.1:8443\nlisten web\n  bind :80,:443\n  server a 10.0.0.1\n";
        Lab::empty().write("haproxy.cfg", text).abstains(RULE.id, "no load balancer files were found");
    }

    #[test]
    fn a_relay_for_outside_clients_needs_no_machine_config_port() {
        let section = |port| format!("listen openshift-{port}\n  bind :{port}\n  server inner 10.0.0.1:{port}\n");
        let lab = Lab::empty().write("haproxy.cfg", [443, 80, 6443].map(section).concat());
        lab.is_quiet(RULE.id);
        lab.append("haproxy.cfg", "  server second 10.0.0.2:6443\n").errs(RULE.id, &["port 22623"]);
    }

    #[test]
    fn nothing_is_missing_from_what_cannot_be_seen() {
        changed("bind :22623", "bind :${PORT}").skips(RULE.id, "not known");
        Lab::dnsmasq().remove("haproxy.cfg").skips(RULE.id, "no load balancer");
        Lab::dnsmasq()
            .write("haproxy.cfg", "listen git\n  bind :2222\n  server a 10.9.0.1:22\n")
            .skips(RULE.id, "no load balancer");
    }
}
