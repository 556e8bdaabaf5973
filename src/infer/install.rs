//! What is known of one site, as rules ask about it.

use std::net::IpAddr;

use rustc_hash::FxHashSet;
use time::OffsetDateTime;

use super::needed::{NeededName, Service};
use super::node::Node;
use super::server::Server;
use crate::group::Placement;
use crate::network::resolve::Resolver;
use crate::policy::When;
use crate::policy::needs::{Front, Needs, ServiceNeed};
use crate::policy::releases::{Holds, Releases};
use crate::settings::Phase;
use crate::site::cluster::{Cluster, Method, Role};
use crate::site::plan::{Entrance, PlanRow};
use crate::site::release::{ReleaseHint, ReleaseRange};
use crate::site::{Name, Site};
use crate::source::{Sources, Span, Spanned};

/// Everything that a rule may ask about one site.
#[derive(Debug)]
pub struct Install<'a> {
    pub sources: &'a Sources,
    pub site: Site<'a>,
    /// Why each document is in the site.
    pub placements: Vec<Placement<'a>>,
    /// The cluster's domain, else the folder of its files.
    pub name: String,
    /// Where to point when the site as a whole is meant.
    pub span: Span,
    /// None if no file declares the cluster.
    pub cluster: Option<&'a Cluster>,
    /// The platform and the main keys of its install-config, which say what conditions are worth trying.
    pub topics: FxHashSet<&'a str>,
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
    /// The rows of the address plans, without those of other clusters.
    pub plan: Vec<&'a PlanRow>,
    /// Where a plan or the user says that the cluster's names should lead.
    pub stated_addresses: Vec<(Entrance, Spanned<IpAddr>)>,
    pub now: OffsetDateTime,
    pub dns: Resolver<'a>,
    pub needs: Vec<&'a Needs>,
    pub names: Vec<NeededName<'a>>,
    pub services: Vec<Service<'a>>,
    /// Its files show a shared load balancer, none of whose applications could be shown to be the cluster's.
    pub has_idle_appliance: bool,
    /// By role, then by address.
    pub nodes: Vec<Node<'a>>,
    /// The machines that are no nodes, by job.
    pub servers: Vec<Server<'a>>,
}

impl<'a> Install<'a> {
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
            Method::Cloud | Method::SingleNode | Method::Hosted => false,
        }
    }

    /// With VIPs the nodes reach an internal port by address, so its certificate need not have a name.
    pub fn is_reached_by_address(&self, service: &Service<'_>) -> bool {
        service.need.internal && self.names.iter().all(|name| !name.need.internal)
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

    /// Whether a name is that of a service of this or any cluster, and so of no machine.
    pub fn is_service_name(&self, name: &Name) -> bool {
        let is_route =
            |needed: &NeededName<'_>| needed.need.leads_to.is_some() && needed.wildcard && name.is_within(&needed.name);
        matches!(name.first_label(), "api" | "api-int" | "apps" | "*" | "localhost") || self.names.iter().any(is_route)
    }

    /// The needed names that lead to one front.
    pub fn names_of(&self, front: Front) -> impl Iterator<Item = &NeededName<'a>> {
        self.names.iter().filter(move |name| name.need.leads_to == Some(front))
    }

    /// The needed names by which a service is reached. An internal one has only the internal name.
    pub fn names_for(&self, service: &ServiceNeed) -> impl Iterator<Item = &NeededName<'a>> {
        self.names_of(service.front).filter(|name| name.need.internal || !service.internal)
    }

    /// Fills a policy's `{placeholders}`; None if the site gives one of them no value.
    pub fn expand(&self, pattern: &str) -> Option<Spanned<Name>> {
        let mut span = self.domain.as_ref().map(|domain| domain.span).or(self.cluster.map(|cluster| cluster.span))?;
        let mut name = String::new();
        let mut rest = pattern;
        while let Some((before, after)) = rest.split_once('{') {
            let (placeholder, after) = after.split_once('}')?;
            let value = match placeholder {
                "domain" => self.domain.as_ref()?,
                "base-domain" => self.cluster?.base_domain.as_ref()?,
                _ => &self.cluster?.names.iter().find(|(key, _)| *key == placeholder)?.1,
            };
            name.extend([before, &value.value]);
            (span, rest) = (value.span, after);
        }
        Some(span.holding(Name::new(&(name + rest))))
    }
}
