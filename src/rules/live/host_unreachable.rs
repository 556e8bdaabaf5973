use super::outcomes;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::observed::{Contact, Failure, Party, Visit};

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
    let is_only_mirror = install.site.visits().filter(|visit| visit.party == Party::Mirror).count() == 1;
    for visit in install.site.visits() {
        findings.extend(match visit.party {
            Party::Mirror => unreachable(visit, is_only_mirror, "The nodes could not pull the release from it.")
                .or_else(|| no_registry(visit)),
            Party::Endpoint { .. } => unreachable(visit, true, "The installer could not make or start machines."),
            _ => None,
        });
    }
    no_address(install, |party| matches!(party, Party::Mirror | Party::Endpoint { .. }))
}

/// `is_vital` says that the install has no other way.
pub(super) fn unreachable(visit: &Visit, is_vital: bool, effect: &str) -> Option<Finding> {
    let failure = |contact: &'_ Contact| match &contact.session {
        Err(failure) => Some(failure.clone()),
        Ok(_) => contact.cut_short().filter(|_| !contact.is_answered()).cloned(),
    };
    let failed: Vec<&Contact> = visit.contacts.iter().filter(|contact| failure(contact).is_some()).collect();
    let is_sure = |contact: &Contact| matches!(failure(contact), Some(Failure::Refused | Failure::NotTls));
    (!failed.is_empty()).then(|| {
        let Visit { party, host, port, contacts } = visit;
        Finding::new(
            Severity::error_if(is_vital && contacts.iter().all(is_sure)),
            format!("the {party} {} does not answer on port {port} of {}", host.value, outcomes(&failed)),
            host.span,
            format!("the {party} is named here"),
        )
        .help(format!("{effect} Check the port, that the server runs, and the firewalls on the way."))
    })
}

fn no_registry(visit: &Visit) -> Option<Finding> {
    let odd = visit.contacts.iter().find(|it| it.status().is_some_and(|status| !matches!(status, 200..=399 | 401)))?;
    let message = format!("{} does not answer as a registry on {}", visit.host.value, outcomes(&[odd]));
    let finding = Finding::warning(message, visit.host.span, "the mirror registry is named here");
    Some(finding.help("A registry answers 200 or 401. Check the port, and that the registry behind it runs."))
}

pub(super) fn no_address(install: &Install<'_>, is_ours: impl Fn(Party) -> bool) -> Checked {
    let untried = install.site.visits().find(|visit| is_ours(visit.party) && visit.contacts.is_empty());
    untried.map_or(Ok(()), |visit| Err(format!("no address was found for {}", visit.host.value).into()))
}
