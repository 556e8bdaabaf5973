use super::system::each_snapshot;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::system::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::system::snapshot::Purpose;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "host/port-in-use",
    severity: Severity::Warning,
    summary: "Something else listens on a port that the machine's role needs.",
    explanation: "A web server for Ignition files on port 80 of the load balancer is the usual case; the balancer then \
        fails with `cannot bind socket`. Only root can see which program holds a port, so the rule reports nothing \
        once the load balancer or OpenShift itself is running.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    each_snapshot(install, &[Purpose::LoadBalancer, Purpose::Node], "its ports and processes", |host, state| {
        let (owners, needed) = match state.purpose.value {
            Purpose::Node if install.is_running() => return Some(()),
            Purpose::Node => (&POLICY.daemons.cluster, POLICY.node_ports.clone()),
            _ => (&POLICY.daemons.balancer, install.services.iter().map(|service| service.port).collect()),
        };
        let taken: Vec<_> = state.listening.as_ref()?.iter().filter(|port| needed.contains(&port.value)).collect();
        if !taken.is_empty() && !state.runs(owners)? {
            let message =
                format!("another program on {host} listens on {}", and_list(taken.iter().map(|port| port.value)));
            findings.push(
                Finding::warning(message, taken[0].span, "this port is taken")
                    .labels(taken.iter().map(|port| (port.span, "and this")))
                    .help("Binding would fail with `address already in use`. `ss -ltnp` names the program; stop it, or move it."),
            );
        }
        Some(())
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn the_balancer_may_hold_its_own_ports() {
        let running =
            |daemon| snapshot("load-balancer", json!({ "listening_tcp_ports": [22, 80], "daemons": [daemon] }));
        running("chronyd").warns(RULE.id, &["listens on 80"]);
        running("haproxy").is_quiet(RULE.id);
        snapshot("node", json!({ "listening_tcp_ports": [2379] })).warns(RULE.id, &["2379"]);
    }
}
