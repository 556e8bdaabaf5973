use super::routes;
use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Install, Node, Service};
use crate::network::neighbours::are_neighbours;
use crate::network::route::{self, Route};
use crate::policy::needs::Front;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Role;
use crate::source::{Span, spelling};

pub const RULE: Rule = Rule {
    id: "lb/refuses-nodes",
    severity: Severity::Error,
    summary: "The load balancer turns the nodes away by their address.",
    explanation: "The nodes are themselves clients of the API and of the machine config server, so a rule that \
        limits those ports must admit them. It is a warning if the load balancer lies on another network, where it \
        may see a translated address, or if the cluster already runs.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let routes = routes::taken(install)?;
    let mut refused = Vec::new();
    for service in install.services.iter().filter(|service| service.need.front == Front::Api) {
        let own: Vec<&Route<'_>> =
            routes.iter().filter(|(of, _)| std::ptr::eq(*of, service)).map(|&(_, route)| route).collect();
        let clients = install.present_nodes().filter(|node| !node.is(Role::Bootstrap));
        refused.extend(clients.filter_map(|node| Some((refusal(&own, node)?, (service, node)))));
    }
    findings.extend(grouped(refused).into_iter().filter_map(|(span, refused)| describe(install, span, &refused)));
    Ok(())
}

/// The rule that turns a node away, if no listener admits any of its addresses.
fn refusal(routes: &[&Route<'_>], node: &Node<'_>) -> Option<Span> {
    let attempts = routes.iter().flat_map(|route| {
        node.addresses().map(|own| route::turned_away(route, own.value).filter(|_| route.balancer.gaps.is_empty()))
    });
    attempts.collect::<Option<Vec<Span>>>()?.first().copied()
}

fn describe(install: &Install<'_>, span: Span, refused: &[(&Service<'_>, &Node<'_>)]) -> Option<Finding> {
    let (service, first) = refused[0];
    let address = first.address?;
    let is_direct = service.addresses.iter().any(|front| are_neighbours(address.value, front.value));
    let severity = service.holds.severity_for(Severity::error_if(is_direct && !install.is_running()))?;
    let nodes = refused.iter().filter(|(of, _)| std::ptr::eq(*of, service)).map(|(_, node)| node);
    let ports = routes::ports(refused.iter().map(|(service, _)| service.port));
    let message = format!("the load balancer turns {} away from {ports}", spelling::and_list(nodes));
    Some(
        Finding::new(severity, message, span, format!("this refuses {}", address.value))
            .label(address.span, format!("{first} connects from this address"))
            .about(refused.iter().map(|(service, _)| Subject::Port(service.port)))
            .help(format!("{} Admit the nodes' network.", service.need.symptom)),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;
    use crate::testing::Lab;

    fn guarded(rules: &str) -> Lab {
        changed("bind :22623", &format!("bind :22623\n    {}", rules.replace("RULE", "tcp-request connection")))
    }

    #[test]
    fn a_rule_on_addresses_must_admit_every_node() {
        guarded("RULE reject if !{ src 10.9.0.0/16 }").errs(RULE.id, &["master0", "port 22623"]);
        guarded("RULE reject if !{ src 10.9.0.0/16 }").finds_only(&[RULE.id]);
        guarded("acl in src 10.10.0.0/28\n RULE accept if in\n RULE reject")
            .errs(RULE.id, &["turns worker0 and worker1"]);
        guarded("RULE reject unless { src 10.9.0.0/16 10.10.0.0/24 }").is_clean();
    }

    #[test]
    fn what_may_admit_them_is_trusted() {
        guarded("RULE reject if !{ src -f /etc/haproxy/nodes }").is_clean();
        guarded("RULE accept if { src_port 1:1023 }\n RULE reject").is_clean();
        guarded("RULE set-src ipv4(10.9.0.1)\n RULE reject if !{ src 10.9.0.0/16 }").is_clean();
    }
}
