use indexmap::IndexSet;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::lookups::{self, declared_answer};
use crate::rules::grouped::grouped;
use crate::rules::live::{asked_for, needed_name};
use crate::rules::{Check, Checked, Rule};
use crate::site::dns::{Record, RecordData};
use crate::site::observed::{Chooser, Lookup, Topic};
use crate::source::{Span, spelling};

pub const RULE: Rule = Rule {
    id: "dns/drift",
    severity: Severity::Error,
    summary: "With `--live`, a name server's answer differs from what the files say.",
    explanation: "The deployed records are not those that were checked. It is an error when one of the cluster's \
        names, or a node's, leads to an address that the files do not give it. It is a warning for other records, for \
        an answer that only lacks an address, and when this machine's own resolver was asked, since it may give \
        different answers from those that the nodes get. Deploy the files, or correct them if the server is right.",
    follows_from: &[],
    check: Check::Site(check),
};

struct Drift<'a> {
    lookup: &'a Lookup,
    /// The data of the record in the files.
    span: Span,
    is_proven: bool,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let files = install.dns.declared();
    let list = |records: &[&Record]| spelling::and_list(records.iter().map(|record| &record.data));
    let drifted = lookups::of_live_servers(&install.site).into_iter().filter_map(|(lookup, is_heeded)| {
        let (served, answer) = (Vec::from_iter(lookup.reply.as_ref().ok()?), declared_answer(&files, lookup));
        let written = answer.records();
        let lacks = |records: &[&Record], record: &Record| records.iter().all(|other| other.data != record.data);
        let strays: Vec<&Record> = served.iter().copied().filter(|record| lacks(written, record)).collect();
        if written.is_empty() || (strays.is_empty() && !written.iter().any(|record| lacks(&served, record))) {
            return None;
        }
        let is_proven = is_heeded
            && lookup.server.chosen_by != Chooser::System
            && strays.iter().any(|stray| breaks_install(install, lookup, stray, written));
        Some(((lookup.server, list(&served), list(written)), Drift { lookup, span: written[0].data_span, is_proven }))
    });
    for ((server, served, written), drifted) in grouped(drifted) {
        let names: IndexSet<String> = drifted.iter().map(|drift| asked_for(install, drift.lookup)).collect();
        let message =
            format!("{server} gives {served} for {}, but the files say {written}", spelling::and_list(&names));
        let label = format!("the files say {written}");
        findings.push(
            Finding::new(
                Severity::error_if(drifted.iter().any(|drift| drift.is_proven)),
                message,
                drifted[0].span,
                &label,
            )
            .labels(drifted.iter().map(|drift| (drift.span, &label)))
            .about(drifted.iter().filter_map(|drift| needed_name(install, drift.lookup)))
            .help("Clients follow the server. Deploy these files and reload it, or correct them if it is right."),
        );
    }
    Ok(())
}

fn breaks_install(install: &Install<'_>, lookup: &Lookup, stray: &Record, written: &[&Record]) -> bool {
    let RecordData::Address(address) = stray.data else { return false };
    let is_known_family = written.iter().any(|record| record.data.record_type() == stray.data.record_type());
    let floats = install.site.floating_addresses.iter().any(|floating| floating.address.value == Some(address));
    is_known_family
        && match lookup.topic {
            Topic::Needed(index) => {
                let name = &install.names[index];
                !floats && !name.need.advisory && name.holds.always()
            }
            Topic::Node | Topic::Numbered => true,
            Topic::Pointer(_) | Topic::NumberedList | Topic::Host(_) | Topic::Outsider(_) => false,
        }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn only_a_stray_address_of_a_needed_name_is_an_error() {
        let live = |line| Lab::dnsmasq().live(line);
        live("api.lab.example.test -> 10.10.0.3").errs(RULE.id, &["gives 10.10.0.3", "the files say 10.10.0.2"]);
        live("api.lab.example.test -> 10.10.0.2 fd00::2").warns(RULE.id, &["fd00::2"]);
        live("api.lab.example.test -> 10.10.0.2").is_quiet(RULE.id);
    }
}
