use super::judge::{Judge, listing, refusal, runs_ovn};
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
    explanation: "OpenShiftSDN and Kuryr are refused from 4.15, and OpenShiftSDN never had IPv6. Any other text is taken for \
        a third-party plugin, so a near miss of `OVNKubernetes` loads and leaves the cluster without a network; \
        that is a warning. `clusterNetworkMTU` and `ovnKubernetesConfig` need OVN-Kubernetes.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::cluster(install, findings, check)),
};

const OVN: &str = "OVNKubernetes";
const SDN: &str = "OpenShiftSDN";
const USE_OVN: &str = "Write `networkType: OVNKubernetes`.";
const MTUS: std::ops::RangeInclusive<i64> = 1000..=8901;

fn check(judge: &mut Judge<'_>, cluster: &Cluster) {
    let is_ovn = runs_ovn(judge.install, cluster).ever();
    if let Some(kind) = &cluster.network_type {
        plugin(judge, cluster, kind.as_ref().map(String::as_str), is_ovn);
    } else if let Some(subnet) = ipv6_services(cluster).filter(|_| takes_sdn_by_default(judge)) {
        let message = "the default network plugin of this release, OpenShiftSDN, has no IPv6";
        judge.report(refusal(message, subnet.span, subnet.caption(), USE_OVN));
    }
    let Some(config) = judge.install_config() else { return };
    let (mtu, settings) = (config.at("networking.clusterNetworkMTU"), config.at("networking.ovnKubernetesConfig"));
    let is_other = !is_ovn && cluster.network_type.is_some();
    if settings.is_set() && is_other {
        judge.refuse(settings, "`ovnKubernetesConfig` is set for another network plugin", "Remove it.");
    }
    match mtu.integer() {
        None | Some(0) => {}
        Some(_) if judge.lacks(&INSTALLER.platforms.mtu).ever() => {
            let message = format!("`clusterNetworkMTU` is only for {}", listing(&INSTALLER.platforms.mtu));
            judge.refuse(mtu, message, "Remove it, and set the MTU in a Network manifest.");
        }
        Some(_) if is_other => judge.refuse(mtu, "`clusterNetworkMTU` needs OVN-Kubernetes", USE_OVN),
        Some(value) if !MTUS.contains(&value) => {
            let remedy = format!("It must be from {} to {}.", MTUS.start(), MTUS.end());
            judge.refuse(mtu, format!("`clusterNetworkMTU` cannot be {value}"), remedy);
        }
        Some(_) => {}
    }
}

fn ipv6_services(cluster: &Cluster) -> Option<Subnet> {
    cluster.subnets_for(Purpose::Services).find(|subnet| subnet.network.is_ipv6())
}

/// OKD, and a single node that bootstraps in place, took OVN-Kubernetes earlier.
fn takes_sdn_by_default(judge: &Judge<'_>) -> bool {
    let is_left_out = |config: &InstallConfig| {
        !config.at("networking.networkType").is_unknown() && !config.at("bootstrapInPlace").is_set()
    };
    judge.outside(INSTALLER.releases.ovn_by_default).always()
        && !judge.install.releases.is_okd()
        && judge.install_config().is_some_and(is_left_out)
}

fn plugin(judge: &mut Judge<'_>, cluster: &Cluster, kind: Spanned<&str>, is_ovn: bool) {
    let releases = &INSTALLER.releases;
    let (name, span) = (kind.value, kind.span);
    let is_single = cluster.control_plane.is_some_and(|replicas| replicas.value == 1);
    if let Some(subnet) = ipv6_services(cluster).filter(|_| name == SDN) {
        judge.report(
            refusal("OpenShiftSDN has no IPv6", span, "IPv4 only", USE_OVN).label(subnet.span, subnet.caption()),
        );
    } else if matches!(name, SDN | "Kuryr") {
        let message = format!("networkType {name} cannot be installed on {}", releases.retired_network_types);
        judge.report_in(releases.retired_network_types, refusal(message, span, "no longer supported", USE_OVN));
        if name == SDN && judge.during(releases.sdn_deprecated).always() {
            judge.report(if is_single {
                refusal("OpenShiftSDN cannot be installed on a single node", span, "not supported", USE_OVN)
            } else {
                Finding::note("OpenShiftSDN is deprecated", span, "this is the last release that installs it")
                    .help(format!("The cluster would have to migrate before it can be updated to 4.17. {USE_OVN}"))
            });
        }
    } else if let Some(meant) = nearest(name, [OVN, SDN]).filter(|_| !is_ovn) {
        judge.report(
            Finding::warning(format!("networkType {name} names no known plugin"), span, "taken for a third party's")
                .help(format!(
                    "No network would be deployed, and the nodes would stay NotReady. Did you mean `{meant}`?"
                )),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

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
}
