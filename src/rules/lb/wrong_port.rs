use std::ptr;

use rustc_hash::FxHashSet;

use super::routes::{self, ServiceRoute};
use crate::finding::{Finding, Repair, Severity};
use crate::infer::Install;
use crate::network::route::pool_for;
use crate::policy::balancer::BALANCING;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::MemberPort;
use crate::source::{Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "lb/wrong-port",
    severity: Severity::Error,
    summary: "The load balancer forwards a port to a different port on the nodes.",
    explanation: "Each of the cluster's ports is the same on the load balancer and on the nodes. A copied line, or a \
        frontend that names the wrong pool, sends clients to another service or to nothing. The routers can be \
        published on other ports, so it is only a warning if all members of an ingress pool use the same other port, \
        and a Kubernetes node port is accepted.",
    follows_from: &["lb/bound-twice"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let routes = routes::all(install)?;
    let (crossed, rest): (Vec<&ServiceRoute<'_, '_>>, Vec<_>) =
        routes.iter().partition(|route| names_wrong_pool(install, route));
    for routes in grouped(crossed.into_iter().map(|route| (route.balancer.span, route))).values() {
        findings.extend(describe_crossing(install, routes));
    }
    findings.extend(rest.into_iter().filter_map(|route| wrong_members(install, route)));
    Ok(())
}

/// The pool is another service's, and the service has one of its own.
fn names_wrong_pool(install: &Install<'_>, route: &ServiceRoute<'_, '_>) -> bool {
    route.crossed_to(install).is_some()
        && pool_for(route.balancer, route.service.port).is_some_and(|own| !ptr::eq(own, route.pool))
}

fn describe_crossing(install: &Install<'_>, routes: &[&ServiceRoute<'_, '_>]) -> Option<Finding> {
    let other_port = |route: &ServiceRoute<'_, '_>| route.crossed_to(install).map_or(0, |other| other.port);
    let clauses =
        routes.iter().map(|route| format!("port {} leads to the pool for {}", route.service.port, other_port(route)));
    let labels = routes.iter().flat_map(|route| {
        let choice = route.target.map(|target| target.span).filter(|&span| span != route.pool.span);
        let own = pool_for(route.balancer, route.service.port);
        [
            Some((
                choice.unwrap_or(route.listener.span),
                format!("{} is sent to `{}`", route.service.port, route.pool.title),
            )),
            Some((route.pool.span, format!("this pool serves {}", other_port(route)))),
            own.map(|own| (own.span, format!("this pool serves {}", route.service.port))),
            Some((route.listener.span, format!("port {} is accepted here", route.service.port))),
        ]
    });
    let finding = routes::labelled(Severity::Error, spelling::and_list(clauses), labels.flatten())?
        .about(routes.iter().map(|route| route.subject()));
    Some(finding.help(format!("{} Send each port to its own pool.", routes[0].service.need.symptom)))
}

fn wrong_members(install: &Install<'_>, route: &ServiceRoute<'_, '_>) -> Option<Finding> {
    let own = route.service.port;
    let wrong = route
        .serving()
        .filter_map(|membership| Some((membership, membership.member.port_for(own).filter(|&port| port != own)?)));
    // A member on the balancer's own machine is a further proxy.
    let wrong: Vec<_> =
        wrong.filter(|(membership, _)| !membership.addresses.iter().any(|address| address.is_loopback())).collect();
    let &(_, first) = wrong.first()?;
    let (lowest, highest) = BALANCING.node_ports;
    if route.carries_routers() && wrong.iter().all(|(_, port)| (lowest..=highest).contains(port)) {
        return None;
    }
    let is_uniform = wrong.len() == route.serving().count() && wrong.iter().all(|&(_, port)| port == first);
    let may_be_meant = route.carries_routers() && is_uniform && route.crossed_to(install).is_none();
    let message = format!(
        "port {own} is forwarded to {} of {}",
        routes::ports(wrong.iter().map(|&(_, port)| port)),
        spelling::and_list(wrong.iter().map(|(membership, _)| routes::called(install, membership))),
    );
    let labels =
        wrong.iter().take(6).map(|(membership, _)| (membership.member.port.span, format!("this should be {own}")));
    let labels = labels.chain([(route.listener.span, format!("port {own} is accepted here"))]);
    let finding = routes::labelled(Severity::error_if(!may_be_meant), message, labels)?
        .about([route.subject()])
        .help(format!("Clients would reach another service, or get `connection refused`. The nodes listen on {own}."));
    let is_written_out = |port: &&Spanned<MemberPort>| install.sources.text(port.span).parse::<u16>().is_ok();
    // A pool that two ports share cannot be right for both.
    let is_shared = install
        .services
        .iter()
        .filter(|other| other.memberships.iter().any(|membership| ptr::eq(membership.pool, route.pool)))
        .count()
        > 1;
    let ports = wrong
        .iter()
        .map(|(membership, _)| &membership.member.port)
        .filter(is_written_out)
        .filter(|_| !may_be_meant && !is_shared);
    // The listener's port, or a pool's lost heading, may be the fault instead.
    let mut nodes = FxHashSet::default();
    let is_sure = route.crossed_to(install).is_none_or(|other| !other.routes.is_empty())
        && (!is_uniform || pool_for(route.balancer, own).is_none())
        && route.serving().all(|membership| membership.node.is_none_or(|node| nodes.insert(node)));
    let repairs = ports.map(|port| Repair::Replace { span: port.span, text: own.to_string() }.inferred([], is_sure));
    Some(repairs.fold(finding, Finding::repair))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::{changed, changed_by_name};
    use crate::testing::Lab;

    #[test]
    fn a_copied_port_is_repaired() {
        let lab = changed("10.10.0.9:22623", "10.10.0.9:6443");
        lab.errs(RULE.id, &["port 22623 is forwarded to port 6443 of bootstrap"]);
        lab.repaired().is_clean();
        changed("10.10.0.9:22623 check", "10.10.0.9 check port 22623").is_clean();
    }

    #[test]
    fn crossed_frontends_are_one_finding() {
        let lab = changed_by_name("default_backend http-pool", "default_backend  https-pool");
        let lab = lab.replace("haproxy/haproxy.cfg", "default_backend https-pool", "default_backend http-pool");
        lab.errs(RULE.id, &["port 443 leads to the pool for 80 and port 80 leads to the pool for 443"]);
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn routers_may_be_published_elsewhere() {
        let on = |port| Lab::dnsmasq().replace_all("haproxy.cfg", ":443 check", port);
        on(":30443 check").is_clean();
        on(":8443 check").warns(RULE.id, &["8443"]);
    }

    #[test]
    fn roles_are_not_judged_by_a_crossed_pool() {
        changed_by_name("default_backend https-pool", "default_backend api-pool")
            .abstains("lb/wrong-role", "another service's pool");
    }
}
