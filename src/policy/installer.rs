//! What `openshift-install` refuses, by release and platform.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ipnetwork::IpNetwork;
use serde::Deserialize;

use crate::site::release::ReleaseRange;

pub static INSTALLER: LazyLock<Installer> =
    LazyLock::new(|| super::built_in(include_str!("../../policies/installer.toml")));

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
pub type Allowed = BTreeMap<String, ReleaseRange>;

tables! {
    Installer {
        releases: InForce,
        platforms: Platforms,
        credentials_modes: BTreeMap<String, Vec<String>>,
        names: Names,
        subnets: Subnets,
        bmc: Bmc,
        capabilities: Capabilities,
        agent: Agent,
        gated: Vec<Gated>,
    }
    /// The releases in which each check, or each default, is in force.
    InForce {
        unknown_keys: Vec<ReleaseRange>,
        duplicate_keys: ReleaseRange,
        dotted_name: ReleaseRange,
        azure_reserved_name: ReleaseRange,
        every_ssh_line: ReleaseRange,
        two_control_plane_nodes: ReleaseRange,
        fencing_by_redfish: ReleaseRange,
        fencing_names_node: ReleaseRange,
        in_place_on_baremetal: ReleaseRange,
        ovn_by_default: ReleaseRange,
        ovn_in_any_case: ReleaseRange,
        retired_network_types: ReleaseRange,
        sdn_deprecated: ReleaseRange,
        docker_bridge: ReleaseRange,
        ovn_subnets: ReleaseRange,
        same_host_prefix: ReleaseRange,
        documentation_ranges: ReleaseRange,
        podman_bridge_on_bootstrap: ReleaseRange,
        digest_sources: ReleaseRange,
        user_managed_lifts_vip_checks: ReleaseRange,
        vip_family_order: ReleaseRange,
        baremetal_host_names: ReleaseRange,
        root_device_paths: ReleaseRange,
        numeric_mtu: ReleaseRange,
        failure_domains: ReleaseRange,
        one_vcenter: ReleaseRange,
        one_port_group: ReleaseRange,
        unique_zones: ReleaseRange,
        datacenter_in_vcenter: ReleaseRange,
        agent_vips: ReleaseRange,
        agent_host_prefix: ReleaseRange,
        agent_provisioning: ReleaseRange,
        agent_folder: ReleaseRange,
        agent_architectures: ReleaseRange,
    }
    Platforms {
        internal_publishing: Allowed,
        mixed_publishing: Allowed,
        edge_pool: Allowed,
        mtu: Allowed,
        mixed_architectures: Allowed,
        arm_workers: Allowed,
        arbiter: Allowed,
        fencing: Allowed,
        ipv6_only: Allowed,
        dual_stack: Allowed,
        ipv6_first: Allowed,
        agent: Allowed,
    }
    Names {
        longest: usize,
        without_dots: Vec<String>,
        starting_with_letter: Vec<String>,
        azure_reserved: Vec<String>,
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
        ignored: Vec<String>,
    }
    Replicas {
        releases: ReleaseRange,
        replicas: Vec<u32>,
    }
    Gated {
        paths: Vec<String>,
        value: Option<String>,
        more_than: Option<usize>,
        releases: ReleaseRange,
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
        let written = address.split_once("://").map_or("ipmi", |(scheme, _)| scheme).to_ascii_lowercase();
        let name = written.strip_suffix("+https").or(written.strip_suffix("+http")).unwrap_or(&written);
        self.schemes.iter().any(|known| known == name).then(|| BmcScheme {
            virtual_media: name.ends_with("-virtualmedia"),
            secure_boot: self.without_secure_boot.iter().all(|known| known != name),
        })
    }
}
