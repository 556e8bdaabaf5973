//! Joins a site's facts into the install that they describe, with the evidence for each conclusion.

mod method;
mod names;
mod node;
mod nodes;
pub mod overview;
mod partition;
mod release;
mod services;

use std::net::IpAddr;

use time::OffsetDateTime;

pub use names::NeededName;
pub use node::{Hostname, HostnameSource, Node, RoleSource};
pub use nodes::role_named;
pub use partition::RecordPartition;
pub use services::{PoolMembership, Service};

use crate::group::Group;
use crate::network::resolve::Resolver;
use crate::policy::When;
use crate::policy::needs::{Front, Needs};
use crate::policy::releases::{Holds, Releases};
use crate::settings::{Phase, Stated};
use crate::site::cluster::{Cluster, Method, Role};
use crate::site::release::{ReleaseHint, ReleaseRange};
use crate::site::{Facts, Name, Site};
use crate::source::{Sources, Span, Spanned};

/// Everything that a rule may ask about one site.
#[derive(Debug)]
pub struct Install<'a> {
    pub sources: &'a Sources,
    pub site: Site<'a>,
    /// The cluster's domain, else the folder of its files.
    pub name: String,
    /// Where to point when the site as a whole is meant.
    pub span: Span,
    /// None if no file declares the cluster.
    pub cluster: Option<&'a Cluster>,
    /// As declared, or else as DNS shows it.
    pub domain: Option<Spanned<Name>>,
    pub releases: Releases,
    /// What narrowed the releases, if the user named none.
    pub release_evidence: Vec<&'a ReleaseHint>,
    pub method: Method,
    /// A clause that says why.
    pub method_evidence: &'static str,
    /// None if the user has not said; treated as before the install, with more doubt.
    pub phase: Option<Phase>,
    /// Each with the name or address that the settings give.
    pub stated_roles: Vec<(String, Spanned<Role>)>,
    pub now: OffsetDateTime,
    pub dns: Resolver<'a>,
    pub needs: Vec<&'a Needs>,
    pub names: Vec<NeededName<'a>>,
    pub services: Vec<Service<'a>>,
    /// By role, then by address.
    pub nodes: Vec<Node<'a>>,
}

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
    pub fn new(sources: &'a Sources, group: &Group<'a>, shares: &RecordPartition<'a>, terms: Terms<'a>) -> Self {
        let mut site = group.site();
        terms.observed.into_iter().for_each(|facts| site.add(facts));
        group.domain.iter().for_each(|domain| shares.narrow(&mut site, &domain.value));
        let (method, method_evidence) = method::infer(&site, &terms.stated);
        let (releases, release_evidence) = release::infer(&site, method, terms.stated.release);
        let cluster = site.cluster();
        let mut install = Self {
            sources,
            name: group.name(),
            span: cluster.map_or_else(|| sources.file(group.documents[0].root()).first_line(), |cluster| cluster.span),
            cluster,
            domain: group.domain.clone(),
            releases,
            release_evidence,
            method,
            method_evidence,
            phase: terms.stated.phase,
            stated_roles: terms.stated.roles,
            now: terms.now,
            dns: Resolver::of(&site),
            site,
            needs: terms.needs,
            names: Vec::new(),
            services: Vec::new(),
            nodes: Vec::new(),
        };
        install.names = names::needed(&install);
        install.services = services::needed(&install);
        // A team's own pools may hold any roles, so they are no evidence of them.
        let further: Vec<_> = install.services.extract_if(.., |service| service.need.is_further).collect();
        nodes::infer(&mut install);
        further.into_iter().for_each(|service| install.add_further(service));
        install
    }

    fn add_further(&mut self, mut service: Service<'a>) {
        if self.services.iter().any(|other| other.port == service.port && other.need.front == service.need.front) {
            return;
        }
        for seat in &mut service.memberships {
            seat.node =
                self.nodes.iter().position(|node| seat.addresses.iter().any(|&address| node.has_address(address)));
        }
        self.services.push(service);
    }

    /// Whether the site's release lies in a range.
    pub fn is_release(&self, range: ReleaseRange) -> Holds {
        self.releases.within(range)
    }

    pub fn holds(&self, when: &When) -> Holds {
        when.holds(&self.releases, self.method)
    }

    pub fn is_running(&self) -> bool {
        self.phase == Some(Phase::Running)
    }

    /// Whether the user must provide a load balancer.
    pub fn needs_balancer(&self) -> bool {
        match self.method {
            Method::Upi | Method::AgentNone => true,
            Method::Ipi | Method::AgentVip => {
                self.cluster.is_some_and(|cluster| cluster.user_managed_balancer.is_some())
            }
            Method::OpenshiftAnsible => !self.site.balancers.is_empty(),
            Method::Cloud | Method::SingleNode => false,
        }
    }

    pub fn nodes_in(&self, role: Role) -> impl Iterator<Item = &Node<'a>> {
        self.nodes.iter().filter(move |node| node.is(role))
    }

    /// The nodes that the install still needs: all but bootstrap, once the cluster runs.
    pub fn present_nodes(&self) -> impl Iterator<Item = &Node<'a>> + Clone {
        self.nodes.iter().filter(|node| !(self.is_running() && node.is(Role::Bootstrap)))
    }

    pub fn node_at(&self, address: IpAddr) -> Option<&Node<'a>> {
        self.nodes.iter().find(|node| node.has_address(address))
    }

    /// The needed names that lead to one front.
    pub fn names_of(&self, front: Front) -> impl Iterator<Item = &NeededName<'a>> {
        self.names.iter().filter(move |name| name.need.leads_to == Some(front))
    }

    /// Fills a policy's `{placeholders}`; None if the site gives one of them no value.
    pub fn expand(&self, pattern: &str) -> Option<Spanned<Name>> {
        names::expand(self, pattern)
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
