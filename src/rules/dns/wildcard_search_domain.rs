use super::prerequisites::has_dns;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::Name;
use crate::site::cluster::Method;

pub const RULE: Rule = Rule {
    id: "dns/wildcard-search-domain",
    severity: Severity::Error,
    summary: "A wildcard answers for every name under the cluster's domain, or under a search domain.",
    explanation: "Pods use `ndots:5`, so `quay.io` is first tried as `quay.io.<search domain>`. A wildcard there \
        sends it to the ingress, which shows as `x509: certificate is valid for *.apps..., not quay.io`, although \
        the node itself resolves well. The agent installer refuses such a site, so there it is an error. Narrow \
        the wildcard to `apps`, or take the domain out of the search list.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if !has_dns(install)? {
        return Ok(());
    }
    let searched =
        install.nodes.iter().flat_map(|node| node.search_domains()).map(|domain| (&domain.value, Some(domain.span)));
    let own = install
        .domain
        .iter()
        .filter(|_| install.method != Method::OpenshiftAnsible)
        .map(|domain| (&domain.value, None));
    let captured = grouped(searched.chain(own)).into_iter().filter_map(|(domain, places)| {
        let outsider = Name::new(&format!("quay.io.{domain}"));
        let answer = install.dns.addresses(&outsider);
        let wildcard = answer.aliases.first().or(answer.records().first()).copied().filter(|_| answer.is_found())?;
        Some((wildcard.span, (domain, places[0], answer.addresses().next()?.value)))
    });
    for (wildcard, domains) in grouped(captured) {
        let (domain, searched_at, address) = domains[0];
        let what = if searched_at.is_some() { "the nodes' search domain" } else { "the cluster's domain" };
        let symptom = match install.method.is_agent() {
            true => "The agent installer would stop with `DNS wildcard configuration was detected`.",
            false => {
                "Pods would reach the wrong server for outside names, and log `x509: certificate is valid for ...`."
            }
        };
        findings.push(
            Finding::new(
                Severity::error_if(install.method.is_agent()),
                format!("a wildcard covers {domain}, {what}"),
                wildcard,
                format!("so quay.io.{domain} resolves to {address}"),
            )
            .label(searched_at, "pods try this domain before the real name")
            .help(format!(
                "{symptom} Keep the wildcard to the routes' domain, and that domain out of the search list."
            )),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_wildcard_one_level_too_high_captures_outside_names() {
        Lab::dnsmasq()
            .replace("dnsmasq.conf", "address=/apps.lab", "address=/lab")
            .warns(RULE.id, &["covers lab.example.test"]);
        Lab::bind().append("named/acme.test.zone", "*.prod A 10.30.0.4\n").warns(RULE.id, &["quay.io.prod.acme.test"]);
    }

    #[test]
    fn the_routes_domain_may_not_be_searched() {
        Lab::bind()
            .replace("dhcp/dhcpd.conf", "\"prod.acme", "\"apps.prod.acme")
            .warns(RULE.id, &["search domain", "dhcpd.conf"]);
    }

    #[test]
    fn a_wildcard_above_names_that_exist_does_not_reach_under_them() {
        Lab::bind().append("named/acme.test.zone", "* A 10.30.0.4\n").is_clean();
    }

    #[test]
    fn the_agent_installer_refuses_one_over_the_clusters_domain() {
        let lab = Lab::example("agent-none").drop_lines("dnsmasq.conf", "domain=");
        lab.is_quiet(RULE.id);
        lab.replace("dnsmasq.conf", "/apps.forge", "/forge")
            .errs(RULE.id, &["the cluster's domain", "DNS wildcard configuration"]);
    }
}
