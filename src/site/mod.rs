//! The neutral model of what is declared or observed. Every fact carries where it came from.

pub mod agent;
pub mod balancer;
pub mod boot;
pub mod certificate;
pub mod cluster;
pub mod dhcp;
pub mod dns;
pub mod fleet;
pub mod hardware;
pub mod ignition;
pub mod install_config;
pub mod inventory;
pub mod machine;
pub mod manifest;
pub mod mirror;
mod names;
pub mod observed;
pub mod openshift_ansible;
pub mod proxy;
pub mod release;
pub mod system;

use std::sync::Arc;

pub use names::{Host, Mac, Name};

use crate::finding::{Defect, Repair};
use crate::source::Span;

/// Something that we could not see, such as a missing include or a part that did not parse.
/// While a server has one, nothing can be proven absent from it.
#[derive(Clone, Debug)]
pub struct Gap {
    pub span: Span,
    /// A clause for "not checked: ...", such as "/etc/dnsmasq.d/corp.conf is not among the files".
    pub reason: String,
}

/// Why an entry does not do what it seems to.
#[derive(Clone, Debug)]
pub struct Flaw {
    /// A clause for a label, such as "a hosts file has no wildcards".
    pub reason: String,
    /// A sentence on what to write instead.
    pub remedy: String,
    pub repair: Option<Repair>,
}

/// Declares each kind of fact once, for both its owner and the sites that share it.
macro_rules! facts {
    ($($(#[$doc:meta])* $field:ident: $fact:ty,)*) => {
        /// What one file says, together with the files that it includes.
        #[derive(Debug, Default)]
        pub struct Facts {
            $($(#[$doc])* pub $field: Vec<$fact>,)*
        }

        /// The facts that belong to one cluster. A server may belong to several sites.
        #[derive(Clone, Debug, Default)]
        pub struct Site<'a> {
            $($(#[$doc])* pub $field: Vec<&'a $fact>,)*
            /// Set where a name server holds many other clusters' records: all the rest.
            pub own_records: Option<Vec<Arc<[&'a dns::Record]>>>,
        }

        impl<'a> Site<'a> {
            pub fn add(&mut self, facts: &'a Facts) {
                $(self.$field.extend(&facts.$field);)*
            }
        }
    };
}

facts! {
    defects: Defect,
    /// A site has at most one.
    clusters: cluster::Cluster,
    install_configs: install_config::InstallConfig,
    agent_configs: agent::AgentConfig,
    inventories: inventory::Inventory,
    fleet_clusters: fleet::FleetCluster,
    release_hints: release::ReleaseHint,
    name_servers: dns::NameServer,
    /// Hosts files that no name server serves, so that only their own machine sees them.
    private_hosts: dns::PrivateHosts,
    dhcp_servers: dhcp::DhcpServer,
    balancers: balancer::Balancer,
    floating_addresses: balancer::FloatingAddress,
    machines: machine::Machine,
    systems: system::System,
    ansible_versions: openshift_ansible::AnsibleVersion,
    observations: observed::Observation,
    boot_entries: boot::BootEntry,
    ignition_configs: ignition::IgnitionConfig,
    installer_states: ignition::InstallerState,
    schedulers: cluster::Scheduler,
    machine_configs: manifest::MachineConfig,
    network_manifests: manifest::NetworkManifest,
    time_settings: manifest::TimeSettings,
    image_sets: mirror::ImageSet,
    mirror_sets: mirror::MirrorSet,
    proxies: proxy::ProxySettings,
    bundles: certificate::Bundle,
    certificate_references: certificate::Reference,
    keys: certificate::PrivateKey,
}

impl<'a> Site<'a> {
    pub fn cluster(&self) -> Option<&'a cluster::Cluster> {
        self.clusters.first().copied()
    }

    /// Every record that may concern the site, flawed ones included.
    pub fn records(&self) -> impl Iterator<Item = &'a dns::Record> + '_ {
        let whole_servers = self.name_servers.iter().filter(|_| self.own_records.is_none());
        let own = self.own_records.iter().flatten().flat_map(|records| records.iter().copied());
        own.chain(whole_servers.flat_map(|server| server.records()))
    }

    pub fn reservations(&self) -> impl Iterator<Item = &'a dhcp::Reservation> + '_ {
        self.dhcp_servers.iter().flat_map(|server| &server.reservations)
    }
}

impl Flaw {
    /// The same for flaws of one kind: a remedy quotes its own values, but opens with the same words.
    pub fn kind(&self) -> String {
        self.remedy.split('`').next().unwrap_or_default().split_whitespace().take(3).collect()
    }
}
