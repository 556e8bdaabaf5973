//! Hosts that `--live` could not talk to.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::Checked;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::live::outcomes;
use crate::site::observed::{Contact, Failure, Party, Visit};
use crate::source::spelling;

/// One finding for the hosts of a kind that fail alike. `is_vital` says that the install has no other way.
pub fn unreachable<'v>(visits: impl Iterator<Item = &'v Visit>, is_vital: bool, effect: &str) -> Vec<Finding> {
    let failed = visits.filter_map(|visit| {
        Some(((visit.party.to_string(), visit.port, visit.contacts.iter().find_map(failure)?), visit))
    });
    let is_sure = |contact: &Contact| matches!(failure(contact), Some(Failure::Refused | Failure::NotTls));
    let label = |visit: &&Visit| {
        let failed: Vec<&Contact> = visit.contacts.iter().filter(|contact| failure(contact).is_some()).collect();
        (visit.host.span, format!("tried at {}", outcomes(&failed)))
    };
    let finding = |((party, port, why), visits): ((String, u16, &Failure), Vec<&Visit>)| {
        let hosts = spelling::and_list(visits.iter().map(|visit| &visit.host.value));
        let at = agreeing(&visits, "", " at each of");
        let message = format!("the {party}{at} {hosts} does not answer on port {port}: {why}");
        let is_proven = is_vital && visits.iter().any(|visit| visit.contacts.iter().all(is_sure));
        let (span, text) = label(&visits[0]);
        Finding::new(Severity::error_if(is_proven), message, span, text)
            .labels(visits.iter().map(label))
            .help(format!("{effect} Check the port, that the server runs, and the firewalls on the way."))
    };
    grouped(failed).into_iter().map(finding).collect()
}

fn failure(contact: &Contact) -> Option<&Failure> {
    contact.session.as_ref().err().or(contact.cut_short().filter(|_| !contact.is_answered()))
}

pub fn no_address(install: &Install<'_>, is_ours: impl Fn(Party) -> bool) -> Checked {
    let untried = install.site.visits().find(|visit| is_ours(visit.party) && visit.contacts.is_empty());
    untried.map_or(Ok(()), |visit| Err(format!("no address was found for {}", visit.host.value).into()))
}
