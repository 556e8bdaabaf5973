use super::failed_visits::{no_address, unreachable};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::live::outcomes;
use crate::rules::{Check, Checked, Rule};
use crate::site::observed::{Party, Visit};

pub const RULE: Rule = Rule {
    id: "host/unreachable",
    severity: Severity::Error,
    summary: "With `--live`, the mirror registry, vCenter or a BMC does not answer on its port.",
    explanation: "It is an error if every address refuses the connection or answers without TLS, unless there is \
        another mirror. A timeout is a warning, since a firewall may block this machine and still admit the nodes. No \
        login is ever sent, so a registry is right to answer 401.",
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

fn no_registry(visit: &Visit) -> Option<Finding> {
    let odd = visit.contacts.iter().find(|it| it.status().is_some_and(|status| !matches!(status, 200..=399 | 401)))?;
    let message = format!("{} does not answer as a registry on {}", visit.host.value, outcomes(&[odd]));
    let finding = Finding::warning(message, visit.host.span, "the mirror registry is named here");
    Some(finding.help("A registry answers 200 or 401. Check the port, and that the registry behind it runs."))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn live(line: &str) -> Lab {
        Lab::example("disconnected").release("4.18").live(line)
    }

    #[test]
    fn the_mirror_must_answer_as_a_registry() {
        live("10.70.0.3 -> connection refused").errs(RULE.id, &["port 8443", "tried at 10.70.0.3"]);
        live("10.70.0.3 -> timed out").warns(RULE.id, &["timed out"]);
        live("10.70.0.3 -> GET /v2/ gives 404").warns(RULE.id, &["404", "answers 200 or 401"]);
        live("10.70.0.3 -> GET /v2/ gives 401").is_quiet(RULE.id);
    }
}
