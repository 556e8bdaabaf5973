use super::routes::{self, ServiceRoute};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::HttpMode;
use crate::source::{Span, spelling};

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

/// A frontend or a pool that is in HTTP mode.
struct HttpSection<'i, 'a> {
    route: ServiceRoute<'i, 'a>,
    mode: HttpMode,
    span: Span,
    title: &'a str,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mut in_http_mode = Vec::new();
    for route in routes::sound(install)? {
        let pool = route.pool;
        if !route.service.need.tls || route.listener.terminates_tls.is_some() {
            continue;
        }
        let sections = [
            (route.frontend.http_mode, route.frontend.span, &route.frontend.title),
            (pool.http_mode, pool.span, &pool.title),
        ];
        let in_http = sections
            .into_iter()
            .filter_map(|(mode, span, title)| Some(HttpSection { route, mode: mode?, span, title }));
        in_http_mode.extend(in_http.map(|section| (route.balancer.span, section)));
    }
    for sections in grouped(in_http_mode).values() {
        let titles = grouped(sections.iter().map(|section| (format!("`{}`", section.title), ())));
        let ports = routes::ports(sections.iter().map(|section| section.route.service.port));
        let message = format!("TLS on {ports} is read as HTTP by {}", spelling::and_list(titles.keys()));
        let labels = sections.iter().flat_map(|HttpSection { route, mode, span, .. }| {
            let heir = mode.is_inherited.then(|| (*span, "this inherits HTTP mode".to_owned()));
            let listener = (route.listener.span, "clients speak TLS here".to_owned());
            heir.into_iter().chain([(mode.span, "HTTP mode is set here".to_owned()), listener])
        });
        let advice = sections[0].route.balancer.advice.pass_through;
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
