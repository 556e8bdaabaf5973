use super::routes::{self, ServiceRoute};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::balancer::{BALANCING, Endpoint};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::{HealthCheck, HttpProbe, Member, Monitor, Probe};
use crate::source::{Span, spelling};

pub const RULE: Rule = Rule {
    id: "lb/failing-check",
    severity: Severity::Error,
    summary: "A health check cannot pass, so healthy members are marked down.",
    explanation: "The check speaks plain HTTP to a TLS port or the other way round, asks for a path that anonymous \
        clients are refused, or expects the wrong status. With every member down the port still accepts connections, \
        and clients get `EOF`. It is a warning if the check uses a port or a path that preshift does not know to work.",
    follows_from: &["lb/wrong-port", "lb/tls-not-passed"],
    check: Check::Site(check),
};

#[derive(PartialEq, Eq, Hash)]
struct Failure {
    span: Span,
    reason: String,
    remedy: String,
    is_proven: bool,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let routes = routes::sound(install)?;
    let memberships = routes.iter().flat_map(|route| route.serving().map(move |membership| (route, membership)));
    let failures = memberships.filter_map(|(route, membership)| {
        let failure = failure(install, route, membership.member)?;
        Some(((route.balancer.span, failure.remedy.clone()), (route, membership, failure)))
    });
    for ((_, remedy), failures) in grouped(failures) {
        let members = grouped(failures.iter().map(|(_, membership, _)| (routes::called(install, membership), ())));
        let is_proven = failures.iter().any(|(.., failure)| failure.is_proven);
        let message = format!(
            "the health check of {} on {} {}",
            spelling::and_list(members.keys()),
            routes::ports(failures.iter().map(|(route, ..)| route.service.port)),
            if is_proven { "cannot pass" } else { "is unlikely to pass" },
        );
        let (_, first, _) = failures[0];
        let causes = failures.iter().map(|(.., failure)| (failure.span, failure.reason.clone()));
        let labels = causes.chain([(first.member.span, "this would be marked down".to_owned())]);
        let help = format!("Clients would get `EOF` although the nodes are healthy. {remedy}");
        findings
            .extend(routes::labelled(Severity::error_if(is_proven), message, labels).map(|finding| finding.help(help)));
    }
    Ok(())
}

fn failure(install: &Install<'_>, route: &ServiceRoute<'_, '_>, member: &Member) -> Option<Failure> {
    let Monitor::Check(check) = &member.monitor else { return None };
    let (own, need) = (route.service.port, route.service.need);
    // A member on another port is at fault itself, or is something that we do not know.
    member.port_for(own).filter(|&port| port == own)?;
    let port = check.port.map_or(own, |port| port.value);
    let mut endpoints =
        BALANCING.endpoints.iter().filter(|endpoint| endpoint.port == port && endpoint.services.contains(&need.id));
    let endpoint = endpoints.find(|endpoint| install.holds(&endpoint.when).ever());
    let speaks_tls = match (endpoint, check.port) {
        (Some(endpoint), _) => endpoint.tls,
        (None, Some(port)) if port.value != own => {
            let reason = format!("nothing is known to answer on {} there", port.value);
            let remedy = "Check the member's own port.".to_owned();
            return Some(Failure { span: port.span, reason, remedy, is_proven: routes::is_typo(port.value, own) });
        }
        (None, _) => need.tls,
    };
    wrong_protocol(route, check, port, speaks_tls).or_else(|| match &check.probe {
        Probe::Http(probe) => wrong_request(route, probe, endpoint?),
        Probe::Connect | Probe::TlsHello(_) => None,
    })
}

fn wrong_protocol(route: &ServiceRoute<'_, '_>, check: &HealthCheck, port: u16, speaks_tls: bool) -> Option<Failure> {
    let failure =
        |span, reason: String, remedy: &str| Some(Failure { span, reason, remedy: remedy.to_owned(), is_proven: true });
    match (&check.probe, check.tls) {
        (&Probe::TlsHello(span), _) | (_, Some(span)) if !speaks_tls => failure(
            span,
            format!("this speaks TLS, and {port} speaks plain HTTP"),
            "Remove the setting from this pool.",
        ),
        (&Probe::TlsHello(span), Some(_)) => {
            failure(span, "this sends a TLS hello inside TLS".to_owned(), "Remove the setting from this pool.")
        }
        (Probe::Http(probe), None) if speaks_tls && !probe.accepts_errors => failure(
            probe.span,
            format!("this speaks plain HTTP, and {port} speaks TLS"),
            route.balancer.advice.check_over_tls,
        ),
        _ => None,
    }
}

fn wrong_request(route: &ServiceRoute<'_, '_>, probe: &HttpProbe, endpoint: &Endpoint) -> Option<Failure> {
    let is_served = endpoint.serves(&probe.path);
    let (span, reason, is_proven) = match (probe.refuses_ok, &endpoint.refusal) {
        (Some(span), _) if is_served && probe.method == "GET" => {
            let remedy = "Expect status 200.".to_owned();
            return Some(Failure {
                span,
                reason: "a healthy member answers 200".to_owned(),
                remedy,
                is_proven: !probe.accepts_errors,
            });
        }
        _ if probe.accepts_errors || (is_served && matches!(&*probe.method, "GET" | "HEAD")) => return None,
        (_, None) if is_served => return None,
        (_, None) => (probe.span, format!("`{}` is not a health path of port {}", probe.path, endpoint.port), false),
        (_, Some(_)) if is_served => {
            (probe.span, format!("this sends {}, and only GET is open to all", probe.method), false)
        }
        (_, Some(refusal)) => {
            (probe.span, format!("`{} {}` is answered with {refusal}", probe.method, probe.path), true)
        }
    };
    let remedy = route.balancer.advice.check_path.replace("{path}", endpoint.paths.first()?);
    Some(Failure { span, reason, remedy, is_proven })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;

    #[test]
    fn the_check_speaks_the_protocol_of_its_port() {
        changed(" check-ssl verify none", " verify none").errs(RULE.id, &["plain HTTP", "check-ssl"]);
        changed("mode tcp", "mode tcp\n  option httpchk GET /healthz").errs(RULE.id, &["ports 22623 and 443"]);
        changed("bind :80", "bind :80\n  option ssl-hello-chk").errs(RULE.id, &["80 speaks plain HTTP"]);
        changed("bind :443", "bind :443\n  option ssl-hello-chk").is_clean();
        changed("check-ssl verify none inter 5s fall 3", "verify none\n  http-check connect ssl").is_clean();
    }

    #[test]
    fn the_request_must_be_open_to_all() {
        changed("httpchk GET /readyz", "httpchk").errs(RULE.id, &["`OPTIONS /`", "403"]);
        changed("/readyz", "/ready").errs(RULE.id, &["option httpchk GET /readyz"]);
        changed("httpchk GET", "httpchk").warns(RULE.id, &["OPTIONS"]);
        changed("/readyz", "/readyz\n  http-check expect status 204").errs(RULE.id, &["200"]);
        changed("httpchk GET /readyz", "httpchk\n  http-check send meth GET uri /readyz?verbose").is_clean();
    }

    #[test]
    fn another_port_must_be_one_that_answers() {
        changed("inter 5s", "port 6433").errs(RULE.id, &["6433"]);
        changed("inter 5s", "port 9000").warns(RULE.id, &["9000"]);
        changed("bind :443", "bind :443\n  option httpchk GET /healthz/ready\n  default-server port 1936").is_clean();
    }

    #[test]
    fn a_hello_inside_tls_is_no_handshake() {
        changed("option httpchk GET /readyz", "option ssl-hello-chk").errs(RULE.id, &["hello inside TLS"]);
    }
}
