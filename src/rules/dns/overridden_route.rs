//! A route of the install that the wildcard does not answer for.

use super::prerequisites::has_dns;
use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Install, Job, NeededName};
use crate::rules::{Check, Checked, Rule};
use crate::site::Name;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "dns/overridden-route",
    severity: Severity::Error,
    summary: "A record hides the wildcard from the console, OAuth, canary or downloads route, or sends that route elsewhere.",
    explanation: "The install waits for these routes. In a zone, any record at or below a name makes that name exist, and \
        the wildcard then no longer answers for it (RFC 4592); that is an error. A record that gives the route another \
        address than the wildcard's is often left from an earlier cluster. It is a warning, since a second load \
        balancer may stand there.",
    follows_from: &["dns/missing-name"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if has_dns(install)? {
        for wildcard in install.names.iter().filter(|name| name.wildcard && name.answer.is_found()) {
            findings.extend(wildcard.asked().filter_map(|route| overridden(install, wildcard, &route)));
        }
    }
    Ok(())
}

fn overridden(install: &Install<'_>, wildcard: &NeededName<'_>, route: &Name) -> Option<Finding> {
    let (answer, usual) = (install.dns.addresses(route), wildcard.answer.records()[0]);
    let finding = if answer.absence().is_some() {
        let mut own = install.site.records().filter(|record| record.name.is_within(route));
        let cause = answer.aliases.first().copied().or_else(|| own.next())?;
        let label = if answer.aliases.is_empty() {
            "this record makes the name exist without an address, which hides the wildcard"
        } else {
            "this leads to no address"
        };
        Finding::new(
            Severity::error_if(wildcard.holds.always()),
            format!("{route} does not resolve, in spite of the wildcard"),
            cause.span,
            label,
        )
        .help(format!("{} Remove this record, or give {route} an address record of its own.", wildcard.need.symptom))
    } else {
        let is_usual = |address| {
            wildcard.answer.addresses().any(|own| own.value == address)
                || install
                    .servers
                    .iter()
                    .any(|server| server.runs(Job::LoadBalancer) && server.addresses.contains(&address))
        };
        let first = answer.addresses().next().filter(|_| !answer.addresses().any(|own| is_usual(own.value)))?;
        let others = and_list(wildcard.answer.addresses().map(|own| own.value));
        let span = answer.aliases.first().map_or(first.span, |alias| alias.data_span);
        Finding::warning(
            format!("{route} leads to {}, and the wildcard to {others}", first.value),
            span,
            "this overrides the wildcard",
        )
        .help(format!("{} Remove this record, unless that address also leads to the routers.", wildcard.need.symptom))
    };
    Some(finding.label(usual.span, "the wildcard").about([Subject::name(wildcard)]))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn with(record: &str) -> Lab {
        Lab::bind().append("named/acme.test.zone", &format!("{record}\n"))
    }

    #[test]
    fn a_name_below_a_route_hides_the_wildcard_from_it() {
        with("_acme-challenge.oauth-openshift.apps.prod TXT \"x\"")
            .errs(RULE.id, &["oauth-openshift.apps.prod.acme.test does not resolve"]);
        with("_acme-challenge.shop.apps.prod TXT \"x\"").is_clean();
    }

    #[test]
    fn a_record_for_a_route_must_agree_with_the_wildcard() {
        with("downloads-openshift-console.apps.prod A 10.30.0.77").warns(RULE.id, &["10.30.0.77", "10.30.0.4"]);
        with("downloads-openshift-console.apps.prod A 10.30.0.4").is_clean();
    }
}
