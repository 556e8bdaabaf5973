//! Runs the rows of `policies/constraints/` on install-config and agent-config.

use super::{agent, validator};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::constraints::{self, Breach, Constraint, Document};
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Method;
use crate::site::install_config::Field;
use crate::source::words;

/// The check of a rule whose conditions are all rows.
pub const ONLY_ROWS: Check = Check::Site(|_, _| Ok(()));

/// Runs a rule's rows, and then its own check.
pub fn check(rule: &Rule, install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for breach in breaches(rule.id, install) {
        findings.push(breach.finding);
    }
    let checked = if let Check::Site(check) = rule.check { check(install, findings) } else { Ok(()) };
    findings.iter_mut().for_each(|finding| name_lookalike(install, finding));
    checked
}

/// A value that is refused for a character that the eye cannot find looks right, unless that is named.
fn name_lookalike(install: &Install<'_>, finding: &mut Finding) {
    let written = install.sources.text(finding.labels[0].span);
    let Some(character) = words::lookalike(written).or_else(|| words::lookalike(&finding.message)) else { return };
    let said = [&finding.message, &finding.labels[0].text];
    let is_named = said.into_iter().chain(&finding.help).any(|text| text.contains(character));
    if finding.severity == Severity::Error && !is_named {
        finding.message = format!("{}: it holds {character}", finding.message);
    }
}

/// The findings have the severity that the site's releases give them.
pub fn breaches<'a>(rule: &str, install: &'a Install<'_>) -> Vec<Breach<'a>> {
    let mut breaches = Vec::new();
    let mut run = |rows: Vec<&'static Constraint>, root, dated, outcome| {
        if rows.is_empty() {
            return;
        }
        for breach in constraints::breaches(&document(install, root, outcome), &rows) {
            let finding = validator::for_phase(install, breach.releases, breach.finding);
            let finding = validator::for_releases(install, dated, breach.holds, finding);
            breaches.extend(finding.map(|finding| Breach { finding, ..breach }));
        }
    };
    if let Some(config) = install.site.install_configs.first() {
        let rows = constraints::rows(rule, |topic| topic.is_none_or(|topic| has(install, topic)));
        run(rows, config.root(), &config.decoded.dated, validator::REFUSAL);
    }
    for config in agent::host_lists(install) {
        let rows = constraints::rows(rule, |topic| topic == Some("agent-config"));
        run(rows, config.root(), &config.decoded.dated, agent::refusal(config));
    }
    breaches
}

pub fn document<'a>(install: &'a Install<'_>, root: Field<'a>, outcome: &'a str) -> Document<'a> {
    Document {
        root,
        host_variables: None,
        install_config: install.site.install_configs.first().copied(),
        outcome: Some(outcome),
        releases: install.releases,
        method: install.method,
        is_agent: agent::is_used(install),
        sources: install.sources,
    }
}

/// Whether the site has what a row is `for`: an agent-config, a cloud, a platform, or a key.
fn has(install: &Install<'_>, topic: &str) -> bool {
    (topic == "agent" && agent::is_used(install))
        || (topic == "cloud" && install.method == Method::Cloud)
        || install.topics.contains(topic)
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn a_pasted_character_in_a_refused_value_is_named() {
        let lab = Lab::example("agent-vip").drop_lines("agent-config.yaml", "rendezvousIP");
        let with = |value: &str| lab.clone().append("agent-config.yaml", &format!("rendezvousIP: {value}\n"));
        with("10.44.0.11\u{A0}").errs("config/agent-invalid-value", &["non-breaking"]);
        assert!(!with("10.44.0").errs("config/agent-invalid-value", &[]).message.contains("holds"));
    }
}
