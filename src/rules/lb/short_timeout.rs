use std::time::Duration;

use super::routes;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::balancer::BALANCING;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::Monitor;

pub const RULE: Rule = Rule {
    id: "lb/short-timeout",
    severity: Severity::Warning,
    summary: "A timeout is so short that it cuts healthy connections.",
    explanation: "Watches, logs and `oc exec` are silent for long stretches, and end with `unexpected EOF` when the \
        load balancer gives up on them. The usual cause is a number without a unit, which HAProxy takes as \
        milliseconds.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mut short = Vec::new();
    for route in routes::sound(install)? {
        let (pool, policy) = (route.pool, &*BALANCING);
        let idle = match pool.tunnel_timeout.filter(|_| pool.http_mode.is_none()) {
            Some(tunnel) => [Some(tunnel), None],
            None => [route.frontend.idle_timeout, pool.idle_timeout],
        };
        let intervals = route.serving().filter_map(|membership| {
            if let Monitor::Check(check) = &membership.member.monitor { Some(check.interval) } else { None }
        });
        let periods = (idle.into_iter().flatten().map(|period| (period, policy.shortest_idle_ms)))
            .chain(pool.connect_timeout.map(|period| (period, policy.shortest_connect_ms)))
            .chain(intervals.map(|period| (period, policy.shortest_check_interval_ms)));
        let too_short = periods.filter(|(period, shortest)| period.length < Duration::from_millis(*shortest));
        short.extend(too_short.map(|(period, _)| (route.balancer.span, (route.service.port, period))));
    }
    for short in grouped(short).values() {
        let (_, first) = short[0];
        let ports = routes::ports(short.iter().map(|(port, _)| *port));
        let message = format!("`{}` allows only {:?} on {ports}", install.sources.text(first.span), first.length);
        let labels = short.iter().map(|(_, period)| {
            let text =
                if period.is_bare_milliseconds { "a number without a unit is milliseconds" } else { "too short" };
            (period.span, text.to_owned())
        });
        let remedy = if first.is_bare_milliseconds { "Add a unit: `s` or `m`." } else { "Raise it." };
        let help = format!("Healthy connections would be cut, with `unexpected EOF`. {remedy}");
        findings.extend(routes::labelled(Severity::Warning, message, labels).map(|finding| finding.help(help)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;

    #[test]
    fn a_bare_number_is_milliseconds() {
        changed("timeout server 10m", "timeout server 300").warns(RULE.id, &["300ms", "milliseconds"]);
        changed("timeout connect 5s", "timeout connect 5").warns(RULE.id, &["5ms"]);
        changed("inter 5s", "inter 5").warns(RULE.id, &["`inter 5`"]);
        changed("timeout server 10m", "timeout server 50000").is_clean();
        changed("timeout server 10m", "timeout server 2s\n  timeout tunnel 1h").is_clean();
    }
}
