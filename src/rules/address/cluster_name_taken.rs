//! One name for two clusters.

use super::clashes::{SharedValue, clashes, members};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "address/cluster-name-taken",
    severity: Severity::Error,
    summary: "Two clusters of a fleet have the same name.",
    explanation: "A hub has one namespace and one ManagedCluster for a name, whatever the base domain, so the second \
        cluster overwrites the first. It is an error when one kustomization reaches both clusters, and a warning \
        when nothing shows that they go to one hub. Variants of one cluster, and samples, are not compared.",
    follows_from: &[],
    check: Check::BetweenSites(check),
};

fn check(installs: &[Install<'_>], findings: &mut Vec<(usize, Finding)>) {
    let members = members(installs);
    let claims = members.iter().map(|member| (member, member.name.as_ref().map(String::as_str)));
    for clash in clashes(claims) {
        let SharedValue { claim: name, first } = clash.values[0];
        let finding = Finding::new(
            Severity::error_if(clash.is_proven),
            format!("two clusters are called {}", name.value),
            name.span,
            "this name is taken",
        );
        let help = "Both would use one namespace and one ManagedCluster on the hub. Rename one, or drop it from the kustomization.";
        findings.push((clash.later.site, finding.label(first, "the other cluster").help(help)));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const TOWER: &str = "clusters/tower.yaml";

    fn with_copy(domain: &str) -> Lab {
        let lab = Lab::example("fleet");
        let copy = lab.read(TOWER).replace("baseDomain: acme.test", &format!("baseDomain: {domain}"));
        lab.write("clusters/mast.yaml", copy)
    }

    #[test]
    fn one_hub_takes_a_name_once() {
        let lab = with_copy("other.test").append("kustomization.yaml", "- clusters/mast.yaml\n");
        lab.errs(RULE.id, &["called tower", "clusters/mast.yaml"]);
        lab.is_quiet("address/mac-in-two-clusters");
        lab.remove("kustomization.yaml").warns(RULE.id, &["called tower"]);
    }

    #[test]
    fn a_variant_is_not_a_rival() {
        with_copy("acme.test").is_clean();
        with_copy("acme.test").remove("kustomization.yaml").is_clean();
    }
}
