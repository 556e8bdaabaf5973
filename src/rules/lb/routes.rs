//! What the rules of this family look at: each service's way through each load balancer.

use std::ptr;

use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Install, Node, PoolMembership, Service, role_named};
use crate::network::route::{Route, pool_for};
use crate::policy::needs::{Front, Members};
use crate::rules::{Checked, NotChecked, reasons};
use crate::site::Name;
use crate::site::balancer::{Balancer, Frontend, Listener, Member, Pool, Target};
use crate::site::cluster::{Method, Role};
use crate::source::{Span, Spanned, spelling};

const USUAL_CONTROL_PLANE: usize = 3;

/// One service's way through one load balancer, to one pool.
#[derive(Clone, Copy)]
pub(super) struct ServiceRoute<'i, 'a> {
    pub service: &'i Service<'a>,
    pub balancer: &'a Balancer,
    pub listener: &'a Listener,
    pub frontend: &'a Frontend,
    pub target: Option<Spanned<Target>>,
    pub pool: &'a Pool,
    pub memberships: &'i [PoolMembership<'a>],
}

/// The load balancers that have anything to do with the cluster; none if it needs none.
pub(super) fn balancers<'a>(install: &Install<'a>) -> Result<Vec<&'a Balancer>, NotChecked> {
    if !install.needs_balancer() {
        return Ok(Vec::new());
    }
    // With no other sign of a cluster, a listener or a pool on 80 or 443 may be any application's.
    let is_cluster_shown = install.cluster.is_some() || install.domain.is_some();
    let has_role = |member: &Member| member.label.as_deref().and_then(|label| role_named(&Name::new(label))).is_some();
    let is_related = |balancer: &&Balancer| {
        install.services.iter().any(|service| {
            let is_telling = is_cluster_shown || service.need.front == Front::Api;
            (is_telling && balancer.listeners.iter().any(|listener| listener.takes(service.port)))
                || pool_for(balancer, service.port).is_some_and(|pool| is_telling || pool.members.iter().any(has_role))
        })
    };
    let related: Vec<&Balancer> = install.site.balancers.iter().copied().filter(is_related).collect();
    match install.site.balancers.iter().find_map(|balancer| balancer.gaps.first()) {
        Some(gap) if related.is_empty() => Err(gap.reason.clone().into()),
        None if related.is_empty() && install.has_idle_appliance => {
            Err("nothing on the load balancer has the cluster's addresses, machines or name".into())
        }
        None if related.is_empty() => Err(reasons::NO_BALANCER.into()),
        _ => Ok(related),
    }
}

/// The routes that a service's clients take. Where no name leads to one of several addresses,
/// a listener counts only if its members use the service's port.
pub(super) fn taken<'i, 'a>(install: &'i Install<'a>) -> Result<Vec<(&'i Service<'a>, &'i Route<'a>)>, NotChecked> {
    if balancers(install)?.is_empty() {
        return Ok(Vec::new());
    }
    let of_service = |service: &'i Service<'a>| {
        let fits = |route: &Route<'_>| {
            let is_on_port = |member: &Member| member.port_for(service.port) == Some(service.port);
            route.pool.is_some_and(|pool| pool.serving().any(is_on_port))
        };
        let is_ours = move |route: &&Route<'_>| {
            let is_rival = |other: &Route<'_>| {
                let is_elsewhere =
                    other.listener.address != route.listener.address || !ptr::eq(other.balancer, route.balancer);
                is_elsewhere && fits(other)
            };
            service.routes.len() == 1
                || fits(route)
                || !service.routes.iter().any(is_rival)
                || is_pinned(service, route)
        };
        service.routes.iter().filter(is_ours).map(move |route| (service, route))
    };
    Ok(install.services.iter().flat_map(of_service).collect())
}

/// Whether DNS leads to this listener, on a balancer that serves the cluster's other ports too.
fn is_pinned(service: &Service<'_>, route: &Route<'_>) -> bool {
    let is_alone = service.routes.iter().filter(|other| ptr::eq(other.balancer, route.balancer)).count() == 1;
    is_alone && route.balancer.pools.len() > 2 && !service.addresses.is_empty()
}

/// Every route, even one that leads to another service's pool.
pub(super) fn all<'i, 'a>(install: &'i Install<'a>) -> Result<Vec<ServiceRoute<'i, 'a>>, NotChecked> {
    let mut found: Vec<ServiceRoute<'i, 'a>> = Vec::with_capacity(install.services.len());
    for (service, route) in taken(install)? {
        let Some(pool) = route.pool.filter(|_| route.missed.is_none()) else { continue };
        if !found.iter().any(|other| ptr::eq(other.service, service) && ptr::eq(other.pool, pool)) {
            let mut by_pool = service.memberships.chunk_by(|a, b| ptr::eq(a.pool, b.pool));
            let memberships = by_pool.find(|memberships| ptr::eq(memberships[0].pool, pool)).unwrap_or_default();
            let Route { balancer, listener, frontend, target, .. } = *route;
            found.push(ServiceRoute { service, balancer, listener, frontend, target, pool, memberships });
        }
    }
    Ok(found)
}

/// The routes whose pools are meant for their services.
pub(super) fn sound<'i, 'a>(install: &'i Install<'a>) -> Result<Vec<ServiceRoute<'i, 'a>>, NotChecked> {
    Ok(sound_among(install, all(install)?))
}

fn sound_among<'i, 'a>(install: &'i Install<'a>, mut routes: Vec<ServiceRoute<'i, 'a>>) -> Vec<ServiceRoute<'i, 'a>> {
    routes.retain(|route| route.crossed_to(install).is_none() && route.serving().next().is_some());
    routes
}

/// As [`sound`], for rules on roles. Pools are evidence of roles, so a crossed one spoils them.
pub(super) fn with_roles<'i, 'a>(install: &'i Install<'a>) -> Result<Vec<ServiceRoute<'i, 'a>>, NotChecked> {
    let crosses_fronts = |route: &ServiceRoute<'_, '_>| {
        route.crossed_to(install).is_some_and(|other| other.need.front != route.service.need.front)
    };
    let routes = all(install)?;
    if routes.iter().any(crosses_fronts) {
        return Err("a port leads to another service's pool".into());
    }
    Ok(sound_among(install, routes))
}

/// Fails if some route or pool could not be followed to its end.
pub(super) fn require_known(install: &Install<'_>) -> Checked {
    for (service, route) in taken(install)? {
        if let Some(gap) = route.pool.and_then(|pool| pool.gaps.first()) {
            return Err(gap.reason.clone().into());
        }
        if route.target.is_some_and(|target| target.value == Target::Unknown) {
            return Err(format!("the files cannot tell where port {} leads", service.port).into());
        }
    }
    Ok(())
}

impl<'i, 'a> ServiceRoute<'i, 'a> {
    pub fn serving(&self) -> impl Iterator<Item = &'i PoolMembership<'a>> + Clone + use<'i, 'a> {
        self.memberships.iter().filter(|membership| membership.member.state.takes_traffic())
    }

    /// For each node of the install, whether it gets traffic here.
    pub fn holds(&self, install: &Install<'_>) -> Vec<bool> {
        let mut holds = vec![false; install.nodes.len()];
        self.serving().filter_map(|membership| membership.node).for_each(|node| holds[node] = true);
        holds
    }

    /// The other service on whose port all the members are.
    pub fn crossed_to(&self, install: &'i Install<'a>) -> Option<&'i Service<'a>> {
        let mut ports = self.serving().map(|membership| membership.member.port_for(self.service.port));
        let port = ports.next()?.filter(|&port| port != self.service.port)?;
        install.services.iter().find(|other| other.port == port).filter(|_| ports.all(|other| other == Some(port)))
    }

    pub fn subject(&self) -> Subject {
        Subject::Port(self.service.port)
    }

    pub fn carries_routers(&self) -> bool {
        self.service.need.members.contains(&Members::Router)
    }

    pub fn wants_bootstrap(&self, install: &Install<'_>) -> bool {
        matches!(install.method, Method::Upi | Method::Ipi)
            && !install.is_running()
            && self.service.need.members_while_installing.contains(&Members::Role(Role::Bootstrap))
    }

    /// Whether it has as many members as the control plane and bootstrap come to.
    pub fn is_full(&self, install: &Install<'_>) -> bool {
        let replicas = install.cluster.and_then(|cluster| cluster.control_plane);
        let masters = replicas.map_or(USUAL_CONTROL_PLANE, |replicas| replicas.value as usize);
        let is_bootstrap =
            |membership: &PoolMembership<'_>| node_of(install, membership).is_some_and(|node| node.is(Role::Bootstrap));
        // A bootstrap machine that is switched off still has its place.
        let places = self
            .memberships
            .iter()
            .filter(|membership| membership.member.state.takes_traffic() || is_bootstrap(membership));
        let has_bootstrap = self.wants_bootstrap(install) || self.memberships.iter().any(is_bootstrap);
        places.count() >= masters + usize::from(has_bootstrap)
    }

    /// A label for the pool: where the port leads.
    pub fn leads_here(&self, install: &Install<'_>) -> (Span, String) {
        let members = spelling::and_list(self.serving().map(|membership| called(install, membership)));
        (self.pool.span, format!("{} leads here, to {members}", entrance(self.service)))
    }
}

pub(super) fn node_of<'i, 'a>(install: &'i Install<'a>, membership: &PoolMembership<'_>) -> Option<&'i Node<'a>> {
    install.nodes.get(membership.node?)
}

/// Whether any file but a load balancer's speaks of the node.
pub(super) fn is_corroborated(node: &Node<'_>) -> bool {
    node.is_corroborated()
}

/// The nodes on which routers run: infra nodes, else workers, else the control plane.
pub(super) fn router_role(install: &Install<'_>) -> Role {
    let present = [Role::Infra, Role::Worker].into_iter().find(|&role| install.nodes_in(role).next().is_some());
    present.unwrap_or(Role::ControlPlane)
}

/// What the user calls a member.
pub(super) fn called(install: &Install<'_>, membership: &PoolMembership<'_>) -> String {
    let host = || membership.member.host.value.as_ref().map(ToString::to_string);
    let name = node_of(install, membership).map(|node| node.name.clone()).or_else(|| membership.member.label.clone());
    name.or_else(host).unwrap_or_else(|| "a member".to_owned())
}

/// "api-int.example.com:6443", or "port 6443".
pub(super) fn entrance(service: &Service<'_>) -> String {
    service.name.as_ref().map_or_else(|| format!("port {}", service.port), |name| format!("{name}:{}", service.port))
}

/// "port 80", or "ports 443 and 80".
pub(super) fn ports(ports: impl IntoIterator<Item = u16>) -> String {
    let distinct: indexmap::IndexSet<u16> = ports.into_iter().collect();
    format!("port{} {}", if distinct.len() == 1 { "" } else { "s" }, spelling::and_list(distinct))
}

/// A finding whose first label is the first of `labels`; None if there is none.
pub(super) fn labelled(
    severity: Severity,
    message: String,
    labels: impl IntoIterator<Item = (Span, String)>,
) -> Option<Finding> {
    let mut labels = labels.into_iter();
    let (span, text) = labels.next()?;
    Some(Finding::new(severity, message, span, text).labels(labels))
}

/// Whether one port is a single wrong, missing, added or swapped digit away from another.
pub(super) fn is_typo(written: u16, meant: u16) -> bool {
    spelling::is_one_edit_apart(&written.to_string(), &meant.to_string())
}
