//! One node address or VIP in two clusters.

use std::fmt::{self, Display};
use std::net::IpAddr;

use ipnetwork::IpNetwork;
use rustc_hash::FxHashSet;

use super::clashes::{Clash, clashes, members};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Rule};
use crate::site::machine::Witness;
use crate::source::{Span, Spanned};

pub const RULE: Rule = Rule {
    id: "address/in-two-clusters",
    severity: Severity::Error,
    summary: "Two clusters of a fleet have the same node address or VIP.",
    explanation: "It is an error when the two clusters are on one network, which the files show if a DNS or DHCP \
        server inside the subnet serves both. Otherwise each cluster may lie behind a router of its own, so the whole \
        fleet gets at most one warning. It is only a note where the clusters repeat the same addresses in full, as \
        far-edge sites do.",
    follows_from: &[],
    check: Check::BetweenSites(check),
};

fn check(installs: &[Install<'_>], findings: &mut Vec<(usize, Finding)>) {
    let members = members(installs);
    let claims =
        || members.iter().flat_map(|member| addresses(&installs[member.site]).map(move |address| (member, address)));
    let mut suspected = clashes(claims());
    suspected.retain(Clash::has_two_names);
    if suspected.is_empty() {
        return;
    }
    let served = claims().filter_map(|(member, address)| {
        let server = local_server(&installs[member.site], address.value);
        server.map(move |server| (member, address.map(|address| Served { address, server })))
    });
    let mut reported = FxHashSet::default();
    for clash in clashes(served).into_iter().filter(Clash::has_two_names) {
        reported.insert(clash.later.site);
        let finding = clash
            .finding(Severity::Error, "the address")
            .label(clash.values[0].claim.value.server, "this server puts both on one network");
        findings.push((
            clash.later.site,
            finding.help(
                "Both clusters would answer for it, and connections would reach either one. Give each its own address.",
            ),
        ));
    }
    suspected.retain(|clash| !reported.contains(&clash.later.site));
    let repeats_plan = |clash: &Clash<'_, IpAddr>| {
        [clash.first, clash.later].iter().any(|member| addresses(&installs[member.site]).count() == clash.values.len())
    };
    if let Some(clash) = suspected.iter().min_by_key(|clash| repeats_plan(clash)) {
        let severity = if repeats_plan(clash) { Severity::Note } else { Severity::Warning };
        let help =
            "That is fine if each cluster lies behind a router of its own. On one network, give each its own address.";
        findings.push((clash.later.site, clash.finding(severity, "the address").help(help)));
    }
}

/// An address on the network of one server.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Served {
    address: IpAddr,
    server: Span,
}

impl Display for Served {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

fn static_addresses(install: &Install<'_>) -> impl Iterator<Item = Spanned<IpNetwork>> {
    install
        .site
        .machines
        .iter()
        .filter(|machine| machine.witness == Witness::Installer)
        .flat_map(|machine| machine.addresses())
}

fn addresses(install: &Install<'_>) -> impl Iterator<Item = Spanned<IpAddr>> {
    let vips = install.cluster.into_iter().flat_map(|cluster| cluster.vips());
    static_addresses(install).map(|address| address.map(|network| network.ip())).chain(vips)
}

/// A DNS or DHCP server of the site that lies in the subnet of an address.
fn local_server(install: &Install<'_>, address: IpAddr) -> Option<Span> {
    let stated = install.cluster.into_iter().flat_map(|cluster| &cluster.machine_networks).map(|network| network.value);
    let subnet =
        stated.chain(static_addresses(install).map(|own| own.value)).find(|subnet| subnet.contains(address))?;
    let dns = install
        .site
        .name_servers
        .iter()
        .filter_map(|server| server.addresses.iter().find(|own| subnet.contains(own.value)));
    let dhcp = install.site.dhcp_servers.iter().filter_map(|server| server.subnet_of(address));
    dns.map(|own| own.span).chain(dhcp.map(|subnet| subnet.span)).next()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const TOWER: &str = "clusters/tower.yaml";
    const CLUSTER: &str = "clusters/yard/cluster.yaml";

    fn sharing_a_vip() -> Lab {
        Lab::example("fleet").replace(CLUSTER, "10.50.0.36", "10.50.0.16").replace(
            "dnsmasq.conf",
            "10.50.0.36",
            "10.50.0.16",
        )
    }

    #[test]
    fn a_server_in_the_subnet_is_the_proof() {
        sharing_a_vip().errs(RULE.id, &["10.50.0.16", "dock", "yard", "one network"]);
        sharing_a_vip().remove("dnsmasq.conf").warns(RULE.id, &["10.50.0.16"]);
    }

    #[test]
    fn far_edge_sites_repeat_one_plan() {
        let lab = Lab::example("fleet").remove("dnsmasq.conf");
        let copy = lab.read(TOWER).replace("tower", "mast").replace(":51:", ":52:").replace("10.59.1.", "10.59.2.");
        let lab = lab.write("clusters/mast.yaml", copy).append("kustomization.yaml", "- clusters/mast.yaml\n");
        lab.is_clean();
        lab.notes(RULE.id, &["10.51.0.11"]);
    }
}
