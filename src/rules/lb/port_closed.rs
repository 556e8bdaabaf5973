use crate::finding::{Finding, Severity, Subject};
use crate::infer::Install;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::live::{Endpoint, endpoints, should_listen};
use crate::rules::{Check, Checked, Rule};
use crate::site::observed::Failure;
use crate::source::{Span, spelling};

pub const RULE: Rule = Rule {
    id: "lb/port-closed",
    severity: Severity::Error,
    summary: "With `--live`, a service's port does not accept connections on one of its addresses.",
    explanation: "A load balancer must listen before anything boots. VIPs and nodes must listen only with `--phase \
        running`. It is an error if the files bind the port, and a connection is refused, or times out while the rest \
        of the site answers. Otherwise it is a warning: an appliance with no member up may reset or drop connections, \
        and 22623 is often hidden from outside the machine network.",
    follows_from: &["lb/port-not-bound", "lb/address-not-held", "dns/wrong-address"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let endpoints = endpoints(install);
    let is_in_reach = endpoints.iter().any(|endpoint| endpoint.contact.session.is_ok());
    let closed = endpoints.iter().filter(|endpoint| should_listen(install, endpoint));
    let closed = closed
        .filter_map(|endpoint| Some(((endpoint.contact.address, endpoint.contact.session.as_ref().err()?), endpoint)));
    for ((address, failure), closed) in grouped(closed) {
        let is_proven = |endpoint: &&Endpoint<'_, '_>| {
            let is_sure = match failure {
                Failure::Refused => true,
                Failure::TimedOut | Failure::Unreachable => is_in_reach && !endpoint.service.need.internal,
                _ => false,
            };
            is_sure && !endpoint.service.routes.is_empty() && endpoint.service.holds.always()
        };
        let place = |endpoint: &&Endpoint<'_, '_>| -> (Span, String) {
            match endpoint.service.routes.first() {
                Some(route) => (route.listener.span, format!("the files bind {} here", endpoint.service.port)),
                None => (endpoint.visit.host.span, format!("clients of {} need it", endpoint.visit.host.value)),
            }
        };
        let proven = closed.iter().copied().find(is_proven);
        let first = proven.unwrap_or(closed[0]);
        let ports = spelling::and_list(closed.iter().map(|endpoint| endpoint.service.port));
        let message =
            format!("{} {ports} of {address} cannot be reached: {failure}", agreeing(&closed, "port", "ports"));
        let remedy = match proven {
            Some(_) => {
                "Deploy these files and restart the load balancer; check its firewall, and that it holds the address."
            }
            None if install.is_running() || !first.service.routes.is_empty() => {
                "Check what holds the address, and whether the port is meant to be seen from here."
            }
            None => {
                "An appliance may do this while no member is up, and the port may be hidden from here; ask its owner."
            }
        };
        let record = first.visit.host.value.name().and_then(|name| {
            install.dns.addresses(name).addresses().find(|own| own.value == address).map(|own| own.span)
        });
        let (span, label) = place(&first);
        findings.push(
            Finding::new(Severity::error_if(proven.is_some()), message, span, label)
                .labels(closed.iter().map(place))
                .about(closed.iter().map(|endpoint| Subject::Port(endpoint.service.port)))
                .label(record, format!("{} leads to {address}", first.visit.host.value))
                .help(format!("{} {remedy}", first.service.need.symptom).trim_start()),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn it_is_an_error_only_where_the_files_bind_the_port() {
        let refused = "10.10.0.2:22623 -> connection refused";
        Lab::dnsmasq().live(refused).errs(RULE.id, &["the files bind 22623", "restart the load balancer"]);
        Lab::dnsmasq().live("10.10.0.2:22623 -> timed out").warns(RULE.id, &["meant to be seen from here"]);
        Lab::dnsmasq().remove("haproxy.cfg").live(refused).warns(RULE.id, &["clients of api-int", "An appliance"]);
        Lab::dnsmasq().live("10.10.0.9:22623 -> connection refused").is_quiet(RULE.id);
    }
}
