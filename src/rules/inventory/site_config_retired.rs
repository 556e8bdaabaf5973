//! The generator that ClusterInstance replaces.

use super::fleet::fleet;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::agent::AGENT;
use crate::rules::{Check, Checked, Rule};
use crate::site::fleet::Form;

pub const RULE: Rule = Rule {
    id: "inventory/site-config-retired",
    severity: Severity::Warning,
    summary: "A cluster is declared by a SiteConfig, which ZTP drops in 4.21.",
    explanation: "Before 4.21 it is deprecated, and this is a note. From then on it is a warning for a SiteConfig that a \
        kustomization lists, since the hub may still run an older generator.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(fleet) = fleet(install) else { return Ok(()) };
    if fleet.form == Form::SiteConfig {
        let removed = AGENT.fleet.without_site_config;
        let severity = if install.is_release(removed).always() && !fleet.hubs.is_empty() {
            Severity::Warning
        } else {
            Severity::Note
        };
        let finding = Finding::new(
            severity,
            format!("there is no SiteConfig generator in {removed}"),
            fleet.span,
            "this kind is retired",
        );
        findings.push(finding.help("Convert it to a ClusterInstance."));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn it_is_advice_until_it_is_gone() {
        let text = "apiVersion: ran.openshift.io/v1\nkind: SiteConfig\nspec:\n  baseDomain: acme.test\n  \
            clusters: [{clusterName: hut, nodes: [{hostName: n1}]}]\n";
        let lab = Lab::empty().write("hut.yaml", text).write("kustomization.yaml", "generators: [hut.yaml]\n");
        lab.clone().release("4.20").notes(RULE.id, &["4.21"]);
        lab.release("4.21").warns(RULE.id, &["4.21"]);
    }
}
