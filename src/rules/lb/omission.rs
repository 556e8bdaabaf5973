//! Whether a line that was left out is the only plausible reason for a node's absence from a pool.

use std::ptr;

use rustc_hash::FxHashSet;

use super::routes::{self, ServiceRoute};
use crate::infer::{Install, Node, PoolMembership, RoleSource, Service};
use crate::policy::needs::Members;
use crate::rules::dns::grounds;
use crate::site::balancer::{Member, Pool};
use crate::site::cluster::Role;

/// `index` is that of the absent node.
pub(super) fn is_plain(install: &Install<'_>, route: &ServiceRoute<'_, '_>, index: usize) -> bool {
    let node = &install.nodes[index];
    let is_known = routes::is_corroborated(node) || !install.nodes.iter().any(routes::is_corroborated);
    let has_place = route.memberships.iter().any(|membership| membership.node == Some(index));
    // Bootstrap is taken out after each install. Any other node was taken out for a reason.
    let is_drained = has_place && !node.is(Role::Bootstrap);
    is_known
        && !is_drained
        && grounds::is_settled(node)
        && (route.carries_routers() || has_place || !route.is_full(install))
        && has_sound_members(install, route, node)
        && has_firm_role(install, route, node)
        && !is_in_rival_pool(route, node)
}

/// A member that is unknown, repeated, out of place or another cluster's may have been meant for the node.
fn has_sound_members(install: &Install<'_>, route: &ServiceRoute<'_, '_>, absent: &Node<'_>) -> bool {
    let need = route.service.need;
    let belongs = |node: &Node<'_>| {
        need.members.iter().chain(&need.members_while_installing).any(|members| match members {
            Members::Router => !node.is(Role::Bootstrap),
            Members::Role(role) => node.is(*role),
        })
    };
    let is_abroad = |node: &Node<'_>| {
        let is_ours = |domain: &str| node.records.iter().any(|record| record.name.is_within(domain));
        !node.records.is_empty() && install.domain.as_ref().is_some_and(|domain| !is_ours(&domain.value))
    };
    let others = install.services.iter().filter(|other| !ptr::eq(*other, route.service));
    let elsewhere: FxHashSet<usize> = others.flat_map(nodes_of).collect();
    let mut seen = FxHashSet::default();
    let mut is_sound = |membership: &PoolMembership<'_>| {
        let Some(index) = membership.node else { return false };
        let node = &install.nodes[index];
        seen.insert(index)
            && belongs(node)
            && is_abroad(node) == is_abroad(absent)
            && (routes::is_corroborated(node) || elsewhere.contains(&index))
            && membership.addresses.iter().all(|&address| node.has_address(address))
            && membership.member.port_for(route.service.port) == Some(route.service.port)
    };
    let may_run_routers = |membership: &PoolMembership<'_>| {
        routes::node_of(install, membership).is_some_and(|node| node.roles.iter().any(|&role| absent.is(role)))
    };
    route.serving().all(&mut is_sound) && (!route.carries_routers() || route.serving().any(may_run_routers))
}

/// A role that only another pool shows is in doubt if that pool, in turn, lacks a member of this one.
fn has_firm_role(install: &Install<'_>, route: &ServiceRoute<'_, '_>, node: &Node<'_>) -> bool {
    let RoleSource::Pool { port } = node.role_source.value else { return true };
    let witnesses = install.services.iter().filter(|service| service.port == port);
    let there: FxHashSet<usize> = witnesses.flat_map(nodes_of).collect();
    let is_lasting = |&index: &usize| !install.nodes[index].is(Role::Bootstrap);
    route.serving().filter_map(|membership| membership.node).filter(is_lasting).all(|index| there.contains(&index))
}

/// A pool that has the node on this port, and that the service is not led to, shows a wrong route.
fn is_in_rival_pool(route: &ServiceRoute<'_, '_>, node: &Node<'_>) -> bool {
    let is_node = |member: &Member| {
        let Some(host) = &member.host.value else { return false };
        host.address().is_some_and(|address| node.has_address(address))
            || node.records.iter().any(|record| Some(&record.name) == host.name())
    };
    let is_taken = |pool: &Pool| route.service.memberships.iter().any(|membership| ptr::eq(membership.pool, pool));
    route.balancer.pools.iter().any(|pool| {
        pool.serving().any(|member| member.port_for(0) == Some(route.service.port) && is_node(member))
            && !is_taken(pool)
    })
}

fn nodes_of(service: &Service<'_>) -> impl Iterator<Item = usize> {
    service.memberships.iter().filter_map(|membership| membership.node)
}
