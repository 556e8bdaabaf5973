use super::validator::{Validator, refusal, runs_ovn};
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::cluster::{Cluster, Purpose, Subnet};
use crate::source::Spanned;

pub const RULE: Rule = Rule {
    id: "config/invalid-subnet",
    severity: Severity::Error,
    summary: "A machine, pod or service network has an address or size that the installer refuses.",
    explanation: "A subnet must have no host bits set, and must not be `0.0.0.0` or `::`. A service network may be no \
        larger than a /12, or a /108 in IPv6. Each `clusterNetwork` entry that you write needs its own `hostPrefix`. \
        That must be at least the prefix length of its network, and must be 64 in IPv6.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::cluster(install, findings, check)),
};

const SHORTEST_SERVICE_PREFIX: (u8, u8) = (12, 108);
const IPV6_HOST_PREFIX: u8 = 64;

fn check(validator: &mut Validator<'_>, cluster: &Cluster) {
    for subnet in cluster.subnets() {
        address(validator, subnet);
    }
    host_prefixes(validator, cluster);
    let Some(config) = validator.install_config() else { return };
    let is_built_in = |kind: &str| kind == "OpenShiftSDN" || runs_ovn(validator.install, cluster).always();
    let needs_prefix = cluster
        .network_type
        .as_ref()
        .map_or_else(|| !config.at("networking.networkType").is_unknown(), |kind| is_built_in(&kind.value));
    for entry in config.pod_networks().items() {
        let prefix = entry.at("hostPrefix");
        let is_unset = entry.at("hostSubnetLength").integer_or(0) == Some(0);
        match prefix.integer_or(0) {
            Some(0) if is_unset && needs_prefix => {
                validator.refuse(
                    prefix,
                    "a cluster network has no `hostPrefix`",
                    "Add `hostPrefix: 23`, or 64 for IPv6.",
                );
            }
            Some(length @ ..0) => {
                validator.refuse(prefix, format!("`hostPrefix` cannot be {length}"), "Write 23, or 64 for IPv6.")
            }
            Some(256..) if entry.at("cidr").network().value.is_some_and(|network| network.is_ipv6()) => {
                validator.refuse(prefix, "an IPv6 `hostPrefix` must be 64", "Write 64.");
            }
            _ => {}
        }
    }
}

fn address(validator: &mut Validator<'_>, subnet: Subnet) {
    let network = subnet.network;
    let shortest = if network.is_ipv4() { SHORTEST_SERVICE_PREFIX.0 } else { SHORTEST_SERVICE_PREFIX.1 };
    let (fault, remedy) = if network.ip().is_unspecified() {
        ("has no address", "Name the subnet itself.".to_owned())
    } else if network.ip() != network.network() {
        ("has host bits set", format!("Write {}/{}.", network.network(), network.prefix()))
    } else if subnet.purpose == Purpose::Services && network.prefix() < shortest {
        ("is too large", format!("Use a prefix length of at least {shortest}."))
    } else {
        return;
    };
    validator.report(refusal(format!("{subnet} {fault}"), subnet.span, format!("this {fault}"), remedy));
}

fn host_prefixes(validator: &mut Validator<'_>, cluster: &Cluster) {
    let mut first_ipv4: Option<Spanned<u8>> = None;
    for pods in &cluster.pod_networks {
        let (Some(prefix), network) = (pods.host_prefix, pods.network.value) else { continue };
        let length = prefix.value;
        if length < network.prefix() {
            let message = format!("`hostPrefix: {length}` gives each node more than all of {network}");
            let finding =
                refusal(message, prefix.span, "each node's share", "Use a longer `hostPrefix` or a larger network.");
            validator.report(finding.label(pods.network.span, "the whole network"));
        } else if network.is_ipv6() && length != IPV6_HOST_PREFIX {
            validator.report(refusal(
                format!("`hostPrefix` is {length} for {network}"),
                prefix.span,
                "IPv6 needs 64",
                "Write 64.",
            ));
        } else if network.is_ipv4() && first_ipv4.get_or_insert(prefix).value != length {
            let finding = refusal(
                "the IPv4 cluster networks differ in `hostPrefix`",
                prefix.span,
                "this one differs",
                "Use one length.",
            );
            let finding = finding.label(first_ipv4.map(|first| first.span), "the first `hostPrefix`");
            validator.report_in(INSTALLER.releases.same_host_prefix, finding);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited};

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "10.30.0.0/24", "10.30.0.1/24").errs(RULE.id, &["10.30.0.0/24"]);
        edited("upi-bind", "4.18", "hostPrefix: 23", "").errs(RULE.id, &["hostPrefix"]);
        edited("ipv6-only", "4.18", "hostPrefix: 64", "hostPrefix: 60").errs(RULE.id, &["64"]);
        edited("upi-bind", "4.18", "172.30.0.0/16", "10.32.0.0/11").errs(RULE.id, &["too large"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "172.30.0.0/16", "10.32.0.0/12").is_quiet(RULE.id);
    }

    #[test]
    fn each_mistake_is_told_from_its_correction() {
        assert_pairs(
            RULE.id,
            "none 4.19",
            Severity::Error,
            &[
                [
                    r#"networking.clusterNetwork.0={"cidr":"fd01::/48","hostPrefix":256}"#,
                    r#"networking.clusterNetwork.0={"cidr":"fd01::/48","hostPrefix":64}"#,
                    "must be 64",
                ],
                [
                    r#"networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":-1}"#,
                    r#"networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":23}"#,
                    "cannot be -1",
                ],
                ["networking.machineNetwork.0.cidr=0.0.0.0/8", "", "has no address"],
                [
                    r#"networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":13}"#,
                    r#"networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":14}"#,
                    "more than all of",
                ],
                [
                    r#"networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":23} networking.clusterNetwork.1={"cidr":"10.132.0.0/14","hostPrefix":24}"#,
                    r#"networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":23} networking.clusterNetwork.1={"cidr":"10.132.0.0/14","hostPrefix":23}"#,
                    "differ in `hostPrefix`",
                ],
            ],
        );
    }
}
