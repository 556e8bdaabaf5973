use indexmap::IndexSet;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::lookups::{self, declared_answer};
use crate::network::resolve::{Answer, Outcome};
use crate::rules::grouped::grouped;
use crate::rules::live::{asked_for, needed_name};
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Method;
use crate::site::dns::Provenance;
use crate::site::observed::{Chooser, Lookup, NoAnswer, Party, Topic};
use crate::source::{SortOn, Span, spelling};

pub const RULE: Rule = Rule {
    id: "dns/not-served",
    severity: Severity::Error,
    summary: "With `--live`, a name server gives no answer for a name that the install needs.",
    explanation: "If the files have the record, it was not deployed: reload the server, and raise the zone's serial. \
        The finding says whether the result was NXDOMAIN, an empty answer, SERVFAIL, REFUSED or a timeout. It is an \
        error for the cluster's names and the hosts that it connects to. It is a warning for a node's name or PTR, and \
        for a server that is asked only when another fails. It is also a warning if this machine's own resolver lacks \
        a name that only the nodes need, since `api-int` is often invisible from outside their network.",
    follows_from: &["dns/other-domain", "dns/no-hostname"],
    check: Check::Site(check),
};

struct Unanswered<'a> {
    lookup: &'a Lookup,
    severity: Severity,
    /// Where the files have the record.
    record: Option<Span>,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let (lookups, files) = (lookups::of_live_servers(&install.site), install.dns.declared());
    let failed = lookups.iter().filter_map(|&(lookup, is_heeded)| {
        let (why, declared) = (lookup.reply.as_ref().err()?, declared_answer(&files, lookup));
        let severity = severity(install, lookup, &declared)?;
        let is_proven = is_heeded && is_meant_for_nodes(install, lookup, why);
        let severity = if is_proven { severity } else { severity.min(Severity::Warning) };
        let record = declared.aliases.first().or(declared.records().first()).map(|record| record.span);
        Some(((lookup.server, why), Unanswered { lookup, severity, record: record.filter(|_| declared.is_found()) }))
    });
    for ((server, why), mut failed) in grouped(failed) {
        failed.sort_on(|failed| std::cmp::Reverse(failed.severity));
        let Unanswered { lookup: first, severity, record } = failed[0];
        let names = spelling::and_list(failed.iter().map(|it| asked_for(install, it.lookup)).collect::<IndexSet<_>>());
        let message = match why {
            NoAnswer::Silent(failure) => format!("{server} does not answer for {names}: {failure}"),
            _ => format!("{server} gives {why} for {names}"),
        };
        let label = |lookup: &Lookup, record: Option<Span>| match record {
            Some(span) => (span, format!("the files have {}, and the server does not", asked_for(install, lookup))),
            None => (lookup.name.span, format!("{} is needed because of this", asked_for(install, lookup))),
        };
        let symptom =
            if let Topic::Needed(index) = first.topic { install.names[index].need.symptom.as_str() } else { "" };
        let remedy = match why {
            _ if record.is_some() => "Deploy these files, and reload the server.",
            _ if why.is_denial() => "Add the records.",
            _ => {
                "See the server's log: it may have failed to load the zone, lost its forwarder, or barred this client."
            }
        };
        let doubt = match server.chosen_by {
            Chooser::System => " The nodes may ask another server; name it with --dns-server.",
            Chooser::Flag | Chooser::Files(_) => "",
        };
        let (span, text) = label(first, record);
        findings.push(
            Finding::new(severity, message, span, text)
                .labels(failed.iter().map(|failed| label(failed.lookup, failed.record)))
                .about(failed.iter().filter_map(|failed| needed_name(install, failed.lookup)))
                .help(format!("{symptom} {remedy}{doubt}").trim_start()),
        );
    }
    Ok(())
}

/// None where the name is not expected, or where another rule reports its absence.
fn severity(install: &Install<'_>, lookup: &Lookup, declared: &Answer<'_>) -> Option<Severity> {
    let comes_with_lease = declared.records().iter().any(|record| record.provenance == Provenance::Leased);
    if declared.absence().is_some() || (comes_with_lease && !install.is_running()) {
        return None;
    }
    match lookup.topic {
        Topic::Needed(index) => {
            let name = &install.names[index];
            let has_sample = |other: &Lookup| {
                other.server == lookup.server && other.name.value == name.sample && other.reply.is_ok()
            };
            name.holds.severity_for(Severity::error_if(!name.need.advisory && !install.site.lookups().any(has_sample)))
        }
        Topic::Node => Some(Severity::error_if(install.method == Method::OpenshiftAnsible && declared.is_found())),
        Topic::Pointer(_) => {
            let is_needed = install.method == Method::Upi && matches!(declared.outcome, Outcome::NoServer);
            (is_needed || declared.is_found()).then_some(Severity::Warning)
        }
        Topic::Numbered | Topic::NumberedList => {
            let is_left_to_etcd_rule = declared_answer(&install.dns, lookup).absence().is_some();
            (!is_left_to_etcd_rule).then_some(Severity::Error)
        }
        Topic::Host(Party::TimeSource | Party::Member(_)) => Some(Severity::Warning),
        Topic::Host(_) => Some(Severity::Error),
        Topic::Outsider(_) => None,
    }
}

/// Whether the nodes, or whoever else needs the name, would be told the same.
fn is_meant_for_nodes(install: &Install<'_>, lookup: &Lookup, why: &NoAnswer) -> bool {
    let serves_us = || install.site.lookups().any(|other| other.server == lookup.server && other.reply.is_ok());
    match (lookup.server.chosen_by, lookup.topic) {
        _ if lookup.silence().is_some() => false,
        (Chooser::Flag, _) => true,
        // It may refuse only clients outside the nodes' network.
        (Chooser::Files(_), _) => why.is_denial() || serves_us(),
        (Chooser::System, Topic::Needed(index)) => why.is_denial() && !install.names[index].need.internal,
        (Chooser::System, _) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_record_in_the_files_was_not_deployed() {
        let live = |line| Lab::dnsmasq().live(line);
        live("api.lab.example.test -> NXDOMAIN")
            .errs(RULE.id, &["the files have api.lab.example.test", "reload the server"]);
        live("api.lab.example.test -> timed out").warns(RULE.id, &["does not answer for api.lab.example.test"]);
        live("").is_quiet(RULE.id);
    }

    #[test]
    fn without_files_the_response_code_decides_the_advice() {
        let live = |line| Lab::dnsmasq().remove("dnsmasq.conf").remove("cluster.hosts").live(line);
        live("").errs(RULE.id, &["NXDOMAIN", "is needed because of this", "Add the records"]);
        live("api.lab.example.test -> SERVFAIL").errs(RULE.id, &["SERVFAIL", "server's log"]);
    }
}
