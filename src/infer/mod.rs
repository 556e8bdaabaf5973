//! Joins a site's facts into the install that they describe, with the evidence for each conclusion.

mod applications;
mod crossings;
mod departures;
mod install;
mod method;
mod names;
mod needed;
mod node;
mod nodes;
pub mod overview;
mod partition;
mod plan;
mod release;
mod server;
mod servers;
mod services;

use time::OffsetDateTime;

pub use crate::site::role_words::role_of as role_named;
pub use departures::Departure;
pub use install::Install;
pub use needed::{NeededName, PoolMembership, Service};
pub use node::{Hostname, HostnameSource, Node, RoleSource};
pub use partition::RecordPartition;
pub use server::{Job, Proof, ProofKind, Server};

use crate::group::Group;
use crate::network::resolve::Resolver;
use crate::policy::needs::Needs;
use crate::settings::Stated;
use crate::site::Facts;
use crate::site::plan::Entrance;
use crate::source::{Sources, Span};

/// What a site is judged by, beside its files.
#[derive(Clone, Debug)]
pub struct Terms<'a> {
    pub stated: Stated,
    /// What probes saw.
    pub observed: Option<&'a Facts>,
    pub now: OffsetDateTime,
    pub needs: Vec<&'a Needs>,
}

impl<'a> Install<'a> {
    pub fn new(sources: &'a Sources, group: &Group<'a>, partition: &RecordPartition<'a>, terms: Terms<'a>) -> Self {
        let mut site = group.site();
        terms.observed.into_iter().for_each(|facts| site.add(facts));
        let domain = group.domain.as_ref().map(|domain| &domain.value);
        site.own_records = domain.and_then(|domain| partition.records(&site, domain));
        let reservations = partition.reservations(&site, domain);
        let shared = applications::set_aside(&mut site);
        let (method, method_evidence) = method::infer(group, &site, &terms.stated);
        let (releases, release_evidence) = release::infer(&site, method, terms.stated.release);
        let cluster = site.cluster();
        let mut install = Self {
            sources,
            placements: group.placements.clone(),
            name: group.name(),
            span: cluster.map_or_else(|| sources.file(group.documents[0].root()).first_line(), |cluster| cluster.span),
            cluster,
            topics: site.install_configs.first().map(|&config| config.topics().collect()).unwrap_or_default(),
            domain: group.domain.clone(),
            releases,
            release_evidence,
            method,
            method_evidence,
            phase: terms.stated.phase,
            stated_roles: terms.stated.roles,
            plan: Vec::new(),
            stated_addresses: terms.stated.addresses,
            now: terms.now,
            dns: Resolver::of(&site),
            site,
            needs: terms.needs,
            names: Vec::new(),
            services: Vec::new(),
            has_idle_appliance: false,
            nodes: Vec::new(),
            servers: Vec::new(),
        };
        install.plan = plan::own_rows(&install);
        Entrance::add_unstated(&mut install.stated_addresses, &plan::entrances(&install.plan));
        install.names = names::needed(&install);
        applications::choose(&mut install, &shared);
        install.services = services::needed(&install);
        applications::add_defects(&mut install);
        // A team's own pools may hold any roles, so they are no evidence of them.
        let further: Vec<_> = install.services.extract_if(.., |service| service.need.is_further).collect();
        nodes::infer(&mut install, &reservations);
        install.site.dhcp_shares = partition.shares(&install);
        further.into_iter().for_each(|service| install.add_further(service));
        install.servers = servers::infer(&install);
        install
    }

    fn add_further(&mut self, mut service: Service<'a>) {
        if self.services.iter().any(|other| other.port == service.port && other.need.front == service.need.front) {
            return;
        }
        for membership in &mut service.memberships {
            membership.node = self
                .nodes
                .iter()
                .position(|node| membership.addresses.iter().any(|&address| node.has_address(address)));
        }
        self.services.push(service);
    }
}

/// The index of the site whose files lie nearest to a place.
pub fn nearest_site(installs: &[Install<'_>], span: Span) -> usize {
    let shared_folders = |install: &Install<'_>| {
        let folders = |span: Span| install.sources.file(span.file).path.split('/');
        folders(install.span).zip(folders(span)).take_while(|(a, b)| a == b).count()
    };
    (0..installs.len()).rev().max_by_key(|&site| shared_folders(&installs[site])).unwrap_or_default()
}
