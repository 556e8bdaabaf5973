use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::live::outcomes;
use crate::rules::{Check, Checked, Rule};
use crate::site::observed::{Contact, Failure, Party, Visit};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "host/unreachable",
    severity: Severity::Error,
    summary: "With `--live`: the mirror registry, vCenter or a BMC does not answer on its port.",
    explanation: "It is an error if every address refuses the connection or answers without TLS, unless there is \
        another mirror. A timeout is a warning, since a firewall may tell this machine from the nodes. No login is \
        ever sent, so a registry is right to answer 401.",
    follows_from: &["dns/drift"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mirrors: Vec<&Visit> = install.site.visits().filter(|visit| visit.party == Party::Mirror).collect();
    let endpoints = install.site.visits().filter(|visit| matches!(visit.party, Party::Endpoint { .. }));
    findings.extend(unreachable(mirrors.iter().copied(), mirrors.len() == 1, "The nodes could not pull the release."));
    findings.extend(mirrors.into_iter().filter_map(no_registry));
    findings.extend(unreachable(endpoints, true, "The installer could not make or start machines."));
    no_address(install, |party| matches!(party, Party::Mirror | Party::Endpoint { .. }))
}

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

fn no_registry(visit: &Visit) -> Option<Finding> {
    let odd = visit.contacts.iter().find(|it| it.status().is_some_and(|status| !matches!(status, 200..=399 | 401)))?;
    let message = format!("{} does not answer as a registry on {}", visit.host.value, outcomes(&[odd]));
    let finding = Finding::warning(message, visit.host.span, "the mirror registry is named here");
    Some(finding.help("A registry answers 200 or 401. Check the port, and that the registry behind it runs."))
}

pub fn no_address(install: &Install<'_>, is_ours: impl Fn(Party) -> bool) -> Checked {
    let untried = install.site.visits().find(|visit| is_ours(visit.party) && visit.contacts.is_empty());
    untried.map_or(Ok(()), |visit| Err(format!("no address was found for {}", visit.host.value).into()))
}
