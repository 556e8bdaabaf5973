use super::judge::{Judge, refusal};
use crate::finding::Severity;
use crate::rules::{Check, Rule};
use crate::site::install_config::{Field, InstallConfig};

pub const RULE: Rule = Rule {
    id: "config/provider-settings",
    severity: Severity::Error,
    summary: "Settings of Nutanix, libvirt or a cloud are incomplete or contradict each other.",
    explanation: "An existing network is named together with its subnets, a former key agrees with the one that replaced it, \
        and zones lie in the region. What only the provider knows, such as whether a region or a subnet exists, is \
        not checked.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let Some(platform) = config.platform() else { return };
    match platform.name {
        "aws" => {
            if platform.at("subnets").is_set() && platform.at("vpc.subnets").is_set() {
                judge.refuse(platform.at("subnets"), "both `subnets` and `vpc.subnets` are set", "Keep `vpc.subnets`.");
            }
            if platform.at("hostedZone").is_set() && platform.at("vpc.subnets").is_missing() {
                judge.require(platform, "`aws` has `hostedZone` and", &["subnets"]);
            }
            zones(judge, config, platform);
        }
        "azure" => azure(judge, config, platform),
        "gcp" => {
            judge.require_together(platform, &["network", "controlPlaneSubnet", "computeSubnet"]);
            if platform.at("networkProjectID").is_set() {
                judge.require(platform, "`gcp` has `networkProjectID` and", &["network"]);
            }
            zones(judge, config, platform);
        }
        "ibmcloud" => judge.require_together(platform, &["vpcName", "controlPlaneSubnets", "computeSubnets"]),
        "openstack" => {
            for (former, present) in
                [("lbFloatingIP", "apiFloatingIP"), ("computeFlavor", "defaultMachinePlatform.type")]
            {
                if platform.at(former).text().zip(platform.at(present).text()).is_some_and(|(old, new)| old != new) {
                    judge.refuse(
                        platform.at(former),
                        format!("`{former}` differs from `{present}`"),
                        "Remove the former.",
                    );
                }
            }
        }
        "nutanix" => nutanix(judge, platform),
        "libvirt" if platform.at("URI").text().is_some_and(|uri| !uri.contains(":/")) => {
            judge.refuse(
                platform.at("URI"),
                "the libvirt `URI` has no scheme",
                "Write it as in qemu+tcp://HOST/system.",
            );
        }
        _ => {}
    }
}

fn zones(judge: &mut Judge<'_>, config: &InstallConfig, platform: Field<'_>) {
    let Some(region) = platform.at("region").spanned() else { return };
    let pools =
        config.pools().map(|pool| pool.at("platform").at(platform.name)).chain([platform.at("defaultMachinePlatform")]);
    for zone in pools.flat_map(|pool| pool.at("zones").items()).filter_map(Field::spanned) {
        if !zone.value.starts_with(region.value) {
            let message = format!("the zone {} is not in the region {}", zone.value, region.value);
            judge.report(
                refusal(message, zone.span, "the zone", "Use zones of that region.").label(region.span, "the region"),
            );
        }
    }
}

fn azure(judge: &mut Judge<'_>, config: &InstallConfig, platform: Field<'_>) {
    if config.at("publish").text_or("External").is_some_and(|publish| publish != "Internal") {
        judge.require(platform, "a public cluster on Azure", &["baseDomainResourceGroupName"]);
    }
    let subnets: &[&str] = if platform.at("subnets").is_set() { &[] } else { &["controlPlaneSubnet", "computeSubnet"] };
    judge.require_together(platform, &[&["virtualNetwork", "networkResourceGroupName"], subnets].concat());
    if platform.at("outboundType").is("UserDefinedRouting") {
        judge.require(platform, "`azure` has user-defined routing and", &["virtualNetwork"]);
    }
    match platform.at("cloudName").text_or("AzurePublicCloud") {
        Some("AzureStackCloud") => judge.require(platform, "Azure Stack Hub", &["armEndpoint"]),
        Some(_) if platform.at("armEndpoint").is_set() => {
            judge.refuse(platform.at("armEndpoint"), "`armEndpoint` is only for Azure Stack Hub", "Remove it.");
        }
        _ => {}
    }
}

fn nutanix(judge: &mut Judge<'_>, platform: Field<'_>) {
    for element in platform.at("prismElements").items() {
        judge.require(element, "the Prism Element", &["endpoint.address", "endpoint.port"]);
    }
    for domain in platform.at("failureDomains").items() {
        for container in domain.at("storageContainers").items() {
            judge.require(container, "a storage container", &["referenceName", "uuid"]);
        }
        for image in domain.at("dataSourceImages").items() {
            judge.require(image, "a data source image", &["referenceName", image.at("uuid").or(image.at("name")).name]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("cloud-aws", "4.18", "eu-west-1a", "us-east-1a").errs(RULE.id, &["region"]);
        edited(
            "cloud-aws",
            "4.18",
            "  aws:\n    region: eu-west-1\n    defaultMachinePlatform:\n      zones: [eu-west-1a, eu-west-1b]\n",
            "  azure: {region: r}\n",
        )
        .errs(RULE.id, &["baseDomainResourceGroupName"]);
        edited(
            "cloud-aws",
            "4.18",
            "  aws:\n    region: eu-west-1\n    defaultMachinePlatform:\n      zones: [eu-west-1a, eu-west-1b]\n",
            "  gcp: {region: r, network: n}\n",
        )
        .errs(RULE.id, &["computeSubnet"]);
        edited(
            "cloud-aws",
            "4.18",
            "  aws:\n    region: eu-west-1\n    defaultMachinePlatform:\n      zones: [eu-west-1a, eu-west-1b]\n",
            "  ibmcloud: {region: r, vpcName: n}\n",
        )
        .errs(RULE.id, &["computeSubnets"]);
        edited(
            "cloud-aws",
            "4.18",
            "  aws:\n    region: eu-west-1\n    defaultMachinePlatform:\n      zones: [eu-west-1a, eu-west-1b]\n",
            "  openstack: {lbFloatingIP: 10.1.1.1, apiFloatingIP: 10.1.1.2}\n",
        )
        .errs(RULE.id, &["differs"]);
        edited("cloud-aws", "4.18", "  aws:\n    region: eu-west-1\n    defaultMachinePlatform:\n      zones: [eu-west-1a, eu-west-1b]\n", "  nutanix:\n    prismCentral: {endpoint: {address: pc.test, port: 9440}, username: u, password: p}\n    subnetUUIDs: [a]\n    prismElements: [{uuid: b}]\n").errs(RULE.id, &["endpoint"]);
        edited(
            "cloud-aws",
            "4.12",
            "  aws:\n    region: eu-west-1\n    defaultMachinePlatform:\n      zones: [eu-west-1a, eu-west-1b]\n",
            "  libvirt: {URI: host}\n",
        )
        .errs(RULE.id, &["scheme"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("cloud-aws", "4.18", "  aws:\n    region: eu-west-1\n    defaultMachinePlatform:\n      zones: [eu-west-1a, eu-west-1b]\n", "  nutanix:\n    prismCentral: {endpoint: {address: pc.test, port: 9440}, username: u, password: p}\n    subnetUUIDs: [a]\n    prismElements: [{uuid: b, endpoint: {address: pe.test, port: 9440}}]\n").is_quiet(RULE.id);
        edited(
            "cloud-aws",
            "4.18",
            "  aws:\n    region: eu-west-1\n    defaultMachinePlatform:\n      zones: [eu-west-1a, eu-west-1b]\n",
            "  gcp: {region: r}\n",
        )
        .is_quiet(RULE.id);
    }
}
