//! Routes that lead to another cluster's pool, though the balancer has one for this cluster.

use std::net::IpAddr;
use std::ptr;

use rustc_hash::FxHashSet;

use super::Install;
use super::needed::Crossing;
use crate::network::route::Route;
use crate::site::Name;
use crate::site::balancer::{Member, Pool, Target};

/// The addresses that DNS under the cluster's domain, or the cluster's own hosts, give.
pub(super) struct OwnAddresses(pub FxHashSet<IpAddr>);

impl OwnAddresses {
    pub fn of(install: &Install<'_>) -> Self {
        if install.site.balancers.is_empty() { Self(FxHashSet::default()) } else { Self::known(install) }
    }

    /// Even if the site has no balancer yet.
    pub fn known(install: &Install<'_>) -> Self {
        let Some(domain) = install.domain.as_ref() else { return Self(FxHashSet::default()) };
        let records = install.site.records().filter(|record| record.name.is_within(&domain.value));
        let statics = install.site.machines.iter().flat_map(|machine| machine.addresses()).map(|own| own.value.ip());
        Self(records.filter_map(|record| record.address()).chain(statics).collect())
    }

    /// None if the files cannot tell.
    pub fn has(&self, install: &Install<'_>, member: &Member) -> Option<bool> {
        let host = member.host.value.as_ref()?;
        let addresses = install.dns.addresses_of(host);
        match host.name().zip(install.domain.as_ref()) {
            Some((name, domain)) if name.is_within(&domain.value) => Some(true),
            // Without DNS files, a sibling of the cluster's domain is another cluster's.
            Some((name, domain)) if addresses.is_empty() => {
                (Name::new(name.parent()?).parent() == domain.value.parent()).then_some(false)
            }
            _ => (!addresses.is_empty()).then(|| addresses.iter().any(|address| self.0.contains(address))),
        }
    }

    /// `route` is the one that `name` takes on this port.
    pub fn crossing<'a>(
        &self,
        install: &Install<'a>,
        route: &Route<'a>,
        name: &Name,
        port: u16,
    ) -> Option<Crossing<'a>> {
        let (taken, choice) = (route.pool.filter(|_| route.missed.is_none())?, route.target?);
        let holds_only = |pool: &Pool, is_own: bool| {
            pool.gaps.is_empty()
                && pool.serving().next().is_some()
                && pool.serving().all(|member| self.has(install, member) == Some(is_own))
        };
        // Where no rule took the connection, the fault is in the rule that should have.
        let is_chosen =
            choice.span != taken.span && (route.frontend.switches.is_empty() || route.target != route.frontend.default);
        if !is_chosen || !holds_only(taken, false) {
            return None;
        }
        let is_on_port = |pool: &&Pool| pool.serving().all(|member| member.port_for(port) == Some(port));
        let meant = route.balancer.pools.iter().filter(is_on_port).find(|pool| holds_only(pool, true))?;
        // Nodes may have names outside the domain, so the pool must be shown to be somebody else's.
        let choices = route.balancer.frontends.iter().flat_map(|frontend| {
            frontend.switches.iter().map(|switch| switch.span.holding(switch.target)).chain(frontend.default)
        });
        let leads_there =
            |target: Target| matches!(target, Target::Pool(index) if ptr::eq(&route.balancer.pools[index], taken));
        let is_shared = choices.filter(|other| other.span != choice.span).any(|other| leads_there(other.value));
        let is_of_other_cluster = taken.serving().any(|member| {
            let host = member.host.value.as_ref();
            let pointed =
                host.and_then(|host| install.dns.pointers(host.address()?).records().first()?.target().cloned());
            let name = host.and_then(|host| host.name().cloned()).or(pointed);
            name.is_some_and(|name| {
                name.parent()
                    .is_some_and(|domain| install.dns.addresses(&Name::new(domain).child("api-int")).is_found())
            })
        });
        (is_shared || is_of_other_cluster).then(|| Crossing { name: name.clone(), choice: choice.span, taken, meant })
    }
}
