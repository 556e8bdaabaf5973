use std::net::IpAddr;

use super::validator::Validator;
use crate::finding::{Finding, Severity};
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::cluster::{Cluster, Purpose};
use crate::site::install_config::{Field, InstallConfig};

pub const RULE: Rule = Rule {
    id: "config/provisioning",
    severity: Severity::Error,
    summary: "A BMC or provisioning setting passes the installer's first validation, but makes `create cluster` fail.",
    explanation: "The installer checks the BMCs, the provisioning network and the static bootstrap address only when \
        it starts to provision machines. `create manifests` therefore succeeds, and the finding is a warning. In an \
        agent install where a host has a BMC address, the installer checks these settings at once, so the finding is \
        an error. It is also an error if a BMC's driver boots by PXE while the provisioning network is disabled, since \
        that host can never start.",
    follows_from: &["config/baremetal-hosts"],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    let platform = config.at("platform.baremetal");
    let has_bmc = platform.at("hosts").items().any(|host| host.at("bmc.address").is_set());
    if !platform.is_set() || (validator.is_agent() && !has_bmc) {
        return;
    }
    let former = if platform.at("provisioningDHCPExternal").is_true() { "Unmanaged" } else { "Managed" };
    let severity =
        Severity::error_if(validator.is_agent() && validator.during(INSTALLER.releases.agent_provisioning).always());
    let cluster = validator.cluster;
    let report = &mut |field: Field<'_>, message: String| {
        let finding = Finding::new(severity, message, field.span(), field.name)
            .help("openshift-install stops at this setting before it boots any machine. Correct the value.");
        validator.report(finding.merging());
    };
    match platform.at("provisioningNetwork").text_or(former) {
        Some("Disabled") => without_network(cluster, platform, report),
        Some(mode) => network(cluster, platform, mode, report),
        None => {}
    }
}

fn addresses(platform: Field<'_>) -> [Field<'_>; 2] {
    [platform.at("clusterProvisioningIP").or(platform.at("provisioningHostIP")), platform.at("bootstrapProvisioningIP")]
}

fn without_network(cluster: &Cluster, platform: Field<'_>, report: &mut impl FnMut(Field<'_>, String)) {
    let machines = &cluster.machine_networks;
    for field in addresses(platform).into_iter().filter(|_| !machines.is_empty()) {
        if let Some(address) =
            field.address().value.filter(|&address| !machines.iter().any(|own| own.value.contains(address)))
        {
            report(field, format!("the provisioning address {address} is outside the machine network"));
        }
    }
}

fn network(cluster: &Cluster, platform: Field<'_>, mode: &str, report: &mut impl FnMut(Field<'_>, String)) {
    let field = platform.at("provisioningNetworkCIDR");
    let Some(network) = field.network().value.or(field.is_missing().then_some(INSTALLER.subnets.provisioning)) else {
        return;
    };
    if network.ip() != network.network() {
        report(field, format!("the provisioning network {network} has host bits set"));
    } else if mode == "Managed" && network.is_ipv6() && network.prefix() < 64 {
        report(field, format!("the provisioning network {network} is larger than a /64"));
    }
    if let Some(machines) = cluster.subnets_for(Purpose::Machines).find(|subnet| subnet.overlaps(network)) {
        report(field, format!("the provisioning network {network} overlaps {machines}"));
    }
    let range = platform.at("provisioningDHCPRange");
    let ends = range.text().and_then(|text| text.split_once(','));
    let ends = ends.and_then(|(first, last)| first.parse::<IpAddr>().ok().zip(last.parse::<IpAddr>().ok()));
    if range.text().is_some() && !ends.is_some_and(|(first, last)| network.contains(first) && network.contains(last)) {
        report(range, format!("`provisioningDHCPRange` is not `START,END` within {network}"));
    }
    for field in addresses(platform).into_iter().chain([platform.at("provisioningNetworkGateway")]) {
        let Some(address) = field.address().value else { continue };
        if !network.contains(address) {
            report(field, format!("{address} is outside the provisioning network {network}"));
        } else if ends.is_some_and(|(first, last)| (first..=last).contains(&address)) {
            report(field, format!("{address} lies in `provisioningDHCPRange`"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited, for_agent};

    #[test]
    fn each_fault_is_reported() {
        edited("ipi-baremetal", "4.18", "redfish-virtualmedia", "ipmi").errs(RULE.id, &["virtual media"]);
        for_agent("ipi-baremetal", "4.18", "redfish-virtualmedia", "ipmi").errs(RULE.id, &["virtual media"]);
        edited("ipi-baremetal", "4.18", "Disabled", "Managed\n    provisioningNetworkCIDR: 10.62.0.0/25")
            .warns(RULE.id, &["overlaps"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("ipi-baremetal", "4.18", "Disabled", "Managed").is_quiet(RULE.id);
    }

    #[test]
    fn addresses_lie_in_the_provisioning_network_and_outside_its_range() {
        assert_pairs(
            RULE.id,
            "baremetal 4.18",
            Severity::Warning,
            &[
                ["~.provisioningNetworkCIDR=172.22.0.1/24", "~.provisioningNetworkCIDR=172.22.0.0/24", "host bits"],
                ["~.provisioningNetworkCIDR=fd00:9::/63", "~.provisioningNetworkCIDR=fd00:9::/64", "larger than a /64"],
                [
                    "~.provisioningDHCPRange=172.22.0.10-172.22.0.99",
                    "~.provisioningDHCPRange=172.22.0.10,172.22.0.99",
                    "is not `START,END`",
                ],
                [
                    "~.clusterProvisioningIP=172.22.1.3",
                    "~.clusterProvisioningIP=172.22.0.3",
                    "outside the provisioning network",
                ],
                [
                    "~.provisioningDHCPRange=172.22.0.10,172.22.0.99 ~.clusterProvisioningIP=172.22.0.10",
                    "~.provisioningDHCPRange=172.22.0.10,172.22.0.99 ~.clusterProvisioningIP=172.22.0.9",
                    "lies in `provisioningDHCPRange`",
                ],
            ],
        );
    }

    #[test]
    fn without_a_provisioning_network_they_lie_in_the_machine_network() {
        let with = |address| {
            edited("ipi-baremetal", "4.18", "Disabled", &format!("Disabled\n    clusterProvisioningIP: {address}"))
        };
        with("172.22.0.3").warns(RULE.id, &["outside the machine network"]);
        with("10.62.0.9").is_quiet(RULE.id);
    }

    #[test]
    fn hosts_that_share_a_fault_share_a_finding() {
        let lab =
            edited("ipi-baremetal", "4.18", "", "").replace_all("install-config.yaml", "redfish-virtualmedia", "ipmi");
        lab.finds_only(&[RULE.id]);
        assert_eq!(lab.errs(RULE.id, &["virtual media"]).labels.len(), 4);
    }
}
