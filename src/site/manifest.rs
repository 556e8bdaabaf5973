//! Day-one manifests, and where the nodes get their time.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::dhcp::Offer;
use super::release::Version;
use super::{Host, Site};
use crate::source::{Maybe, Span, Spanned};

/// A MachineConfig, or the Butane config that one is made from.
#[derive(Clone, Debug)]
pub struct MachineConfig {
    /// Its name, or else its head.
    pub span: Span,
    pub name: Option<String>,
    pub form: Form,
    /// The role in its label; None if it provably has none.
    pub role: Option<Maybe<String>>,
    /// A MachineConfigPool among the files may select it.
    pub has_own_pool: bool,
    /// It lies in a folder that the installer reads manifests from.
    pub is_day_one: bool,
    pub files: Vec<EmbeddedFile>,
    pub time: Option<TimeSettings>,
    /// An address in the subnet from which nodes are to choose their own.
    pub node_ip_hint: Option<Maybe<IpAddr>>,
}

/// Each with its version, if that is known.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Manifest { spec: Option<Spanned<Version>> },
    Butane { version: Option<Spanned<Version>> },
}

#[derive(Clone, Debug)]
pub struct EmbeddedFile {
    pub path: Spanned<String>,
    /// None if they are unknown.
    pub contents: Option<Vec<u8>>,
}

/// What the network operator's manifest sets for OVN-Kubernetes.
#[derive(Clone, Debug)]
pub struct NetworkManifest {
    pub overlay_mtu: Option<Maybe<u32>>,
    pub ipsec: bool,
    pub moved_subnets: Vec<MovedSubnet>,
}

/// One of the ranges that OVN-Kubernetes keeps for itself, put elsewhere than by default.
#[derive(Clone, Debug)]
pub struct MovedSubnet {
    /// `join`, `transit` or `masquerade`.
    pub name: &'static str,
    pub is_ipv4: bool,
    pub to: Maybe<IpNetwork>,
}

/// The configuration of a time client.
#[derive(Clone, Debug)]
pub struct TimeSettings {
    pub span: Span,
    /// A clock or an include that we cannot see stands here as an unknown source.
    pub sources: Vec<Maybe<Host>>,
}

#[derive(Clone, Debug)]
pub struct TimeSource<'a> {
    pub host: Maybe<Host>,
    pub origin: TimeOrigin<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum TimeOrigin<'a> {
    /// install-config, agent-config or a fleet's resources.
    Installer,
    Dhcp,
    MachineConfig(&'a MachineConfig),
    /// A time client's file that is not tied to a role.
    File,
}

impl MachineConfig {
    pub fn is_butane(&self) -> bool {
        matches!(self.form, Form::Butane { .. })
    }

    pub fn known_role(&self) -> Option<&str> {
        self.role.as_ref()?.value.as_deref()
    }
}

impl<'a> Site<'a> {
    /// Every time source that any file gives the nodes. One host may come several times.
    pub fn time_sources(&self) -> Vec<TimeSource<'a>> {
        let mut sources = Vec::new();
        let mut add = |origin, hosts: &[Maybe<Host>]| {
            sources.extend(hosts.iter().map(|host| TimeSource { host: host.clone(), origin }));
        };
        self.clusters.iter().for_each(|cluster| add(TimeOrigin::Installer, &cluster.time_sources));
        for list in self.agent_configs.iter().map(|config| config.at("additionalNTPSources")) {
            let unseen = (!list.is_whole()).then(|| list.span().holding(None));
            let hosts = list.items().map(|item| item.span().holding(item.text().map(Host::new)));
            add(TimeOrigin::Installer, &hosts.chain(unseen).collect::<Vec<_>>());
        }
        for server in &self.dhcp_servers {
            let reserved = server.reservations.iter().map(|reservation| &reservation.options);
            for options in server.subnets.iter().map(|subnet| &subnet.options).chain(reserved) {
                match &options.time_servers {
                    Offer::Itself => add(TimeOrigin::Dhcp, &[server.span.holding(None)]),
                    offer => add(TimeOrigin::Dhcp, offer.listed()),
                }
            }
        }
        for &config in &self.machine_configs {
            config.time.iter().for_each(|time| add(TimeOrigin::MachineConfig(config), &time.sources));
        }
        self.time_settings.iter().for_each(|time| add(TimeOrigin::File, &time.sources));
        sources
    }
}
