//! Where the nodes get their time.

use super::dhcp::Offer;
use super::manifest::MachineConfig;
use super::{Host, Site};
use crate::source::Maybe;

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
            let reserved = self.reservations_on(server).map(|reservation| &reservation.options);
            for options in self.subnets_on(server).map(|subnet| &subnet.options).chain(reserved) {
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
