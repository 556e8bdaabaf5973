use indexmap::IndexSet;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::lookups::{self, declared_answer};
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule};
use crate::site::observed::{Chooser, Lookup, OUTSIDE_NAME, Suffix, Topic};
use crate::source::{SortOn, spelling};

pub const RULE: Rule = Rule {
    id: "dns/served-wildcard",
    severity: Severity::Error,
    summary: "With `--live`, a name server answers for any name under the cluster's domain, or under a search domain.",
    explanation: "Pods try `quay.io.<search domain>` before `quay.io`, so a wildcard there captures the connections \
        that they make to outside hosts. This rule finds one that the files do not show; `dns/wildcard-search-domain` \
        finds the others. The agent installer refuses such a site, so there it is an error if the nodes' first server \
        has it. A wildcard over the base domain alone hurts only nodes that search that domain, so it is a note where \
        the files give them another search list.",
    follows_from: &[],
    check: Check::Site(check),
};

struct Captured<'a> {
    lookup: &'a Lookup,
    suffix: Suffix,
    severity: Severity,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let files = install.dns.declared();
    let has_search_list = || install.nodes.iter().any(|node| node.search_domains().next().is_some());
    let captured = lookups::of_live_servers(&install.site).into_iter().filter_map(|(lookup, is_heeded)| {
        let Topic::Outsider(suffix) = lookup.topic else { return None };
        let served = lookup.reply.as_ref().ok().filter(|_| !declared_answer(&files, lookup).is_found())?;
        let severity = match suffix {
            Suffix::BaseDomain if has_search_list() => Severity::Note,
            Suffix::BaseDomain => Severity::Warning,
            Suffix::Searched | Suffix::ClusterDomain => {
                Severity::error_if(install.method.is_agent() && is_heeded && lookup.server.chosen_by != Chooser::System)
            }
        };
        Some((spelling::and_list(served.iter().map(|record| &record.data)), Captured { lookup, suffix, severity }))
    });
    for (addresses, mut captured) in grouped(captured) {
        captured.sort_on(|captured| std::cmp::Reverse(captured.severity));
        let Captured { lookup, suffix, severity } = captured[0];
        let name = &lookup.name.value;
        let with_it = captured.iter().filter(|other| other.lookup.name.value == *name);
        let servers = Vec::from_iter(with_it.map(|it| it.lookup.server.to_string()).collect::<IndexSet<_>>());
        let domain = name.strip_prefix(OUTSIDE_NAME).unwrap_or(name).trim_start_matches('.');
        let (what, when) = match suffix {
            Suffix::Searched => ("the nodes' search domain", "Pods"),
            Suffix::ClusterDomain => ("the cluster's domain", "Pods"),
            Suffix::BaseDomain => ("the base domain", "If the nodes search that domain, pods"),
        };
        let (who, has) = (spelling::and_list(&servers), agreeing(&servers, "has", "have"));
        let symptom = match severity {
            Severity::Error => "The agent installer would stop with `DNS wildcard configuration was detected`.".into(),
            _ => format!(
                "{when} would reach {addresses} for outside names, and log `x509: certificate is valid for ...`."
            ),
        };
        let message = format!("{who} {has} a wildcard over {domain}, {what}");
        findings.push(
            Finding::new(severity, message, lookup.name.span, format!("{name} resolves to {addresses}")).help(format!(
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

    const OWN: &str = "quay.io.lab.example.test -> 10.10.0.2";
    const BASE: &str = "quay.io.example.test -> 10.10.0.2";

    fn without_files() -> Lab {
        Lab::dnsmasq().remove("dnsmasq.conf").remove("cluster.hosts")
    }

    #[test]
    fn a_wildcard_that_the_files_do_not_show_is_one_finding() {
        let lab = Lab::dnsmasq().live(&format!("{OWN}\n{BASE}"));
        lab.warns(RULE.id, &["name server 10.10.0.2 has a wildcard over lab.example.test", "would reach 10.10.0.2"]);
        lab.finds_only(&[RULE.id]);
        let lab = without_files().live(OWN);
        lab.warns(RULE.id, &["the cluster's domain", "quay.io.lab.example.test resolves to 10.10.0.2"]);
        lab.is_quiet("dns/wildcard-search-domain");
    }

    #[test]
    fn no_answer_of_any_kind_is_as_it_should_be() {
        for answer in ["NXDOMAIN", "an empty answer", "REFUSED", "timed out"] {
            Lab::dnsmasq().live(&format!("quay.io.lab.example.test -> {answer}")).is_clean();
        }
    }

    #[test]
    fn one_in_the_files_is_left_to_the_rule_for_files() {
        let lab = Lab::dnsmasq().replace("dnsmasq.conf", "address=/apps.lab", "address=/lab").live("");
        lab.finds_only(&["dns/wildcard-search-domain"]);
    }

    #[test]
    fn the_base_domain_matters_unless_the_search_list_is_known() {
        without_files().live(BASE).warns(RULE.id, &["the base domain", "If the nodes search"]);
        Lab::dnsmasq().live(BASE).notes(RULE.id, &["the base domain"]);
    }

    #[test]
    fn the_second_server_is_asked_too() {
        let two = Lab::dnsmasq().replace("dnsmasq.conf", "dns-server,10.10.0.2", "dns-server,10.10.0.2,10.10.0.3");
        two.live("quay.io.lab.example.test @10.10.0.3 -> 10.10.0.2").warns(RULE.id, &["name server 10.10.0.3 has"]);
    }

    #[test]
    fn the_agent_installer_refuses_one() {
        let lab = Lab::example("agent-none");
        let domain = lab.install(|install| install.domain.clone().unwrap().value);
        lab.clone().live("").is_quiet(RULE.id);
        lab.live(&format!("quay.io.{domain} -> 192.0.2.9")).errs(RULE.id, &["DNS wildcard configuration"]);
    }
}
