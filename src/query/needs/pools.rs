//! The listeners, members and health monitors of the user's load balancer.

use super::layout::Layout;
use crate::infer::Service;
use crate::policy::balancer::BALANCING;
use crate::policy::needs::{Front, Members};
use crate::site::cluster::{Method, Role};
use crate::site::request::{Address, Member, Monitor, Pool};

pub(super) fn needed(layout: &Layout<'_, '_>, remarks: &mut Vec<String>) -> Vec<Pool> {
    if !layout.has_balancer() {
        return Vec::new();
    }
    if layout.install.method == Method::Upi && layout.roles_of(&[Members::Router]) == [Role::ControlPlane] {
        remarks.push(
            "No workers are known, so ingress leads to the control plane. If there will be workers, add them with \
             --node."
                .to_owned(),
        );
    }
    let pools: Vec<Pool> = layout.install.services.iter().map(|service| pool(layout, service)).collect();
    for (index, pool) in pools.iter().enumerate() {
        remarks.extend(pools[..index].iter().filter(|other| other.port == pool.port).map(|other| {
            format!("{} and {} both use port {}, so each needs an address of its own.", other.id, pool.id, pool.port)
        }));
    }
    pools
}

/// The addresses at which a service is reached.
pub(super) fn addresses(layout: &Layout<'_, '_>, service: &Service<'_>) -> Vec<Address> {
    let need = service.need;
    let names = layout.install.names_for(need);
    let mut addresses = Vec::new();
    for address in names.flat_map(|name| layout.front(need.front, Some(name))) {
        if !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    if addresses.is_empty() { layout.front(need.front, None) } else { addresses }
}

fn pool(layout: &Layout<'_, '_>, service: &Service<'_>) -> Pool {
    const FAILURES: u64 = 3;
    let need = service.need;
    let members = |of: &[Members], is_temporary: bool| -> Vec<Member> {
        let roles = layout.roles_of(of);
        let members = layout.machines_in(&roles).map(|machine| Member {
            name: machine.name.clone(),
            address: layout.addresses_of(machine).swap_remove(0),
            is_temporary,
        });
        members.collect()
    };
    let mut all = if layout.install.is_running() { Vec::new() } else { members(&need.members_while_installing, true) };
    all.extend(members(&need.members, false));
    Pool {
        id: need.id.clone(),
        addresses: addresses(layout, service),
        port: service.port,
        is_internal: need.internal,
        is_sticky: need.front == Front::Ingress,
        members: all,
        monitor: Monitor {
            path: need.health_path.clone(),
            tls: need.tls,
            // A failing member is out in half the time that is allowed.
            interval_seconds: BALANCING.slowest_removal_ms / 1000 / FAILURES / 2,
            failures: FAILURES,
            passes: 2,
        },
    }
}
