//! Two clusters on one network whose names give the same VRRP router ID.

use rustc_hash::FxHashMap;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::known_bad::KNOWN_BAD;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "address/router-id-taken",
    severity: Severity::Warning,
    summary: "Two clusters on one network get the same VRRP router ID.",
    explanation: "keepalived holds each VIP under a router ID, which is a checksum of the cluster's name. Up to 4.5 on \
        bare metal, and up to 4.10 elsewhere, it speaks by multicast, so two clusters with one ID elect a single \
        holder, and the VIP of the other never comes up. Rename one of them.",
    follows_from: &[],
    check: Check::BetweenSites(check),
};

fn check(installs: &[Install<'_>], findings: &mut Vec<(usize, Finding)>) {
    let mut holders = FxHashMap::default();
    for (site, install) in installs.iter().enumerate() {
        let Some(cluster) = install.cluster.filter(|cluster| cluster.user_managed_balancer.is_none()) else { continue };
        let (Some(name), Some(vip)) = (&cluster.name, cluster.vips().next()) else { continue };
        let multicast =
            if cluster.platform_name() == Some("baremetal") { KNOWN_BAD.vrrp.baremetal } else { KNOWN_BAD.vrrp.others };
        let network = cluster.machine_networks.iter().find(|own| !own.is_default && own.value.contains(vip.value));
        let (Some(network), true) = (network, install.is_release(multicast).always()) else { continue };
        let rivals = router_ids(&name.value).map(|id| (id, *holders.entry((network.value, id)).or_insert((name, vip))));
        // With the same VIP, it is this cluster or a variant of it.
        if let Some((id, (other, _))) = rivals.into_iter().find(|(_, (_, held))| held.value != vip.value) {
            let message = format!("the clusters {} and {} both get the VRRP router ID {id}", other.value, name.value);
            let finding = Finding::warning(message, name.span, "keepalived's ID follows from this name")
                .label(other.span, format!("the other cluster on {}", network.value))
                .help("While both run, a VIP of one of them would stay down. Rename one.");
            findings.push((site, finding));
        }
    }
}

/// For the API and for ingress, as `PopulateVRIDs` of baremetal-runtimecfg works them out.
fn router_ids(name: &str) -> [u8; 2] {
    let id = |suffix: &str| {
        let (low, high) = name.bytes().chain(suffix.bytes()).fold((0_u8, 0_u8), |(low, high), byte| {
            let low = low.wrapping_add(byte) % 15;
            (low, (high + low) % 15)
        });
        ((high << 4) | low) + 1
    };
    let (api, ingress) = (id("-api"), id("-ingress"));
    [api, ingress + u8::from(ingress == api)]
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn beside(name: &str, network: &str, release: &str) -> Lab {
        let config = Lab::example("ipi-vsphere").read("install-config.yaml");
        let other = config.replace("name: virt", &format!("name: {name}")).replace("0.5\n", "0.15\n");
        let other = other.replace("0.6\n", "0.16\n").replace("10.61.0.", network);
        Lab::empty().write("a/install-config.yaml", config).write("b/install-config.yaml", other).release(release)
    }

    #[test]
    fn only_multicast_on_one_network_collides() {
        // Letters that are fifteen apart count the same.
        beside("girt", "10.61.0.", "4.10").warns(RULE.id, &["virt and girt"]);
        beside("hirt", "10.61.0.", "4.10").is_quiet(RULE.id);
        beside("girt", "10.61.1.", "4.10").is_quiet(RULE.id);
        beside("girt", "10.61.0.", "4.11").is_quiet(RULE.id);
    }
}
