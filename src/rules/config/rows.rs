//! Runs the rows of `policies/constraints/` on install-config and agent-config.

use super::{agent, validator};
use crate::finding::Finding;
use crate::infer::Install;
use crate::policy::constraints::{self, Breach, Constraint, Document};
use crate::rules::{Check, Checked, Rule};
use crate::site::install_config::{Field, InstallConfig};

/// The check of a rule whose conditions are all rows.
pub const ONLY_ROWS: Check = Check::Site(|_, _| Ok(()));

/// Runs a rule's rows, and then its own check.
pub fn check(rule: &Rule, install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(breaches(rule.id, install).into_iter().map(|breach| breach.finding));
    if let Check::Site(check) = rule.check { check(install, findings) } else { Ok(()) }
}

/// The findings have the severity that the site's releases give them.
pub fn breaches<'a>(rule: &str, install: &'a Install<'_>) -> Vec<Breach<'a>> {
    let mut breaches = Vec::new();
    let mut run = |rows: Vec<&'static Constraint>, root, dated, outcome| {
        for breach in constraints::breaches(&document(install, root, outcome), &rows) {
            let finding = validator::for_releases(install, dated, breach.holds, breach.finding);
            breaches.extend(finding.map(|finding| Breach { finding, ..breach }));
        }
    };
    if let Some(config) = install.site.install_configs.first() {
        let rows = constraints::rows(rule, |topic| topic.is_none_or(|topic| has(install, config, topic)));
        run(rows, config.root(), &config.decoded.dated, validator::REFUSAL);
    }
    if let Some(config) = agent::config(install) {
        let rows = constraints::rows(rule, |topic| topic == Some("agent-config"));
        run(rows, config.root(), &config.decoded.dated, agent::REFUSAL);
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
        is_agent: agent::config(install).is_some(),
        sources: install.sources,
    }
}

/// Whether the site has what a row is `for`: an agent-config, a platform, or a key.
fn has(install: &Install<'_>, config: &InstallConfig, topic: &str) -> bool {
    let mut blocks = [config.root(), config.at("networking")].into_iter().chain(config.pools());
    (topic == "agent" && agent::config(install).is_some())
        || config.platform().is_some_and(|platform| platform.name == topic)
        || blocks.any(|block| block.at(topic).is_written())
}
