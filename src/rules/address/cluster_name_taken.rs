//! One name for two clusters.

use super::clashes::{SharedValue, clashes, members};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Rule};
use crate::site::Name;

pub const RULE: Rule = Rule {
    id: "address/cluster-name-taken",
    severity: Severity::Error,
    summary: "Two clusters have the same name.",
    explanation: "A hub has one namespace and one ManagedCluster for a name, whatever the base domain, so the second \
        cluster overwrites the first. It is an error when one kustomization includes both clusters, and a warning when \
        nothing shows that they go to the same hub. Sample files are not compared, and neither are two versions of one \
        cluster, such as two overlays. Outside a fleet, the rule warns of a copied cluster that was not renamed: two \
        clusters share a name, and DNS has records for a cluster that is named like the folder of one of them.",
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
    let declared =
        installs.iter().enumerate().filter_map(|(site, install)| Some((install.cluster?.domain()?.value, site)));
    let by_domain = grouped(declared);
    for sites in by_domain.values().filter(|sites| sites.len() > 1) {
        for &site in sites {
            let other = &installs[sites[usize::from(site == sites[0])]];
            findings.extend(
                copied(&installs[site], other, |domain| by_domain.contains_key(domain)).map(|finding| (site, finding)),
            );
        }
    }
}

/// DNS expects a cluster that is named after this one's folder or file, and nothing declares it.
fn copied(install: &Install<'_>, other: &Install<'_>, is_declared: impl Fn(&Name) -> bool) -> Option<Finding> {
    let (name, base) = (install.cluster?.name.as_ref()?, install.cluster?.base_domain.as_ref()?);
    let path = &install.sources.file(name.span.file).path;
    let words = path.split('/').chain(path.split(['/', '-', '_', '.'])).filter(|word| !word.is_empty());
    let mut domains = words.map(|word| base.value.child(word)).filter(|domain| !is_declared(domain));
    let (meant, record) = domains.find_map(|domain| {
        let api = domain.child("api");
        let record = [install, other].into_iter().find_map(|own| own.dns.addresses(&api).records().first().copied())?;
        (record.name == api).then_some((domain, record))
    })?;
    let message = format!("two clusters are called {}, and DNS expects one called {}", name.value, meant.first_label());
    let finding = Finding::warning(message, name.span, "this name was probably left over from the copy")
        .label(other.span, "the other cluster")
        .label(record.span, "no file declares this cluster");
    Some(finding.help(format!("Its nodes would try to join the other cluster. Write `{}`.", meant.first_label())))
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
    fn a_copied_install_config_is_told_from_a_variant() {
        let lab = crate::testing::Lab::example("two-clusters");
        let copied = lab.clone().replace("south/install-config.yaml", "name: south", "name: north");
        assert_eq!(
            copied.warns(RULE.id, &["called north", "called south"]).labels[0].path,
            "south/install-config.yaml"
        );
        lab.clone().write("spare/install-config.yaml", lab.read("north/install-config.yaml")).is_quiet(RULE.id);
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
