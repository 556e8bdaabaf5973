use std::time::Duration;

use super::routes;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::balancer::BALANCING;
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::Monitor;

pub const RULE: Rule = Rule {
    id: "lb/slow-check",
    severity: Severity::Warning,
    summary: "A member that stops being ready stays in the API pool too long.",
    explanation: "Before an API server stops, it fails `/readyz` and waits for a while. The load balancer must take it \
        out of the pool in that time, so the interval between checks, times the number that must fail, may be 30 \
        seconds at most.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for route in routes::sound(install)?.iter().filter(|route| route.service.need.health_path.is_some()) {
        let limit = Duration::from_millis(BALANCING.slowest_removal_ms);
        let checks = route.serving().filter_map(|membership| {
            if let Monitor::Check(check) = &membership.member.monitor { Some(check) } else { None }
        });
        let mut delays = checks.map(|check| (check, check.interval.length.saturating_mul(check.failures)));
        if let Some((check, delay)) = delays.find(|(_, delay)| *delay > limit) {
            let message = format!("a failed member stays behind port {} for {delay:?}", route.service.port);
            let label = format!("{} checks must fail, {:?} apart", check.failures, check.interval.length);
            findings.push(Finding::warning(message, check.interval.span, label).help(format!(
                "Clients would get `connection refused` whenever an API server restarts. Check more often, so that the \
                 delay comes to {limit:?} or less."
            )));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;

    #[test]
    fn interval_times_failures_counts() {
        changed("inter 5s fall 3", "inter 20s").warns(RULE.id, &["60s", "3 checks"]);
        changed("inter 5s fall 3", "inter 10s fall 3").is_clean();
    }
}
