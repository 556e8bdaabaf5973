use std::ptr;

use super::routes::{self, ServiceRoute};
use crate::finding::{Finding, Repair, Severity};
use crate::infer::Install;
use crate::policy::balancer::BALANCING;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::MemberPort;
use crate::source::{Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "lb/wrong-port",
    severity: Severity::Error,
    summary: "A port is forwarded to another port than its own.",
    explanation: "Each of the cluster's ports is the same on the load balancer and on the nodes. A copied line, or a \
        frontend that names the wrong pool, sends clients to another service or to nothing. The routers can \
        be published on other ports, so a whole ingress pool on some port of its own is a warning, and one \
        on a node port is accepted.",
    follows_from: &["lb/bound-twice"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let legs = routes::all(install)?;
    let (crossed, rest): (Vec<&ServiceRoute<'_, '_>>, Vec<_>) =
        legs.iter().partition(|leg| names_wrong_pool(install, leg));
    for legs in grouped(crossed.into_iter().map(|leg| (leg.route.balancer.span, leg))).values() {
        findings.extend(describe_crossing(install, legs));
    }
    findings.extend(rest.into_iter().filter_map(|leg| wrong_members(install, leg)));
    Ok(())
}

/// The pool is another service's, and the service has one of its own.
fn names_wrong_pool(install: &Install<'_>, leg: &ServiceRoute<'_, '_>) -> bool {
    leg.crossed_to(install).is_some()
        && routes::pool_for(leg.route.balancer, leg.service.port).is_some_and(|own| !ptr::eq(own, leg.pool))
}

fn describe_crossing(install: &Install<'_>, legs: &[&ServiceRoute<'_, '_>]) -> Option<Finding> {
    let other_port = |leg: &ServiceRoute<'_, '_>| leg.crossed_to(install).map_or(0, |other| other.port);
    let clauses = legs.iter().map(|leg| format!("port {} leads to the pool for {}", leg.service.port, other_port(leg)));
    let labels = legs.iter().flat_map(|leg| {
        let choice = leg.route.target.map(|target| target.span).filter(|&span| span != leg.pool.span);
        let own = routes::pool_for(leg.route.balancer, leg.service.port);
        [
            Some((
                choice.unwrap_or(leg.route.listener.span),
                format!("{} is sent to `{}`", leg.service.port, leg.pool.title),
            )),
            Some((leg.pool.span, format!("this pool serves {}", other_port(leg)))),
            own.map(|own| (own.span, format!("this pool serves {}", leg.service.port))),
            Some((leg.route.listener.span, format!("port {} is accepted here", leg.service.port))),
        ]
    });
    let finding = routes::labelled(Severity::Error, spelling::and_list(clauses), labels.flatten())?;
    Some(finding.help(format!("{} Send each port to its own pool.", legs[0].service.need.symptom)))
}

fn wrong_members(install: &Install<'_>, leg: &ServiceRoute<'_, '_>) -> Option<Finding> {
    let own = leg.service.port;
    let wrong = leg
        .serving()
        .filter_map(|membership| Some((membership, membership.member.port_for(own).filter(|&port| port != own)?)));
    // A member on the balancer's own machine is a further proxy.
    let wrong: Vec<_> =
        wrong.filter(|(membership, _)| !membership.addresses.iter().any(|address| address.is_loopback())).collect();
    let &(_, first) = wrong.first()?;
    let (lowest, highest) = BALANCING.node_ports;
    if leg.carries_routers() && wrong.iter().all(|(_, port)| (lowest..=highest).contains(port)) {
        return None;
    }
    let is_uniform = wrong.len() == leg.serving().count() && wrong.iter().all(|&(_, port)| port == first);
    let may_be_meant = leg.carries_routers() && is_uniform && leg.crossed_to(install).is_none();
    let message = format!(
        "port {own} is forwarded to {} of {}",
        routes::ports(wrong.iter().map(|&(_, port)| port)),
        spelling::and_list(wrong.iter().map(|(membership, _)| routes::called(install, membership))),
    );
    let labels =
        wrong.iter().take(6).map(|(membership, _)| (membership.member.port.span, format!("this should be {own}")));
    let labels = labels.chain([(leg.route.listener.span, format!("port {own} is accepted here"))]);
    let finding = routes::labelled(Severity::error_if(!may_be_meant), message, labels)?
        .help(format!("Clients would reach another service, or get `connection refused`. The nodes listen on {own}."));
    let is_written_out = |port: &&Spanned<MemberPort>| install.sources.text(port.span).parse::<u16>().is_ok();
    // A pool that two ports share cannot be right for both.
    let is_shared = install
        .services
        .iter()
        .filter(|other| other.memberships.iter().any(|membership| ptr::eq(membership.pool, leg.pool)))
        .count()
        > 1;
    let ports = wrong
        .iter()
        .map(|(membership, _)| &membership.member.port)
        .filter(is_written_out)
        .filter(|_| !may_be_meant && !is_shared);
    Some(
        ports.fold(finding, |finding, port| finding.repair(Repair::Replace { span: port.span, text: own.to_string() })),
    )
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
}
