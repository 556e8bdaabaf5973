use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::host::failed_visits::{no_address, unreachable};
use crate::rules::{Check, Checked, Rule};
use crate::site::observed::Party;

pub const RULE: Rule = Rule {
    id: "proxy/unusable",
    severity: Severity::Error,
    summary: "With `--live`, the cluster's proxy cannot be reached, or does not lead to the mirror registry.",
    explanation: "Pulls fail with `proxyconnect tcp`. A refusal on every address is an error, and so is a demand for a \
        login that the URL lacks. A timeout or a denial is a warning, since the proxy may treat the nodes differently \
        from this machine. The login is never sent, so with one in the URL, 407 is the right answer.",
    follows_from: &["proxy/invalid-url", "dns/drift"],
    check: Check::Site(check),
};

const LOGIN_REQUIRED: u16 = 407;

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for visit in install.site.visits() {
        let Party::Proxy { has_login } = visit.party else { continue };
        findings.extend(unreachable([visit].into_iter(), true, "Pulls would fail with `proxyconnect tcp`."));
        let sessions = visit.contacts.iter().filter_map(|contact| contact.session.as_ref().ok());
        let denial = sessions.flat_map(|session| &session.statuses).find_map(|(request, status)| match *status {
            200..=299 => None,
            LOGIN_REQUIRED if has_login => None,
            LOGIN_REQUIRED => Some((request, status, Severity::Error, "Put its login in the URL.")),
            _ => Some((request, status, Severity::Warning, "Allow that on the proxy, or add the registry to noProxy.")),
        });
        findings.extend(denial.map(|(request, status, severity, remedy)| {
            let message = format!("the proxy {} answers {request} with {status}", visit.host.value);
            Finding::new(severity, message, visit.host.span, "the way to the mirror registry")
                .help(format!("Pulls would get the same answer. {remedy}"))
        }));
    }
    no_address(install, |party| matches!(party, Party::Proxy { .. }))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn through(login: &str, answer: &str) -> Lab {
        let proxy = format!("proxy:\n  httpsProxy: http://{login}10.70.0.7:3128\n");
        Lab::example("disconnected").append("install-config.yaml", &proxy).live(&format!("10.70.0.7:3128 -> {answer}"))
    }

    #[test]
    fn the_proxy_must_lead_to_the_mirror() {
        let gives = |status| format!("CONNECT registry.acme.test:8443 gives {status}");
        through("", "connection refused").errs(RULE.id, &["proxyconnect tcp"]);
        through("", &gives(407)).errs(RULE.id, &["Put its login"]);
        through("", &gives(403)).warns(RULE.id, &["with 403", "noProxy"]);
        through("me:hunter2@", &gives(407)).is_quiet(RULE.id);
        through("", &gives(200)).is_quiet(RULE.id);
    }
}
