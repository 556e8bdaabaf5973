use super::routes;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "lb/http-mode",
    severity: Severity::Error,
    summary: "The load balancer reads a TLS port as HTTP.",
    explanation: "Clients fail with `server gave HTTP response to HTTPS client`. What counts is the mode in effect: a \
        section that states none inherits it, and `haproxy -c` passes a TCP frontend whose backend inherits \
        HTTP. Plain HTTP may use either mode.",
    follows_from: &["lb/bound-twice"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mut faults = Vec::new();
    for leg in routes::sound(install)? {
        let (route, pool) = (leg.route, leg.pool);
        if !leg.service.need.tls || route.listener.terminates_tls.is_some() {
            continue;
        }
        let sections = [
            (route.frontend.http_mode, route.frontend.span, &route.frontend.title),
            (pool.http_mode, pool.span, &pool.title),
        ];
        let in_http = sections.into_iter().filter_map(|(mode, span, title)| Some((leg, mode?, span, title)));
        faults.extend(in_http.map(|fault| (route.balancer.span, fault)));
    }
    for faults in grouped(faults).values() {
        let titles = grouped(faults.iter().map(|(.., title)| (format!("`{title}`"), ())));
        let ports = routes::ports(faults.iter().map(|(leg, ..)| leg.service.port));
        let message = format!("TLS on {ports} is read as HTTP by {}", spelling::and_list(titles.keys()));
        let labels = faults.iter().flat_map(|(leg, mode, section, _)| {
            let heir = mode.is_inherited.then(|| (*section, "this inherits HTTP mode".to_owned()));
            let listener = (leg.route.listener.span, "clients speak TLS here".to_owned());
            heir.into_iter().chain([(mode.span, "HTTP mode is set here".to_owned()), listener])
        });
        let advice = faults[0].0.route.balancer.advice.pass_through;
        let help = format!("Clients would fail with `server gave HTTP response to HTTPS client`. {advice}");
        findings.extend(routes::labelled(Severity::Error, message, labels).map(|finding| finding.help(help)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::{changed, changed_by_name};

    #[test]
    fn the_mode_in_effect_counts() {
        changed_by_name("backend api-pool\n    mode tcp\n", "backend api-pool\n")
            .errs(RULE.id, &["port 6443", "inherits", "mode tcp"]);
        changed("mode tcp", "mode http").errs(RULE.id, &["ports 6443, 22623 and 443"]);
        changed("bind :80", "bind :80\n    mode http").is_clean();
    }
}
