use indexmap::IndexSet;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::lookups::declared_answer;
use crate::rules::grouped::grouped;
use crate::rules::live::{asked_for, needed_name};
use crate::rules::{Check, Checked, Rule};
use crate::site::dns::Record;
use crate::site::observed::{Chooser, Lookup, Topic};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "dns/servers-disagree",
    severity: Severity::Warning,
    summary: "With `--live`: two name servers give different answers for a name that the install needs.",
    explanation: "A client turns to another server whenever one is slow, so the install would fail only now and then. \
        Usually a secondary has an old copy of the zone. Where the files have the record, each server is compared with \
        them instead, by `dns/drift`. A name that one of the nodes' servers lacks is reported by `dns/not-served`.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let files = install.dns.declared();
    let own = install.site.lookups().filter(|lookup| is_the_sites_own(install, lookup));
    let by_name = grouped(own.map(|lookup| (&lookup.name.value, lookup)));
    let differences = by_name.values().flat_map(|lookups| {
        let first = lookups.iter().find_map(|&lookup| Some((lookup, lookup.reply.as_ref().ok()?)));
        let is_in_files = declared_answer(&files, lookups[0]).is_found();
        lookups.iter().filter_map(move |&other| {
            let (first, records) = first?;
            let theirs = match &other.reply {
                Ok(theirs) if !is_in_files && differ(records, theirs) => list(theirs),
                // No other rule heeds this machine's later servers.
                Err(why) if why.is_denial() && is_spare(other) && matches!(other.topic, Topic::Needed(_)) => {
                    why.to_string()
                }
                _ => return None,
            };
            Some(((first.server, list(records), other.server, theirs), other))
        })
    });
    for ((first, ours, other, theirs), lookups) in grouped(differences) {
        let names = spelling::and_list(lookups.iter().map(|it| asked_for(install, it)).collect::<IndexSet<_>>());
        let label =
            |lookup: &&Lookup| (lookup.name.span, format!("{} is needed because of this", asked_for(install, lookup)));
        let handed_out = if let Chooser::Files(span) = other.chosen_by { Some(span) } else { None };
        let (span, text) = label(&lookups[0]);
        findings.push(
            Finding::warning(format!("{other} gives {theirs} for {names}, but {first} gives {ours}"), span, text)
                .labels(lookups.iter().map(label))
                .label(handed_out, "the nodes are told to ask it")
                .about(lookups.iter().filter_map(|lookup| needed_name(install, lookup)))
                .help(
                    "Clients would get one answer or the other. Give both servers the same records, and raise the \
                     zone's serial so that a secondary takes them.",
                ),
        );
    }
    Ok(())
}

/// An outside host, such as a pool of time servers, may have other addresses each time.
fn is_the_sites_own(install: &Install<'_>, lookup: &Lookup) -> bool {
    match lookup.topic {
        Topic::Needed(_) | Topic::Node | Topic::Pointer(_) | Topic::Numbered | Topic::NumberedList => true,
        Topic::Host(_) => install.expand("{base-domain}").is_some_and(|base| lookup.name.value.is_within(&base.value)),
        Topic::Outsider(_) => false,
    }
}

fn is_spare(lookup: &Lookup) -> bool {
    lookup.server.chosen_by == Chooser::System && lookup.server.is_fallback
}

/// A family that only one of them gives is no difference, since the question for it may have been lost.
fn differ(ours: &[Record], theirs: &[Record]) -> bool {
    let is_stray = |record: &Record, others: &[Record]| {
        others.iter().any(|other| other.data.record_type() == record.data.record_type())
            && others.iter().all(|other| other.data != record.data)
    };
    let share_one = ours.iter().any(|record| theirs.iter().any(|other| other.data == record.data));
    !share_one || ours.iter().any(|it| is_stray(it, theirs)) || theirs.iter().any(|it| is_stray(it, ours))
}

fn list(records: &[Record]) -> String {
    spelling::and_list(records.iter().map(|record| &record.data))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    /// Two servers whose files we lack.
    fn api(first: &str, second: &str) -> Lab {
        let lab = Lab::bind().remove("named/named.conf").remove("named/acme.test.zone").remove("named/10.30.0.zone");
        let name = "api.prod.acme.test";
        lab.live(&format!("--dns-server -> 192.0.2.53 192.0.2.54\n{name} @192.0.2.54 -> {second}\n{name} -> {first}"))
    }

    #[test]
    fn another_address_or_one_more_is_a_difference() {
        api("10.30.0.4", "10.30.0.7")
            .warns(RULE.id, &["192.0.2.54 gives 10.30.0.7 for api.prod", "53 gives 10.30.0.4"]);
        api("10.30.0.4", "10.30.0.4 10.30.0.7").warns(RULE.id, &["10.30.0.4 and 10.30.0.7"]);
        api("10.30.0.4", "fd00::4").warns(RULE.id, &["fd00::4"]);
    }

    #[test]
    fn order_and_a_further_family_are_none() {
        api("10.30.0.4 10.30.0.7", "10.30.0.7 10.30.0.4").is_quiet(RULE.id);
        api("10.30.0.4", "10.30.0.4 fd00::4").is_quiet(RULE.id);
    }

    #[test]
    fn what_another_rule_reports_is_not_said_twice() {
        let two = Lab::dnsmasq().replace("dnsmasq.conf", "dns-server,10.10.0.2", "dns-server,10.10.0.2,10.10.0.3");
        let second = |answer| two.clone().live(&format!("api.lab.example.test @10.10.0.3 -> {answer}"));
        second("10.10.0.7").finds_only(&["dns/drift"]);
        second("NXDOMAIN").finds_only(&["dns/not-served"]);
        api("10.30.0.4", "NXDOMAIN").is_quiet(RULE.id);
    }
}
