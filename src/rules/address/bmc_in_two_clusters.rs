//! One BMC in two clusters.

use super::clashes::{Clash, clashes, members};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Rule};
use crate::site::fleet::bmc_identity;

pub const RULE: Rule = Rule {
    id: "address/bmc-in-two-clusters",
    severity: Severity::Error,
    summary: "Two clusters of a fleet have a host with the same BMC.",
    explanation: "Installing one cluster would reboot and wipe a node of the other. Two BMC addresses count as the \
        same if their host, port and path are equal, even if their Redfish schemes differ. It is an error when one \
        kustomization includes both clusters, and a warning when nothing shows that they go to the same hub. Sample \
        files are not compared, and neither are two versions of one cluster, such as two overlays.",
    follows_from: &[],
    check: Check::BetweenSites(check),
};

fn check(installs: &[Install<'_>], findings: &mut Vec<(usize, Finding)>) {
    let members = members(installs);
    let claims = members.iter().flat_map(|member| {
        let addresses = member.fleet.hosts.iter().filter_map(|host| host.bmc.as_ref());
        addresses.map(move |address| (member, address.span.holding(bmc_identity(&address.value))))
    });
    for clash in clashes(claims).into_iter().filter(Clash::has_two_names) {
        let finding = clash.finding(Severity::error_if(clash.is_proven), "the BMC");
        findings.push((
            clash.later.site,
            finding.help("Installing one cluster would reboot a node of the other. Write each machine's own BMC."),
        ));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const TOWER: &str = "clusters/tower.yaml";

    #[test]
    fn the_path_tells_systems_apart_and_the_scheme_does_not() {
        let at = |address| {
            Lab::example("fleet").replace(TOWER, "redfish-virtualmedia://10.59.1.1/redfish/v1/Systems/1", address)
        };
        at("idrac-virtualmedia+https://10.59.0.31/redfish/v1/Systems/1")
            .errs(RULE.id, &["10.59.0.31", "tower", "yard"]);
        at("redfish-virtualmedia://10.59.0.31/redfish/v1/Systems/2").is_clean();
        at("redfish-virtualmedia://10.59.0.31:8443/redfish/v1/Systems/1").is_clean();
    }
}
