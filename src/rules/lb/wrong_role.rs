use super::routes;
use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Install, Node};
use crate::policy::needs::Members;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::Monitor;
use crate::site::cluster::Role;
use crate::source::{Span, spelling};

pub const RULE: Rule = Rule {
    id: "lb/wrong-role",
    severity: Severity::Warning,
    summary: "A port leads to a node that does not serve it.",
    explanation: "Workers run no API server or machine config server, and the bootstrap machine runs no router. A \
        health check hides such a member, but the line is usually a typo for another node. The bootstrap \
        machine in a checked ingress pool is common and harmless, and is a note.",
    follows_from: &["lb/unknown-member"],
    check: Check::Site(check),
};

struct Misplaced<'i, 'a> {
    port: u16,
    member: Span,
    node: &'i Node<'a>,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mut misplaced = Vec::new();
    for route in routes::with_roles(install)? {
        let need = route.service.need;
        let belongs = |node: &Node<'_>| {
            need.members.iter().chain(&need.members_while_installing).any(|members| match members {
                Members::Router => !node.is(Role::Bootstrap),
                Members::Role(role) => node.is(*role),
            })
        };
        for membership in route.serving() {
            let Some(node) = routes::node_of(install, membership).filter(|node| !belongs(node)) else { continue };
            let is_harmless = route.carries_routers() && !matches!(membership.member.monitor, Monitor::Never);
            let severity = if is_harmless { Severity::Note } else { Severity::Warning };
            misplaced.push((
                (route.balancer.span, severity),
                Misplaced { port: route.service.port, member: membership.member.span, node },
            ));
        }
    }
    for ((_, severity), misplaced) in grouped(misplaced) {
        let names: Vec<&String> = grouped(misplaced.iter().map(|it| (&it.node.name, ()))).into_keys().collect();
        let ports = routes::ports(misplaced.iter().map(|it| it.port));
        let message = format!(
            "{} {} behind {ports}, with nothing to serve there",
            spelling::and_list(&names),
            agreeing(&names, "is", "are")
        );
        let lines = misplaced.iter().take(6).map(|it| (it.member, format!("this is {} ({})", it.node, it.node.role())));
        let source = misplaced[0].node.role_source;
        let finding = routes::labelled(severity, message, lines).map(|finding| {
            finding
                .label(source.span, format!("its role: {}", source.value))
                .about(misplaced.iter().map(|it| Subject::Port(it.port)))
                .help("Connections sent there would be refused. Remove the line, or correct its address.")
        });
        findings.extend(finding);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;

    #[test]
    fn workers_do_not_serve_the_api() {
        changed("10.10.0.12:6443\n", "10.10.0.12:6443\n  server worker0 10.10.0.20:6443\n")
            .warns(RULE.id, &["worker0 is behind port 6443"]);
    }

    #[test]
    fn ingress_pools_may_hold_everything() {
        let lab =
            changed("bind :443\n", "bind :443\n  server b 10.10.0.9:443 check\n  server m 10.10.0.10:443 check\n");
        lab.notes(RULE.id, &["bootstrap"]);
        lab.is_clean();
    }
}
