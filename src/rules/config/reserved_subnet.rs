use ipnetwork::IpNetwork;

use super::network_overlap::JOIN_SUBNET;
use super::validator::{Validator, for_phase, refusal, runs_ovn};
use crate::finding::Severity;
use crate::infer::Install;
use crate::policy::installer::{INSTALLER, OvnSubnet};
use crate::policy::releases::Holds;
use crate::rules::{Check, Rule};
use crate::site::cluster::{Cluster, Purpose, Subnet};

pub const RULE: Rule = Rule {
    id: "config/reserved-subnet",
    severity: Severity::Error,
    summary: "A network overlaps a range that the installer keeps for OVN-Kubernetes or Docker.",
    explanation: "From 4.19 the installer refuses networks that overlap the join, transit or masquerade subnet of \
        OVN-Kubernetes. Early releases, and later ones on libvirt, refuse Docker's 172.17.0.0/16. On other \
        releases `network/reserved-range` reports these.",
    follows_from: &["config/invalid-subnet", "network/reserved-range"],
    check: Check::Site(|install, findings| Validator::cluster(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, cluster: &Cluster) {
    let (subnets, releases) = (&INSTALLER.subnets, &INSTALLER.releases);
    let holds = validator.during(releases.ovn_subnets).min(runs_ovn(validator.install, cluster));
    for subnet in cluster.subnets() {
        for (reserved, range) in ovn_overlaps(validator.install, subnet) {
            if reserved.releases.last >= releases.ovn_subnets.first {
                let message = format!("{subnet} overlaps {range}, the {} subnet of OVN-Kubernetes", reserved.name);
                let finding = refusal(message, subnet.span, subnet.caption(), "Move it to a free range.");
                validator.report_if(holds, for_phase(validator.install, releases.ovn_subnets, finding));
            }
        }
        if subnet.overlaps(subnets.docker_bridge) {
            let is_libvirt = validator.platform() == Some("libvirt") && subnet.purpose == Purpose::Machines;
            let holds = if is_libvirt { Holds::Always } else { validator.during(releases.docker_bridge) };
            let message = format!("{subnet} overlaps {}, the subnet of Docker's bridge", subnets.docker_bridge);
            validator.report_if(holds, refusal(message, subnet.span, subnet.caption(), "Move it to a free range."));
        }
    }
}

/// The ranges of OVN-Kubernetes, in any release, that a subnet overlaps and the install-config does not move.
pub fn ovn_overlaps(install: &Install<'_>, subnet: Subnet) -> impl Iterator<Item = (&'static OvnSubnet, IpNetwork)> {
    let is_moved = || install.site.install_configs.iter().any(|config| config.at(JOIN_SUBNET).is_set());
    let ranges =
        INSTALLER.subnets.ovn.iter().flat_map(|reserved| reserved.networks.iter().map(move |&range| (reserved, range)));
    ranges.filter(move |&(reserved, range)| {
        subnet.overlaps(range) && !(reserved.name == "join" && range.is_ipv4() && is_moved())
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.19", "10.128.0.0/14", "100.64.0.0/14").errs(RULE.id, &["join"]);
        edited("upi-bind", "4.4", "10.30.0.0/24", "172.17.3.0/24").errs(RULE.id, &["Docker"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "10.128.0.0/14", "100.64.0.0/14").is_quiet(RULE.id);
        edited("upi-bind", "4.5", "10.30.0.0/24", "172.17.3.0/24").is_quiet(RULE.id);
    }
}
