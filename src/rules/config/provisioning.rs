use std::net::IpAddr;

use rustc_hash::FxHashSet;

use super::judge::Judge;
use crate::finding::{Finding, Severity};
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::Mac;
use crate::site::cluster::{Cluster, Purpose};
use crate::site::install_config::syntax::Format;
use crate::site::install_config::{Field, InstallConfig};

pub const RULE: Rule = Rule {
    id: "config/provisioning",
    severity: Severity::Error,
    summary: "A BMC or provisioning setting loads, and stops `create cluster`.",
    explanation: "The installer checks BMCs, the provisioning network and the static bootstrap address only when it starts \
        to provision, so `create manifests` passes and these are warnings. An agent install checks them at once if \
        a host has a BMC address, and there they are errors.",
    follows_from: &["config/baremetal-hosts"],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

/// A field, and what is wrong with it as a clause.
type Faults<'a> = Vec<(Field<'a>, String)>;

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let platform = config.at("platform.baremetal");
    let has_bmc = platform.at("hosts").items().any(|host| host.at("bmc.address").is_set());
    if !platform.is_set() || (judge.is_agent() && !has_bmc) {
        return;
    }
    let former = if platform.at("provisioningDHCPExternal").is_true() { "Unmanaged" } else { "Managed" };
    let mode = platform.at("provisioningNetwork").text_or(former);
    let mut faults = Faults::new();
    controllers(platform, mode, &mut faults);
    match mode {
        Some("Disabled") => without_network(judge.cluster, platform, &mut faults),
        Some(mode) => network(judge.cluster, platform, mode, &mut faults),
        None => {}
    }
    if !judge.is_agent() {
        bootstrap(platform, &mut faults);
    }
    let is_at_load = judge.is_agent() && judge.during(INSTALLER.releases.agent_provisioning).always();
    // Hosts that share a fault share a finding.
    faults.sort_by(|a, b| a.1.cmp(&b.1));
    for same in faults.chunk_by(|a, b| a.1 == b.1) {
        let (field, message) = &same[0];
        let finding = Finding::new(Severity::error_if(is_at_load), message, field.span(), field.name)
            .labels(same.iter().map(|(field, _)| (field.span(), field.name)))
            .help("openshift-install stops at this before it boots any machine. Correct the value.");
        judge.report(finding);
    }
}

fn controllers<'a>(platform: Field<'a>, mode: Option<&str>, faults: &mut Faults<'a>) {
    let mut seen = FxHashSet::default();
    for host in platform.at("hosts").items() {
        let (address, mac) = (host.at("bmc.address"), host.at("bootMACAddress"));
        if ["bmc.address", "bmc.username", "bmc.password"].iter().any(|key| host.at(key).is_missing()) {
            faults.push((host.at("bmc"), "a host lacks its BMC's address, username or password".to_owned()));
        }
        if let Some(text) = mac.text().filter(|text| text.parse::<Mac>().is_err()) {
            faults.push((mac, format!("`{text}` is not a MAC address")));
        }
        let Some(url) = address.text() else { continue };
        let fault = match INSTALLER.bmc.scheme(url) {
            _ if !seen.insert(url) => "two hosts have the same BMC address",
            None => "a BMC address has a scheme that no driver knows",
            Some(driver) if mode == Some("Disabled") && !driver.virtual_media => {
                "without a provisioning network, a BMC needs a virtual media scheme such as redfish-virtualmedia"
            }
            Some(_) => continue,
        };
        faults.push((address, fault.to_owned()));
    }
}

fn addresses(platform: Field<'_>) -> [Field<'_>; 2] {
    [platform.at("clusterProvisioningIP").or(platform.at("provisioningHostIP")), platform.at("bootstrapProvisioningIP")]
}

fn without_network<'a>(cluster: &Cluster, platform: Field<'a>, faults: &mut Faults<'a>) {
    let machines = &cluster.machine_networks;
    for field in addresses(platform).into_iter().filter(|_| !machines.is_empty()) {
        if let Some(address) =
            field.address().value.filter(|&address| !machines.iter().any(|own| own.value.contains(address)))
        {
            faults.push((field, format!("the provisioning address {address} is outside the machine network")));
        }
    }
}

fn network<'a>(cluster: &Cluster, platform: Field<'a>, mode: &str, faults: &mut Faults<'a>) {
    let field = platform.at("provisioningNetworkCIDR");
    let Some(network) = field.network().value.or(field.is_missing().then_some(INSTALLER.subnets.provisioning)) else {
        return;
    };
    if network.ip() != network.network() {
        faults.push((field, format!("the provisioning network {network} has host bits set")));
    } else if mode == "Managed" && network.is_ipv6() && network.prefix() < 64 {
        faults.push((field, format!("the provisioning network {network} is larger than a /64")));
    }
    if let Some(machines) = cluster.subnets_for(Purpose::Machines).find(|subnet| subnet.overlaps(network)) {
        faults.push((field, format!("the provisioning network {network} overlaps {machines}")));
    }
    let range = platform.at("provisioningDHCPRange");
    let ends = range.text().and_then(|text| text.split_once(','));
    let ends = ends.and_then(|(first, last)| first.parse::<IpAddr>().ok().zip(last.parse::<IpAddr>().ok()));
    if range.text().is_some() && !ends.is_some_and(|(first, last)| network.contains(first) && network.contains(last)) {
        faults.push((range, format!("`provisioningDHCPRange` is not `START,END` within {network}")));
    }
    for field in addresses(platform).into_iter().chain([platform.at("provisioningNetworkGateway")]) {
        let Some(address) = field.address().value else { continue };
        if !network.contains(address) {
            faults.push((field, format!("{address} is outside the provisioning network {network}")));
        } else if ends.is_some_and(|(first, last)| (first..=last).contains(&address)) {
            faults.push((field, format!("{address} lies in `provisioningDHCPRange`")));
        }
    }
}

fn bootstrap<'a>(platform: Field<'a>, faults: &mut Faults<'a>) {
    let macs = [platform.at("externalMACAddress"), platform.at("provisioningMACAddress")];
    for mac in macs
        .into_iter()
        .filter(|mac| mac.text().is_some_and(|text| !text.parse().is_ok_and(|Mac(bytes)| bytes[0] & 1 == 0)))
    {
        faults.push((mac, format!("`{}` is not a unicast MAC address", mac.name)));
    }
    if macs[0].text().is_some_and(|text| macs[1].is(text)) {
        faults.push((macs[1], "the bootstrap machine has the same MAC on both bridges".to_owned()));
    }
    let (address, gateway) = (platform.at("bootstrapExternalStaticIP"), platform.at("bootstrapExternalStaticGateway"));
    let has_server = platform.at("bootstrapExternalStaticDNS").is_set();
    if (address.is_set() || gateway.is_set() || has_server) && (address.is_missing() || gateway.is_missing()) {
        faults.push((
            address.or(gateway),
            "a static bootstrap address needs its address, gateway and DNS together".to_owned(),
        ));
    }
    for image in [platform.at("bootstrapOSImage"), platform.at("clusterOSImage")] {
        let digest = |url: &'a str| url.split(['?', '&']).find_map(|part| part.strip_prefix("sha256="));
        if image
            .text()
            .is_some_and(|url| !url.starts_with("http") || digest(url).is_none_or(|digest| digest.len() != 64))
        {
            faults.push((image, format!("`{}` is not an HTTP URL with a `sha256=` of 64 digits", image.name)));
        }
    }
    if platform.at("libvirtURI").text().is_some_and(|uri| !uri.contains(":/")) {
        faults.push((platform.at("libvirtURI"), "`libvirtURI` has no scheme".to_owned()));
    }
    for server in platform.at("additionalNTPServers").items() {
        if let Some(text) = server.text().filter(|text| !Format::Host.accepts(text)) {
            faults.push((server, format!("the time source `{text}` is neither an address nor a DNS name")));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::{edited, for_agent};

    #[test]
    fn each_fault_is_reported() {
        edited("ipi-baremetal", "4.18", "redfish-virtualmedia", "ipmi").warns(RULE.id, &["virtual media"]);
        for_agent("ipi-baremetal", "4.18", "redfish-virtualmedia", "ipmi").errs(RULE.id, &["virtual media"]);
        edited("ipi-baremetal", "4.18", "Disabled", "Managed\n    provisioningNetworkCIDR: 10.62.0.0/25")
            .warns(RULE.id, &["overlaps"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("ipi-baremetal", "4.18", "Disabled", "Managed").is_quiet(RULE.id);
    }
}
