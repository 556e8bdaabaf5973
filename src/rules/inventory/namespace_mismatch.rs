//! A ClusterInstance outside its cluster's namespace.

use super::fleet::fleet;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "inventory/namespace-mismatch",
    severity: Severity::Warning,
    summary: "A ClusterInstance's namespace is not its `clusterName`.",
    explanation: "The operator looks for the pull secret and the BMC logins in the ClusterInstance's namespace, and \
        creates the resources that use them in the one named after the cluster. The install works only if both \
        namespaces hold those Secrets.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(fleet) = fleet(install) else { return Ok(()) };
    if let (Some(namespace), Some(name)) = (&fleet.namespace, install.cluster.and_then(|cluster| cluster.name.as_ref()))
        && namespace.value != name.value
    {
        let message = format!("the ClusterInstance of {} lies in the namespace {}", name.value, namespace.value);
        let finding = Finding::warning(message, namespace.span, "its secrets are checked here")
            .label(name.span, "but they are used in this namespace");
        findings.push(finding.help("Give the namespace the cluster's name."));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const TOWER: &str = "clusters/tower.yaml";

    #[test]
    fn a_kustomization_may_set_the_namespace() {
        let lab = Lab::example("fleet").replace(TOWER, "namespace: tower", "namespace: sites");
        lab.warns(RULE.id, &["tower", "sites"]);
        lab.write("kustomization.yaml", "namespace: tower\nresources: [clusters/tower.yaml]\n").is_quiet(RULE.id);
    }
}
