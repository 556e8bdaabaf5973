//! The ports that the install needs, and the pools that they lead to.

use std::net::IpAddr;

use rustc_hash::FxHashSet;

use super::crossings::OwnAddresses;
use super::{Install, PoolMembership, Service};
use crate::network::route::{Asked, Connection, Route};
use crate::policy::needs::ServiceNeed;
use crate::site::balancer::{Balancer, Bound, Member};
use crate::source::Spanned;

pub(super) fn needed<'a>(install: &Install<'a>) -> Vec<Service<'a>> {
    let needs = install.needs.iter().flat_map(|needs| &needs.services);
    let own = OwnAddresses::of(install);
    needs.filter(|need| install.holds(&need.when).ever()).map(|need| service(install, need, &own)).collect()
}

fn service<'a>(install: &Install<'a>, need: &'a ServiceNeed, own: &OwnAddresses) -> Service<'a> {
    let ports = install.cluster.map_or(&[][..], |cluster| &cluster.ports);
    let port = ports.iter().find(|(id, _)| *id == need.id).map_or(need.port, |(_, port)| port.value);
    let name = install.names_of(need.front).min_by_key(|name| !name.need.internal);
    let mut seen = FxHashSet::default();
    let addresses = name.into_iter().chain(install.names_for(need)).flat_map(|name| name.destinations());
    let addresses: Vec<Spanned<IpAddr>> = addresses.filter(|address| seen.insert(address.value)).collect();

    let name = name.map(|name| name.sample.clone());
    let asked = name.as_deref().map_or(Asked::Unknown, Asked::Name);
    let connection =
        Connection { address: addresses.first().map(|first| first.value), port, name: asked, tls: need.tls };
    let is_reached = |route: &Route<'_>| match &route.listener.address {
        Bound::Only(host) => install.dns.addresses_of(host).iter().any(|bound| seen.contains(bound)),
        Bound::Any { .. } | Bound::Unknown => false,
    };
    let on = |balancer: &&'a Balancer| {
        let mut routes = connection.routes_at(balancer, seen.iter().copied());
        // A listener on the very address beats a wildcard, which beats one on another address.
        if routes.iter().any(is_reached) {
            routes.retain(is_reached);
        } else if routes.iter().any(|route| !matches!(route.listener.address, Bound::Only(_))) {
            routes.retain(|route| !matches!(route.listener.address, Bound::Only(_)));
        } else {
            routes = connection.routes(balancer);
        }
        routes
    };
    let mut routes: Vec<Route<'a>> = install.site.balancers.iter().flat_map(on).collect();
    // On a shared device, the same port of another address is another application's.
    if routes.iter().any(|route| is_reached(route) || !route.balancer.is_shared) {
        routes.retain(|route| is_reached(route) || !route.balancer.is_shared);
    }
    let mut crossings = Vec::new();
    for route in &mut routes {
        for asked in install.names_for(need).flat_map(|name| name.asked()) {
            let taken = Connection { name: Asked::Name(&asked), ..connection }.through(route.balancer, route.listener);
            let Some(crossing) = own.crossing(install, &taken, &asked, port) else { continue };
            if Some(&asked) == name.as_ref() {
                route.pool = Some(crossing.meant);
            }
            crossings.push(crossing);
        }
    }
    let mut service = Service {
        need,
        holds: install.holds(&need.when),
        port,
        name,
        addresses,
        routes,
        memberships: Vec::new(),
        crossings,
    };
    let membership = |pool, member: &'a Member| {
        let addresses = member.host.value.as_ref().map(|host| install.dns.addresses_of(host)).unwrap_or_default();
        PoolMembership { pool, member, addresses, node: None }
    };
    let pools = service.pools().into_iter();
    service.memberships =
        pools.flat_map(|(_, pool)| pool.members.iter().map(move |member| membership(pool, member))).collect();
    service
}
