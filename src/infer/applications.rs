//! Which of the applications on a shared load balancer are the cluster's.

use std::net::IpAddr;
use std::ptr;

use rustc_hash::FxHashSet;

use super::Install;
use super::crossings::OwnAddresses;
use crate::network::route::pool_for;
use crate::policy::needs::{Front, ServiceNeed};
use crate::site::balancer::{Balancer, Bound, Listener, Member, Pool};
use crate::site::{Host, Site};

/// No other product uses it.
const MACHINE_CONFIG_PORT: u16 = 22623;
const PRODUCT_WORDS: [&str; 4] = ["-openshift", "-ocp", "-okd", "-bootstrap"];
const INGRESS_WORDS: [&str; 5] = ["-ingress", "-router", "-worker", "-infra", "-compute"];
/// With this many addresses known, a pool of the cluster's would have one of them.
const ENOUGH_MACHINES: usize = 3;

/// What speaks for an application's being the cluster's, from the most to the least telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Signs {
    has_its_machines: bool,
    has_its_name: bool,
    has_machine_config: bool,
    names_product: bool,
    names_ingress: bool,
    is_in_its_network: bool,
}

/// Takes the shared balancers out of a site, but for those that are some cluster's, which show how it is installed.
pub(super) fn set_aside<'a>(site: &mut Site<'a>) -> Vec<&'a Balancer> {
    let shared = site.balancers.iter().copied().filter(|balancer| balancer.is_shared).collect();
    site.balancers.retain(|balancer| !balancer.is_shared || has_port(balancer, MACHINE_CONFIG_PORT));
    shared
}

/// Gives the site those that its names lead to and, for each port that is still missing, the likeliest of the rest.
pub(super) fn choose<'a>(install: &mut Install<'a>, shared: &[&'a Balancer]) {
    if shared.is_empty() {
        return;
    }
    install.site.balancers.retain(|balancer| !balancer.is_shared);
    let fronts = install.names.iter().filter(|name| name.need.leads_to.is_some());
    let named: FxHashSet<IpAddr> = fronts.flat_map(|name| name.destinations()).map(|own| own.value).collect();
    let own = OwnAddresses::known(install);
    let reached = shared.iter().copied().filter(|balancer| is_reached(install, balancer, &named)).collect();
    let has_machines =
        |balancer: &Balancer| signs(install, balancer, &own, &named).is_some_and(|it| it.has_its_machines);
    let mut chosen = without_doubles(reached, has_machines);
    let needs =
        || install.needs.iter().flat_map(|needs| &needs.services).filter(|need| install.holds(&need.when).ever());
    for need in needs() {
        let mut listeners = install.site.balancers.iter().chain(&chosen).flat_map(|balancer| &balancer.listeners);
        if listeners.any(|listener| listener.takes(need.port)) {
            continue;
        }
        let is_named = install.names_of(need.front).any(|name| name.answer.addresses().next().is_some());
        let has_sibling = |balancer: &Balancer| {
            needs().any(|other| other.front == need.front && other.port != need.port && has_port(balancer, other.port))
        };
        let has_front = install.site.balancers.iter().chain(&chosen).any(|balancer| has_sibling(balancer));
        let is_enough = |signs: &Signs, balancer: &Balancer| match () {
            // It has a whole front of its own, as another cluster's would.
            () if has_front && has_sibling(balancer) => signs.has_its_machines,
            () if is_named => signs.has_its_machines || signs.has_its_name,
            // Both ports of a front, passed as they are to machines in the cluster's network.
            () if signs.is_in_its_network && has_sibling(balancer) && pool_for(balancer, need.port).is_some() => true,
            () => suggests(signs, need),
        };
        let candidates = shared.iter().copied().filter(|balancer| has_port(balancer, need.port));
        let signs = candidates.filter_map(|balancer| Some((signs(install, balancer, &own, &named)?, balancer)));
        let likely: Vec<_> = signs.filter(|(signs, balancer)| is_enough(signs, balancer)).collect();
        let best = likely.iter().map(|(signs, _)| *signs).max();
        let mut tied = likely.into_iter().filter(|(signs, _)| Some(*signs) == best).map(|(_, balancer)| balancer);
        // Where no file says which cluster is meant, the first is as good as any.
        let is_any_meant = install.domain.is_none() && need.front == Front::Api;
        let first = tied.next().filter(|_| is_any_meant || tied.next().is_none());
        let new = first.filter(|&first| chosen.iter().all(|&other| !ptr::eq(other, first)));
        chosen.extend(new);
    }
    install.has_idle_appliance = chosen.is_empty();
    install.site.balancers.extend(chosen);
}

/// Gives the site the defects of the shared frontends that its services use.
pub(super) fn add_defects(install: &mut Install<'_>) {
    let routes = install.services.iter().flat_map(|service| &service.routes);
    install
        .site
        .defects
        .extend(routes.filter_map(|route| route.balancer.defects.get(route.listener.frontend)).flatten());
}

/// Networks that a device keeps apart may use the same address. The members then show which is meant.
fn without_doubles(reached: Vec<&Balancer>, has_machines: impl Fn(&Balancer) -> bool) -> Vec<&Balancer> {
    let ours = reached.iter().copied().filter(|balancer| has_machines(balancer)).flat_map(|own| &own.listeners);
    let held: FxHashSet<_> = ours.map(|listener| listener.address.socket()).collect();
    let is_double = |balancer: &Balancer| balancer.listeners.iter().any(|own| held.contains(&own.address.socket()));
    reached.into_iter().filter(|balancer| has_machines(balancer) || !is_double(balancer)).collect()
}

/// Whether the signs will do where DNS says nothing.
fn suggests(signs: &Signs, need: &ServiceNeed) -> bool {
    let fits_front = match need.front {
        Front::Api => signs.has_machine_config || signs.is_in_its_network,
        _ => signs.names_ingress && signs.is_in_its_network,
    };
    signs.has_its_machines || signs.has_its_name || signs.names_product || fits_front
}

fn has_port(balancer: &Balancer, port: u16) -> bool {
    balancer.listeners.iter().any(|listener| listener.port == Some(port))
        || balancer.closed_ports.iter().any(|closed| closed.ports.contains(&port))
        || pool_for(balancer, port).is_some()
}

/// A wildcard stands for the addresses that the device's own file gives it.
fn is_reached(install: &Install<'_>, balancer: &Balancer, named: &FxHashSet<IpAddr>) -> bool {
    let file = |span| install.sources.written_at(span).file;
    let holds = |listener: &Listener| match &listener.address {
        Bound::Only(host) => install.dns.addresses_of(host).iter().any(|address| named.contains(address)),
        Bound::Any { .. } => {
            let mut held = install.site.held_addresses.iter();
            held.any(|held| named.contains(&held.value) && file(held.span) == file(balancer.span))
        }
        Bound::Unknown => false,
    };
    balancer.listeners.iter().any(holds)
}

/// None if its members show it to be another's.
fn signs(install: &Install<'_>, balancer: &Balancer, own: &OwnAddresses, named: &FxHashSet<IpAddr>) -> Option<Signs> {
    let members = || balancer.pools.iter().flat_map(|pool| &pool.members);
    let is_own = |member: &&Member| own.has(install, member) == Some(true);
    let is_ours = |pool: &Pool| {
        let count = pool.members.iter().filter(is_own).count();
        count > 1 && 2 * count >= pool.members.len()
    };
    let addresses = || members().filter_map(|member| member.host.value.as_ref().and_then(Host::address));
    let networks: Vec<_> = install.cluster.into_iter().flat_map(|cluster| cluster.stated_machine_networks()).collect();
    let is_in_its_network = addresses().any(|address| networks.iter().any(|network| network.value.contains(address)));
    let knows_machines = own.0.difference(named).nth(ENOUGH_MACHINES - 1).is_some();
    let is_placed = addresses().next().is_some() && (knows_machines || (!networks.is_empty() && !is_in_its_network));
    if is_placed && !members().any(|member| is_own(&member)) {
        return None;
    }
    let titles = balancer.frontends.iter().map(|own| &own.title).chain(balancer.pools.iter().map(|own| &own.title));
    let words: String = titles.chain(members().flat_map(|member| &member.label)).map(|text| dashed(text)).collect();
    let says = |listed: &[&str]| listed.iter().any(|word| words.contains(word));
    Some(Signs {
        has_its_machines: balancer.pools.iter().any(is_ours),
        has_its_name: install.domain.as_ref().is_some_and(|domain| says(&[&dashed(domain.value.first_label())])),
        has_machine_config: has_port(balancer, MACHINE_CONFIG_PORT),
        names_product: says(&PRODUCT_WORDS),
        names_ingress: says(&INGRESS_WORDS),
        is_in_its_network,
    })
}

/// `-common-lab-api-` of `/Common/lab_api`.
fn dashed(text: &str) -> String {
    format!("-{}-", text.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}
