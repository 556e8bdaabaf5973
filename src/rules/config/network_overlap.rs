use super::validator::{Validator, refusal};
use crate::finding::Severity;
use crate::rules::{Check, Rule};
use crate::site::cluster::{Cluster, Subnet};
use crate::source::SortOn;

pub const RULE: Rule = Rule {
    id: "config/network-overlap",
    severity: Severity::Error,
    summary: "Two of the machine, pod and service networks overlap.",
    explanation: "The installer refuses any overlap, within a list or across the lists. Default networks count too: if \
        `machineNetwork` is left out, it is 10.0.0.0/16. A configured `internalJoinSubnet` must also be free, and \
        large enough for every node.",
    follows_from: &["config/invalid-subnet"],
    check: Check::Site(|install, findings| Validator::cluster(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, cluster: &Cluster) {
    for (edit, other) in overlaps(cluster) {
        let finding =
            refusal(format!("{edit} overlaps {other}"), edit.span, edit.caption(), "Move one of them to a free range.");
        validator.report(finding.label(other.span, other.caption()));
    }
    let Some(field) = validator.install_config().map(|config| config.at(JOIN_SUBNET)) else { return };
    let Some(join) = field.network().value else { return };
    let nodes =
        cluster.pod_networks.iter().filter(|pods| pods.network.value.is_ipv4()).filter_map(|pods| pods.capacity());
    let nodes = nodes.fold(0, u64::saturating_add);
    // The network, broadcast and router addresses are not for nodes.
    let room = (1u64 << 32u8.saturating_sub(join.prefix())).saturating_sub(3);
    if join.ip() != join.network() || join.is_ipv6() {
        validator.refuse(
            field,
            format!("the join subnet {join} is not an IPv4 network address"),
            "Clear its host bits.",
        );
    } else if let Some(subnet) = cluster.subnets().find(|subnet| subnet.overlaps(join)) {
        let finding = refusal(
            format!("the join subnet {join} overlaps {subnet}"),
            field.span(),
            "set here",
            "Move it to a free range.",
        );
        validator.report(finding.label(subnet.span, subnet.caption()));
    } else if room <= nodes {
        let message = format!("the join subnet {join} is too small for the {nodes} nodes that the pod network allows");
        validator.refuse(field, message, "Use a shorter prefix.");
    }
}

pub const JOIN_SUBNET: &str = "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet";

/// Each subnet that lies in another, with that other; the one to edit comes first.
pub fn overlaps(cluster: &Cluster) -> Vec<(Subnet, Subnet)> {
    let mut sorted: Vec<(usize, Subnet)> = cluster.subnets().enumerate().collect();
    sorted.sort_on(|(_, subnet)| (subnet.network.network(), subnet.network.prefix()));
    let mut found = Vec::new();
    let mut widest: Option<(usize, Subnet)> = None;
    for (index, subnet) in sorted {
        match widest.filter(|(_, wide)| wide.overlaps(subnet.network)) {
            Some((position, wide)) if subnet.is_default || (position > index && !wide.is_default) => {
                found.push((wide, subnet))
            }
            Some((_, wide)) => found.push((subnet, wide)),
            None => widest = Some((index, subnet)),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited};

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "10.128.0.0/14", "10.28.0.0/14").errs(RULE.id, &["10.30.0.0/24"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "10.128.0.0/14", "10.32.0.0/14").is_quiet(RULE.id);
    }

    #[test]
    fn the_join_subnet_is_a_free_network_with_room_for_every_node() {
        assert_pairs(
            RULE.id,
            "none 4.18",
            Severity::Error,
            &[
                [
                    "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet=100.65.0.1/16",
                    "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet=100.65.0.0/16",
                    "not an IPv4 network address",
                ],
                [
                    "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet=10.30.0.0/16",
                    "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet=100.65.0.0/16",
                    "overlaps",
                ],
                [
                    "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet=100.65.0.0/23",
                    "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet=100.65.0.0/22",
                    "too small for the 512 nodes",
                ],
            ],
        );
    }
}
