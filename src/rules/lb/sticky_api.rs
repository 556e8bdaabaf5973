use super::routes;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "lb/sticky-api",
    severity: Severity::Note,
    summary: "Each client of the API is tied to one member.",
    explanation: "The API is stateless, and a few busy clients make most of its load, so stickiness loads the control \
        plane unevenly. Clusters install fine with it. For the ingress ports, stickiness is recommended.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for route in routes::sound(install)?
        .iter()
        .filter(|route| route.service.need.health_path.is_some() && !route.carries_routers())
    {
        findings.extend(route.pool.sticky.map(|span| {
            Finding::note(
                format!("clients of port {} stick to one member", route.service.port),
                span,
                "this ties each client to one member",
            )
            .help(format!("The control plane would be loaded unevenly. {}", route.balancer.advice.spread_evenly))
        }));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;
    use crate::testing::Lab;

    #[test]
    fn only_the_ingress_should_stick() {
        changed("bind :6443", "bind :6443\n  balance source").notes(RULE.id, &["roundrobin"]);
        Lab::dnsmasq().is_quiet(RULE.id);
    }
}
