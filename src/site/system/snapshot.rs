//! The facts of a running machine, as `schemas/snapshot.schema.json` describes them.
//! What could not be read is left out. Nothing here may hold a secret.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnetwork::IpNetwork;
use serde::{Deserialize, Serialize};

/// Raised with every change that an older reader would refuse or misread.
pub const VERSION: u64 = 1;
pub const VERSION_KEY: &str = "preshift_snapshot";

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {
    pub preshift_snapshot: u64,
    pub role: Purpose,
    pub hostname: Option<String>,
    pub cpu: Option<Cpu>,
    pub kvm: Option<Kvm>,
    pub memory_bytes: Option<u64>,
    /// Under /var, or for a hypervisor in the folder of its images.
    pub free_bytes: Option<u64>,
    /// None if the routing table could not be read.
    pub interfaces: Option<Vec<Link>>,
    #[serde(default)]
    pub name_servers: Vec<IpAddr>,
    #[serde(default)]
    pub search_domains: Vec<String>,
    pub ip_forward: Option<bool>,
    pub ip_forward_at_boot: Option<Configured>,
    pub ip_forward_on_reload: Option<Configured>,
    /// A value that only a shell could work out is None.
    #[serde(default)]
    pub proxy_variables: BTreeMap<String, Option<String>>,
    pub fips: Option<bool>,
    pub selinux: Option<String>,
    pub haproxy_connect_any: Option<bool>,
    /// Only those that `policies/system.toml` names, as for the units.
    pub daemons: Option<Vec<String>>,
    #[serde(default)]
    pub enabled_units: Vec<String>,
    pub listening_tcp_ports: Option<Vec<u16>>,
    pub firewall: Option<Firewall>,
}

/// What a machine is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    Hypervisor,
    LoadBalancer,
    Bastion,
    /// Of OpenShift 3.
    Node,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cpu {
    pub count: u64,
    /// Separated by spaces. Only x86 has them.
    pub flags: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kvm {
    pub loaded: bool,
    pub nested: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub name: String,
    pub mac: Option<String>,
    pub addresses: Vec<IpNetwork>,
    pub dhcp: Option<bool>,
    pub nm_controlled: Option<bool>,
    pub default_route: Option<DefaultRoute>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DefaultRoute {
    pub gateway: Option<IpAddr>,
    pub metric: u32,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Configured {
    pub value: bool,
    pub file: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Firewall {
    pub program: String,
    /// The first and last port of each range that some rule lets in.
    pub open_tcp_ports: Vec<(u16, u16)>,
}

impl Cpu {
    pub fn has(&self, flag: &str) -> Option<bool> {
        Some(self.flags.as_ref()?.split(' ').any(|own| own == flag))
    }
}
