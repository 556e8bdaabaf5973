use super::validator::{Validator, refusal, runs_ovn};
use crate::finding::{Finding, Severity};
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::cluster::{Cluster, Purpose, Subnet};
use crate::site::install_config::InstallConfig;
use crate::source::Spanned;
use crate::source::spelling::nearest;

pub const RULE: Rule = Rule {
    id: "config/network-type",
    severity: Severity::Error,
    summary: "The network plugin cannot be installed, or does not go with other settings.",
    explanation: "OpenShiftSDN and Kuryr are refused from 4.15, and OpenShiftSDN never had IPv6. The installer takes \
        any other name for a third-party plugin, so it accepts a misspelt `OVNKubernetes`, and the cluster is left \
        without a network. That is a warning. `clusterNetworkMTU` and `ovnKubernetesConfig` need OVN-Kubernetes.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::cluster(install, findings, check)),
};

const OVN: &str = "OVNKubernetes";
const SDN: &str = "OpenShiftSDN";
const USE_OVN: &str = "Write `networkType: OVNKubernetes`.";

fn check(validator: &mut Validator<'_>, cluster: &Cluster) {
    let is_ovn = runs_ovn(validator.install, cluster).ever();
    if let Some(kind) = &cluster.network_type {
        plugin(validator, cluster, kind.as_ref().map(String::as_str), is_ovn);
    } else if let Some(subnet) = ipv6_services(cluster).filter(|_| takes_sdn_by_default(validator)) {
        let message = "the default network plugin of this release, OpenShiftSDN, has no IPv6";
        validator.report(refusal(message, subnet.span, subnet.caption(), USE_OVN));
    }
    let Some(config) = validator.install_config() else { return };
    let (mtu, settings) = (config.at("networking.clusterNetworkMTU"), config.at("networking.ovnKubernetesConfig"));
    let is_other = !is_ovn && cluster.network_type.is_some();
    if settings.is_set() && is_other {
        validator.refuse(settings, "`ovnKubernetesConfig` is set for another network plugin", "Remove it.");
    }
    if is_other && mtu.integer().is_some_and(|mtu| mtu != 0) && !validator.has_reported(mtu) {
        validator.refuse(mtu, "`clusterNetworkMTU` needs OVN-Kubernetes", USE_OVN);
    }
}

fn ipv6_services(cluster: &Cluster) -> Option<Subnet> {
    cluster.subnets_for(Purpose::Services).find(|subnet| subnet.network.is_ipv6())
}

/// OKD, and a single node that bootstraps in place, took OVN-Kubernetes earlier.
fn takes_sdn_by_default(validator: &Validator<'_>) -> bool {
    let is_left_out = |config: &InstallConfig| {
        !config.at("networking.networkType").is_unknown() && !config.at("bootstrapInPlace").is_set()
    };
    !validator.during(INSTALLER.releases.ovn_by_default).ever()
        && !validator.install.releases.is_okd()
        && validator.install_config().is_some_and(is_left_out)
}

fn plugin(validator: &mut Validator<'_>, cluster: &Cluster, kind: Spanned<&str>, is_ovn: bool) {
    let releases = &INSTALLER.releases;
    let (name, span) = (kind.value, kind.span);
    let is_single = cluster.control_plane.is_some_and(|replicas| replicas.value == 1);
    if let Some(subnet) = ipv6_services(cluster).filter(|_| name == SDN) {
        validator.report(
            refusal("OpenShiftSDN has no IPv6", span, "IPv4 only", USE_OVN).label(subnet.span, subnet.caption()),
        );
    } else if matches!(name, SDN | "Kuryr") {
        let message = format!("networkType {name} cannot be installed on {}", releases.retired_network_types);
        validator.report_in(releases.retired_network_types, refusal(message, span, "no longer supported", USE_OVN));
        if name == SDN && validator.during(releases.sdn_deprecated).always() {
            validator.report(if is_single {
                refusal("OpenShiftSDN cannot be installed on a single node", span, "not supported", USE_OVN)
            } else {
                Finding::note("OpenShiftSDN is deprecated", span, "this is the last release that installs it")
                    .help(format!("The cluster would have to migrate before it can be updated to 4.17. {USE_OVN}"))
            });
        }
    } else if !is_ovn && let Some(meant) = nearest(name, [OVN, SDN]) {
        validator.report(
            Finding::warning(
                format!("networkType {name} names no known plugin"),
                span,
                "this is taken for a third party's plugin",
            )
            .help(format!("No network would be deployed, and the nodes would stay NotReady. Did you mean `{meant}`?")),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited};

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.15", "OVNKubernetes", "OpenShiftSDN").errs(RULE.id, &["4.15"]);
        edited("ipv6-only", "4.14", "OVNKubernetes", "OpenShiftSDN").errs(RULE.id, &["IPv6"]);
        edited("ipv6-only", "4.11", "networkType: OVNKubernetes", "").errs(RULE.id, &["default", "IPv6"]);
        edited("upi-bind", "4.14", "OVNKubernetes", "OpenShiftSDN").notes(RULE.id, &["deprecated"]);
        edited("upi-bind", "4.18", "OVNKubernetes", "OVNKubernets").warns(RULE.id, &["OVNKubernetes"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.13", "OVNKubernetes", "OpenShiftSDN").is_quiet(RULE.id);
        edited("ipv6-only", "4.12", "networkType: OVNKubernetes", "").is_quiet(RULE.id);
        edited("upi-bind", "4.18", "OVNKubernetes", "Cilium").is_quiet(RULE.id);
    }

    #[test]
    fn settings_of_ovn_need_that_plugin() {
        assert_pairs(
            RULE.id,
            "aws 4.18",
            Severity::Error,
            &[
                [
                    "networking.networkType=Cilium networking.ovnKubernetesConfig.ipv4.internalJoinSubnet=100.65.0.0/16",
                    "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet=100.65.0.0/16",
                    "for another network plugin",
                ],
                [
                    "networking.networkType=Cilium networking.clusterNetworkMTU=1400",
                    "networking.clusterNetworkMTU=1400",
                    "needs OVN-Kubernetes",
                ],
            ],
        );
    }

    #[test]
    fn a_running_cluster_may_have_been_installed_earlier() {
        let lab = edited("upi-bind", "4.16", "OVNKubernetes", "OpenShiftSDN");
        let lab = lab.phase(crate::settings::Phase::Running);
        lab.warns(RULE.id, &["earlier release"]);
        assert!(lab.check().findings.iter().all(|finding| finding.severity != crate::finding::Severity::Error));
    }
}
