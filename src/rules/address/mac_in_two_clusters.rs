//! One machine's MAC in two clusters.

use super::clashes::{Clash, Member, clashes, members};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Rule};
use crate::site::Mac;
use crate::site::machine::Witness;

pub const RULE: Rule = Rule {
    id: "address/mac-in-two-clusters",
    severity: Severity::Error,
    summary: "Two clusters of a fleet list the same MAC.",
    explanation: "The hub registers one host for a boot MAC, in any letter case, and refuses the second: `MAC address \
        ... conflicts with existing node`. It is an error when one kustomization includes both clusters, and a warning \
        when nothing shows that they go to the same hub. Sample files are not compared, and neither are two versions \
        of one cluster, such as two overlays.",
    follows_from: &[],
    check: Check::BetweenSites(check),
};

fn check(installs: &[Install<'_>], findings: &mut Vec<(usize, Finding)>) {
    let members = members(installs);
    let claims = members.iter().flat_map(|member| {
        let machines =
            installs[member.site].site.machines.iter().filter(|machine| machine.witness == Witness::Installer);
        machines.flat_map(|machine| &machine.macs).map(move |&mac| (member, mac))
    });
    for clash in clashes(claims).into_iter().filter(Clash::has_two_names) {
        let boots = |member: &Member<'_>, mac: Mac| {
            member.fleet.hosts.iter().any(|host| host.boot_mac.is_some_and(|own| own.value == mac))
        };
        let is_refused = clash
            .values
            .iter()
            .map(|shared| shared.claim.value)
            .any(|mac| boots(clash.later, mac) && boots(clash.first, mac));
        let finding = clash.finding(Severity::error_if(clash.is_proven && is_refused), "the MAC");
        findings.push((
            clash.later.site,
            finding.help("The hub registers only one host for a MAC. Write each machine's own MAC."),
        ));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const TOWER: &str = "clusters/tower.yaml";

    fn sharing() -> Lab {
        Lab::example("fleet").replace_all(TOWER, "52:54:00:51:00:11", "52:54:00:50:00:31")
    }

    #[test]
    fn the_kustomization_is_the_proof() {
        sharing().finds_only(&[RULE.id]);
        sharing().errs(RULE.id, &["52:54:00:50:00:31", "tower", "yard"]);
        sharing().remove("kustomization.yaml").remove("clusters/yard/kustomization.yaml").warns(RULE.id, &["tower"]);
    }

    #[test]
    fn a_retired_cluster_and_a_sample_are_not_compared() {
        sharing().drop_lines("kustomization.yaml", "tower").is_clean();
        let tower = Lab::example("fleet").read(TOWER);
        Lab::empty().write("samples/a.yaml", tower.replace("tower", "mast")).write("samples/b.yaml", tower).is_clean();
    }
}
