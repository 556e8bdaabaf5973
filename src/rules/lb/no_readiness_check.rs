use super::routes;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::{Monitor, Probe};

pub const RULE: Rule = Rule {
    id: "lb/no-readiness-check",
    severity: Severity::Note,
    summary: "The load balancer's health check of the API servers does not ask for `/readyz`.",
    explanation: "An API server that is shutting down still accepts connections, and only `/readyz` shows that it is \
        about to stop. Without that check, the load balancer keeps sending clients to it. Installs still succeed, but \
        a few connections are refused whenever an API server restarts.",
    follows_from: &["lb/failing-check", "lb/unchecked-member"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for route in routes::sound(install)? {
        let Some(path) = &route.service.need.health_path else { continue };
        let is_blind = |monitor: &Monitor| match monitor {
            Monitor::Check(check) => !matches!(&check.probe, Probe::Http(probe) if probe.path.starts_with(path)),
            Monitor::Passive => true,
            Monitor::Never | Monitor::Unknown => false,
        };
        if let Some(membership) = route.serving().find(|membership| is_blind(&membership.member.monitor)) {
            let advice = route.balancer.advice;
            findings.push(
                Finding::note(
                    format!("the members of port {} are not asked for {path} by a health check", route.service.port),
                    route.pool.span,
                    "this pool does not check readiness",
                )
                .label(membership.member.span, "this member is counted as up while it shuts down")
                .help(format!("{} {}", advice.check_path.replace("{path}", path), advice.check_over_tls).trim_end()),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;
    use crate::testing::Lab;

    #[test]
    fn only_readyz_tells() {
        changed("/readyz", "/healthz").notes(RULE.id, &["/readyz"]);
        changed("option httpchk GET /readyz", "").notes(RULE.id, &["port 6443"]);
        Lab::dnsmasq().is_quiet(RULE.id);
    }
}
