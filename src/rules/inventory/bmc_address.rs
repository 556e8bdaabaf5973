//! The addresses by which the hub powers hosts and mounts their image.

use rustc_hash::FxHashMap;

use super::fleet::fleet;
use crate::finding::{Finding, Severity};
use crate::formats::url::BmcAddress;
use crate::infer::Install;
use crate::policy::agent::AGENT;
use crate::policy::installer::{BmcScheme, INSTALLER};
use crate::rules::{Check, Checked, Rule};
use crate::site::fleet::bmc_identity;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/bmc-address",
    severity: Severity::Error,
    summary: "A host's BMC address has an unknown scheme, cannot boot the host as asked, or belongs to another host \
        too.",
    explanation: "A ClusterInstance is accepted with any address, and the BareMetalHost made from it is then refused. IPMI \
        cannot switch Secure Boot on. A scheme without virtual media is a warning: it works only if the hub has \
        a provisioning network.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(fleet) = fleet(install) else { return Ok(()) };
    let mut seen = FxHashMap::default();
    for (host, address) in fleet.hosts.iter().filter_map(|host| Some((host, host.bmc.as_ref()?))) {
        let bmc = BmcAddress::new(&address.value);
        let written = bmc.scheme();
        let is_further = AGENT.fleet.further_bmc_schemes.contains(&bmc.driver);
        let further = is_further.then_some(BmcScheme { virtual_media: true, secure_boot: true });
        let twin = seen.insert(bmc_identity(&address.value), (host, address.span));
        let finding = match (INSTALLER.bmc.scheme(&address.value).or(further), host.secure_boot, twin) {
            (None, ..) => {
                let meant = spelling::nearest(bmc.driver.split('+').next().unwrap_or(written), INSTALLER.bmc.schemes.iter().map(String::as_str));
                let label = meant.map_or_else(|| "no driver has this name".to_owned(), |meant| format!("did you mean `{meant}`?"));
                Finding::error(format!("there is no BMC scheme `{written}`"), address.span, label)
                    .help("The hub refuses the BareMetalHost: `Unknown BMC type`. Most servers take `redfish-virtualmedia://`.")
            }
            (_, _, Some((other, first))) => {
                Finding::error(format!("{} and {} have the same BMC", other.name, host.name), address.span, format!("this is {}", host.name))
                    .label(first, format!("this is {}", other.name))
                    .help("One machine would be booted twice, and the other never. Give each host its own address.")
            }
            (Some(BmcScheme { secure_boot: false, .. }), Some(mode), _) => {
                Finding::error(format!("the BMC scheme `{written}` cannot switch Secure Boot on"), address.span, "this driver does not support it")
                    .label(mode, "it is asked for here")
                    .help("The hub refuses the BareMetalHost. Use a Redfish scheme, or `bootMode: UEFI`.")
            }
            (Some(BmcScheme { virtual_media: false, .. }), ..) => {
                Finding::warning(format!("the BMC scheme `{written}` cannot mount the discovery image"), address.span, "this driver boots from the network")
                    .help("It works only if the hub has a provisioning network that reaches the host. Use a `-virtualmedia` scheme.")
            }
            _ => continue,
        };
        findings.push(finding.merging());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const TOWER: &str = "clusters/tower.yaml";
    const HOSTS: &str = "clusters/yard/hosts.yaml";

    const SCHEME: &str = "redfish-virtualmedia";

    #[test]
    fn the_scheme_must_exist_and_mount_media() {
        Lab::example("fleet")
            .replace(TOWER, SCHEME, "redfish-virtual-media")
            .errs(RULE.id, &["did you mean `redfish-virtualmedia`"]);
        Lab::example("fleet").replace_all(HOSTS, SCHEME, "redfish").finds_only(&[RULE.id]);
        Lab::example("fleet").replace(TOWER, SCHEME, "redfish-uefihttp+https").is_clean();
    }

    #[test]
    fn ipmi_has_no_secure_boot() {
        let lab = Lab::example("fleet").replace(TOWER, "role: master", "role: master\n    bootMode: UEFISecureBoot");
        lab.is_clean();
        lab.replace(TOWER, SCHEME, "ipmi").errs(RULE.id, &["Secure Boot"]);
    }

    #[test]
    fn one_bmc_may_serve_several_systems() {
        let at = |path| Lab::example("fleet").replace(HOSTS, "10.59.0.32/redfish/v1/Systems/1", path);
        at("10.59.0.31:443/redfish/v1/Systems/1/").errs(RULE.id, &["n1 and n2"]);
        at("10.59.0.31/redfish/v1/Systems/2").is_clean();
    }
}
