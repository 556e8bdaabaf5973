use super::routes::{self, ServiceRoute};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::source::Span;

pub const RULE: Rule = Rule {
    id: "lb/tls-not-passed",
    severity: Severity::Error,
    summary: "The load balancer ends TLS, or adds its own, where it must pass it through.",
    explanation: "Nodes and users prove who they are with client certificates, and trust only the cluster's own \
        authority, so TLS must reach the members untouched. Ending it and encrypting again can work in front \
        of the routers, with care for passthrough routes; that is a warning.",
    follows_from: &["lb/bound-twice"],
    check: Check::Site(check),
};

struct Interference<'i, 'a> {
    route: ServiceRoute<'i, 'a>,
    /// The first setting that touches TLS.
    span: Span,
    wraps: Option<Span>,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let found = routes::sound(install)?.into_iter().filter_map(|route| {
        let ends = route.listener.terminates_tls;
        let wraps = route.serving().find_map(|membership| membership.member.wraps_in_tls);
        let severity =
            Severity::error_if(!(route.carries_routers() && route.service.need.tls && ends.and(wraps).is_some()));
        Some(((route.balancer.span, ends.is_some(), severity), Interference { route, span: ends.or(wraps)?, wraps }))
    });
    for ((_, ends, severity), found) in grouped(found) {
        let (program, ports) =
            (found[0].route.balancer.program, routes::ports(found.iter().map(|it| it.route.service.port)));
        let (message, label, symptom) = if ends {
            (
                format!("{program} terminates TLS on {ports}"),
                "TLS ends here",
                "`x509: certificate signed by unknown authority`",
            )
        } else {
            (
                format!("{program} wraps {ports} in TLS of its own"),
                "this encrypts what clients send",
                "`first record does not look like a TLS handshake`",
            )
        };
        let labels = found.iter().flat_map(|&Interference { route, span, wraps }| {
            let again = wraps.map(|span| (span, "and begins again here".to_owned()));
            [(span, label.to_owned()), route.leads_here(install)].into_iter().chain(again)
        });
        let remedy = found[0].route.balancer.advice.leave_tls;
        let help = format!("Clients would fail with {symptom}. {remedy}, so that their connection passes untouched.");
        findings.extend(routes::labelled(severity, message, labels).map(|finding| finding.help(help)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;
    use crate::testing::Lab;

    #[test]
    fn tls_is_neither_ended_nor_wrapped() {
        changed("bind :6443", "bind :6443 ssl crt api.pem").errs(RULE.id, &["terminates TLS on port 6443"]);
        changed("check check-ssl", "check ssl").errs(RULE.id, &["wraps port 6443"]);
        Lab::dnsmasq().is_quiet(RULE.id);
    }

    #[test]
    fn encrypting_again_for_the_routers_is_a_warning() {
        changed("bind :443", "bind :443 ssl crt apps.pem\n    default-server ssl verify none")
            .warns(RULE.id, &["begins again"]);
    }

    #[test]
    fn an_applications_own_balancer_may_end_it() {
        let shop = "listen shop\n    bind :443 ssl crt shop.pem\n    server a 10.0.0.5:31080\n";
        Lab::empty().write("haproxy.cfg", shop).abstains(RULE.id, "no load balancer files were found");
        let to_443 = shop.replace("31080", "443");
        Lab::empty().write("haproxy.cfg", to_443.as_str()).abstains(RULE.id, "no load balancer files were found");
        Lab::empty().write("haproxy.cfg", to_443.replace("server a", "server worker0")).errs(RULE.id, &["port 443"]);
    }
}
