//! All that the files of a site say.

use std::net::IpAddr;
use std::sync::Arc;

use super::observed::{Clock, Lookup, Observation, Visit};
use super::{
    agent, balancer, boot, certificate, cluster, dhcp, dns, fleet, ignition, install_config, inventory, machine,
    manifest, mirror, openshift_ansible, plan, proxy, release, system,
};
use crate::finding::Defect;
use crate::source::Spanned;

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
            /// One for each DHCP server that other clusters use too.
            pub dhcp_shares: Vec<dhcp::Share<'a>>,
        }

        impl Facts {
            /// Most lists hold one large fact, and would keep room for four.
            pub fn shrink_to_fit(&mut self) {
                $(self.$field.shrink_to_fit();)*
            }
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
    nodes_configs: agent::AgentConfig,
    inventories: inventory::Inventory,
    fleet_clusters: fleet::FleetCluster,
    release_hints: release::ReleaseHint,
    name_servers: dns::NameServer,
    /// Hosts files that no name server serves, so that only their own machine sees them.
    private_hosts: dns::PrivateHosts,
    dhcp_servers: dhcp::DhcpServer,
    idle_leases: dhcp::IdleLeases,
    balancers: balancer::Balancer,
    floating_addresses: balancer::FloatingAddress,
    machines: machine::Machine,
    plan_rows: plan::PlanRow,
    /// Those of some machine, whichever it is.
    held_addresses: Spanned<IpAddr>,
    systems: system::System,
    ansible_versions: openshift_ansible::AnsibleVersion,
    observations: Observation,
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
    /// Each holds the certificate that a CA would issue for a request, if it added nothing.
    signing_requests: certificate::Bundle,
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

    /// Every reservation that may concern the site.
    pub fn reservations(&self) -> impl Iterator<Item = &'a dhcp::Reservation> + '_ {
        self.dhcp_servers.iter().flat_map(|server| self.reservations_on(server))
    }

    pub fn reservations_on(&self, server: &'a dhcp::DhcpServer) -> impl Iterator<Item = &'a dhcp::Reservation> + '_ {
        let share = self.share_of(server);
        let whole = if share.is_some() { &[][..] } else { &server.reservations };
        share.into_iter().flat_map(|share| share.reservations.iter().copied()).chain(whole)
    }

    /// The subnets of a server that may concern the site.
    pub fn subnets_on(&self, server: &'a dhcp::DhcpServer) -> impl Iterator<Item = &'a dhcp::Subnet> + '_ {
        let share = self.share_of(server);
        let whole = if share.is_some() { &[][..] } else { &server.subnets };
        share.into_iter().flat_map(|share| share.subnets.iter().copied()).chain(whole)
    }

    fn share_of(&self, server: &dhcp::DhcpServer) -> Option<&dhcp::Share<'a>> {
        self.dhcp_shares.iter().find(|share| std::ptr::eq(share.server, server))
    }

    pub fn lookups(&self) -> impl Iterator<Item = &'a Lookup> + '_ {
        self.observations.iter().filter_map(|&seen| if let Observation::Lookup(it) = seen { Some(it) } else { None })
    }

    pub fn visits(&self) -> impl Iterator<Item = &'a Visit> + '_ {
        self.observations.iter().filter_map(|&seen| if let Observation::Visit(it) = seen { Some(it) } else { None })
    }

    pub fn clocks(&self) -> impl Iterator<Item = &'a Clock> + '_ {
        self.observations.iter().filter_map(|&seen| if let Observation::Clock(it) = seen { Some(it) } else { None })
    }
}
