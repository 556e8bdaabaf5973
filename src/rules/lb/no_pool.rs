use std::{fmt, ptr};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{foreign_switch, routes};
use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Install, Service};
use crate::network::route::{Asked, Connection, Route, pool_for};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::Name;
use crate::site::balancer::{MemberState, Target};

pub const RULE: Rule = Rule {
    id: "lb/no-pool",
    severity: Severity::Error,
    summary: "A listener accepts the cluster's connections and has nowhere to send them.",
    explanation: "It names no pool, its pool has no member that takes traffic, or the condition that should choose the \
        pool does not work or names another domain. The port is open, so a port scan looks healthy, and clients get `EOF`.",
    follows_from: &["lb/bound-twice"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mut dead_ends = Vec::new();
    let mut accepted = FxHashMap::default();
    for (service, route) in routes::taken(install)? {
        // A balancer that routes by name may know one of the service's names and not the other.
        let names = install.names_for(service.need);
        let asked = names
            .filter(|_| !route.frontend.switches.is_empty())
            .flat_map(|name| name.asked().map(move |asked| (name, asked)));
        let mut by_name = asked.filter_map(|(name, asked)| {
            let address = name.answer.addresses().next().map(|address| address.value);
            let connection =
                Connection { address, port: service.port, name: Asked::Name(&asked), tls: service.need.tls };
            let listeners =
                accepted.entry((ptr::from_ref(route.balancer), service.port, address)).or_insert_with(|| {
                    let routes = connection.accepted(route.balancer, |host| install.dns.addresses_of(host));
                    routes.into_iter().map(|route| ptr::from_ref(route.listener)).collect::<FxHashSet<_>>()
                });
            let route = listeners
                .contains(&ptr::from_ref(route.listener))
                .then(|| connection.through(route.balancer, route.listener))?;
            foreign_switch::finding(install, service, &route, name).or_else(|| dead_end(service, &route, Some(&asked)))
        });
        let found = by_name.next().or_else(|| dead_end(service, route, None));
        dead_ends.extend(found.map(|finding| (finding.labels[0].span, finding)));
    }
    findings.extend(grouped(dead_ends).into_values().filter_map(|same| same.into_iter().next()));
    routes::require_known(install)
}

/// `name` is the one that chose the route, if one did.
fn dead_end(service: &Service<'_>, route: &Route<'_>, name: Option<&Name>) -> Option<Finding> {
    let entrance = fmt::from_fn(|f| match name {
        Some(name) => write!(f, "{name}:{}", service.port),
        None => f.write_str(&routes::entrance(service)),
    });
    let (frontend, port) = (route.frontend, service.port);
    let finding = match (route.missed, route.target, route.pool) {
        (Some(flaw), ..) => {
            let message = format!("the condition that should route {entrance} does not work");
            Finding::error(message, flaw.span, &flaw.value.reason)
                .label(
                    route.target.filter(|target| target.value != Target::Unknown).map(|target| target.span),
                    "the connection goes here instead",
                )
                .help(format!("{} {}", service.need.symptom, flaw.value.remedy))
        }
        (_, None, _) => {
            let label = if frontend.switches.is_empty() { "this names no pool" } else { "no condition here matches" };
            Finding::error(format!("`{}` sends {entrance} to no pool", frontend.title), frontend.span, label)
                .label(pool_for(route.balancer, port).map(|pool| pool.span), format!("this pool serves {port}"))
                .help(format!("Clients would connect and get `EOF`. {}", route.balancer.advice.choose_pool))
        }
        // Plain HTTP may well be redirected.
        (_, Some(target), _) if target.value == Target::Itself && service.need.tls => {
            Finding::error(format!("{} answers {entrance} by itself", route.balancer.program), target.span, "no pool")
                .help(format!("{} Move this to another port or address.", service.need.symptom))
        }
        (.., Some(pool)) if pool.gaps.is_empty() && pool.serving().next().is_none() => {
            let idle = pool.members.iter().map(|member| {
                let is_comment = member.state == MemberState::CommentedOut;
                (member.span, if is_comment { "commented out" } else { "given no traffic" })
            });
            Finding::error(format!("`{}` has no member to take port {port}", pool.title), pool.span, "empty")
                .labels(idle.take(3))
                .help(format!("{} Add the nodes that serve this port.", service.need.symptom))
        }
        _ => return None,
    };
    Some(finding.label(route.listener.span, format!("port {port} is accepted here")).about([Subject::Port(port)]))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed_by_name;
    use crate::testing::Lab;

    const WAIT: &str = "tcp-request inspect-delay 5s\n  tcp-request content accept if { req.ssl_hello_type 1 }\n  ";

    fn routed(rules: &str) -> Lab {
        changed_by_name("default_backend https-pool", rules)
    }

    #[test]
    fn a_frontend_needs_a_pool_with_members() {
        routed("").errs(RULE.id, &["`frontend https`", "this pool serves 443"]);
        Lab::dnsmasq().replace_all("haproxy.cfg", ":443 check", ":443 check disabled").errs(RULE.id, &["no member"]);
    }

    #[test]
    fn routing_by_name_needs_the_hello() {
        let rule = "use_backend https-pool if { req.ssl_sni -m end .apps.prod.acme.test }";
        routed(rule).errs(RULE.id, &["does not work", "inspect-delay"]);
        routed(&format!("{WAIT}{rule}")).is_clean();
    }

    #[test]
    fn conditions_that_never_match_are_explained() {
        for (test, words) in [
            ("req.ssl_sni -i *.apps.prod.acme.test", "no wildcard"),
            ("ssl_fc_sni -m end .apps.prod.acme.test", "is empty"),
            ("hdr_end(host) .apps.prod.acme.test", "encrypted"),
            ("req.ssl_sni -m end .APPS.prod.acme.test", "lower case"),
            ("req.ssl_sni -m end .shop.acme.test", "no condition here matches"),
        ] {
            routed(&format!("{WAIT}use_backend https-pool if {{ {test} }}")).errs(RULE.id, &[words]);
        }
        routed("use_backend https-pool if { src 10.0.0.0/8 }").skips(RULE.id, "cannot tell");
    }

    #[test]
    fn each_name_of_a_service_is_followed() {
        let rules = format!("{WAIT}use_backend api-pool if {{ req.ssl_sni api-int.prod.acme.test }}");
        changed_by_name("default_backend api-pool", &rules).errs(RULE.id, &["api.prod.acme.test:6443"]);
    }

    #[test]
    fn a_rule_for_another_domain_is_one_error_at_its_acl() {
        let with = |domain: &str, rest: &str| {
            routed(&format!("{WAIT}acl apps req.ssl_sni -m end {domain}\n  use_backend https-pool if apps\n  {rest}"))
        };
        for rest in ["", "default_backend other\nbackend other\n  mode tcp\n  server o 10.30.0.77:443 check"] {
            let lab = with(".apps.test.acme.test", rest);
            let line = lab.errs(RULE.id, &[".apps.test.acme.test", "apps.prod.acme.test"]).labels[0].line;
            assert!(lab.read("haproxy/haproxy.cfg").lines().nth(line - 1).unwrap().contains("acl apps"));
            lab.finds_only(&[RULE.id]);
            with(".apps.prod.acme.test", rest).is_clean();
        }
        with(".apps.test.acme.test", "default_backend https-pool").is_clean();
    }
}
