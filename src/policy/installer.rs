//! What `openshift-install` refuses, by release and platform.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::LazyLock;

use ipnetwork::IpNetwork;
use serde::Deserialize;

use super::releases::{Holds, Releases};
use crate::formats::url::BmcAddress;
use crate::site::install_config::InstallConfig;
use crate::site::release::ReleaseRange;
use crate::source::spelling::and_list;
use crate::source::{built_in, embedded};

pub static INSTALLER: LazyLock<Installer> = LazyLock::new(|| built_in(embedded!("policies/installer.toml")));

/// Declares a table of the policy, whose keys are its fields with hyphens.
macro_rules! tables {
    ($($(#[$doc:meta])* $table:ident { $($(#[$attribute:meta])* $field:ident: $kind:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Deserialize)]
        #[serde(rename_all = "kebab-case", deny_unknown_fields)]
        pub struct $table {
            $($(#[$attribute])* pub $field: $kind,)*
        }
    )*};
}

/// Platforms, each with the releases in which it allows something.
#[derive(Debug, Deserialize)]
pub struct Allowed(BTreeMap<String, ReleaseRange>);

impl Allowed {
    /// Whether the platform is provably not among them.
    pub fn lacks(&self, platform: Option<&str>, releases: &Releases) -> Holds {
        let lacks = |platform| self.0.get(platform).map_or(Holds::Always, |&allowing| !releases.within(allowing));
        platform.map_or(Holds::Never, lacks)
    }
}

impl Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&and_list(self.0.iter().map(|(platform, &releases)| match releases {
            ReleaseRange::ALL => platform.clone(),
            _ => format!("{platform} ({releases})"),
        })))
    }
}

tables! {
    Installer {
        releases: InForce,
        platforms: Platforms,
        subnets: Subnets,
        bmc: Bmc,
        capabilities: Capabilities,
        agent: Agent,
    }
    /// The releases in which each check, or each default, is in force.
    InForce {
        unknown_keys: Vec<ReleaseRange>,
        negative_serials: ReleaseRange,
        duplicate_keys: ReleaseRange,
        every_ssh_line: ReleaseRange,
        ovn_by_default: ReleaseRange,
        ovn_in_any_case: ReleaseRange,
        retired_network_types: ReleaseRange,
        sdn_deprecated: ReleaseRange,
        docker_bridge: ReleaseRange,
        ovn_subnets: ReleaseRange,
        same_host_prefix: ReleaseRange,
        documentation_ranges: ReleaseRange,
        podman_bridge_on_bootstrap: ReleaseRange,
        user_managed_lifts_vip_checks: ReleaseRange,
        vip_family_order: ReleaseRange,
        numeric_mtu: ReleaseRange,
        unique_zones: ReleaseRange,
        datacenter_in_vcenter: ReleaseRange,
        agent_vips: ReleaseRange,
        agent_host_prefix: ReleaseRange,
        agent_provisioning: ReleaseRange,
    }
    Platforms {
        mixed_architectures: Allowed,
        arm_workers: Allowed,
        ipv6_only: Allowed,
        dual_stack: Allowed,
        ipv6_first: Allowed,
    }
    Subnets {
        docker_bridge: IpNetwork,
        podman_bridge: IpNetwork,
        documentation: Vec<IpNetwork>,
        provisioning: IpNetwork,
        ovn: Vec<OvnSubnet>,
    }
    OvnSubnet {
        name: String,
        networks: Vec<IpNetwork>,
        releases: ReleaseRange,
        enforced: bool,
    }
    Bmc {
        schemes: Vec<String>,
        without_secure_boot: Vec<String>,
    }
    Capabilities {
        sets: Vec<CapabilitySet>,
        needs: Vec<CapabilityNeed>,
    }
    CapabilitySet {
        name: String,
        adds: Vec<String>,
    }
    /// A capability that must be enabled, unless one of the conditions narrows that.
    CapabilityNeed {
        capability: String,
        releases: ReleaseRange,
        with: Option<String>,
        when_set: Option<String>,
        #[serde(default)]
        except_on: Vec<String>,
    }
    Agent {
        control_plane: Vec<Replicas>,
    }
    Replicas {
        releases: ReleaseRange,
        replicas: Vec<u32>,
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BmcScheme {
    pub virtual_media: bool,
    pub secure_boot: bool,
}

impl Bmc {
    /// What the driver of a BMC address can do; None if there is no such driver.
    pub fn scheme(&self, address: &str) -> Option<BmcScheme> {
        let name = BmcAddress::new(address).driver;
        self.schemes.contains(&name).then(|| BmcScheme {
            virtual_media: name.ends_with("-virtualmedia"),
            secure_boot: !self.without_secure_boot.contains(&name),
        })
    }
}

impl Capabilities {
    /// None if that cannot be told.
    pub fn is_enabled(&self, config: &InstallConfig, capability: &str) -> Option<bool> {
        let baseline = config.at("capabilities.baselineCapabilitySet").text_or("vCurrent")?;
        let additional = config.at("capabilities.additionalEnabledCapabilities");
        let included = &self.sets[..=self.sets.iter().position(|set| set.name == baseline)?];
        let is_listed = included.iter().flat_map(|set| &set.adds).any(|name| name == capability)
            || additional.items().any(|name| name.is(capability));
        (is_listed || additional.is_whole()).then_some(is_listed)
    }
}
