use super::routes;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "lb/proxy-protocol",
    severity: Severity::Error,
    summary: "The load balancer sends the PROXY protocol to members that do not accept it, or expects it from clients.",
    explanation: "Every client fails, while a TCP health check stays green. The API and the machine config server \
        never accept the header. The routers do once their IngressController says `protocol: PROXY`, and \
        another balancer in front may send one, so those cases are warnings.",
    follows_from: &["lb/bound-twice"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let is_alone = install.site.balancers.len() == 1;
    let mut settings = Vec::new();
    for route in routes::sound(install)? {
        let expected = route.listener.expects_proxy_header.map(|span| (true, span));
        let sent = route.serving().filter_map(|membership| Some((false, membership.member.sends_proxy_header?)));
        settings.extend(
            expected.into_iter().chain(sent).map(|(expects, span)| ((route.balancer.span, expects), (route, span))),
        );
    }
    for ((_, expects), settings) in grouped(settings) {
        let (first, _) = settings[0];
        let (program, ports) =
            (first.balancer.program, routes::ports(settings.iter().map(|(route, _)| route.service.port)));
        let is_proven = settings.iter().any(|(route, _)| !route.carries_routers()) && (is_alone || !expects);
        let (message, label) = if expects {
            (format!("{program} expects a PROXY protocol header on {ports}"), "clients send none")
        } else {
            (format!("{program} sends a PROXY protocol header to {ports}"), "the members do not expect it")
        };
        let unless = if is_proven { "" } else { ", unless the other side is set up for it" };
        let help = format!("Every client would get `EOF` or a TLS error. Remove the setting{unless}.");
        let labels =
            settings.iter().map(|(_, span)| (*span, label.to_owned())).take(4).chain([first.leads_here(install)]);
        findings
            .extend(routes::labelled(Severity::error_if(is_proven), message, labels).map(|finding| finding.help(help)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;

    #[test]
    fn only_the_routers_can_learn_it() {
        changed("default-server check", "default-server send-proxy-v2 check").errs(RULE.id, &["sends", "port 6443"]);
        changed("bind :22623", "bind :22623 accept-proxy").errs(RULE.id, &["expects"]);
        changed(":443 check", ":443 check send-proxy").warns(RULE.id, &["port 443"]);
        changed(":443 check", ":443 check send-proxy no-send-proxy").is_clean();
    }
}
