//! The name that a node will give itself: its configured one, else DHCP's, else that of its PTR.

use crate::infer::{Hostname, HostnameSource, Install, Node};
use crate::network::resolve::Outcome;
use crate::site::cluster::Method;
use crate::site::machine::Witness;
use crate::source::Maybe;

pub(super) fn of(node: &Node<'_>, install: &Install<'_>) -> Hostname {
    let known = |name: &Maybe<String>, source| {
        name.clone().into_known().map_or(Hostname::Unknown, |name| Hostname::Known { name, source })
    };
    let own_files = node.machine(Witness::OwnFiles).into_iter();
    if let Some(name) = own_files.chain(node.machines.iter().copied()).find_map(|machine| machine.hostname.as_ref()) {
        return known(name, HostnameSource::Configured);
    }
    // These hosts were installed, and named, before the files that we see come into play.
    if install.method == Method::OpenshiftAnsible {
        return Hostname::Unknown;
    }
    let is_only_static = node.is_static() && node.machines.iter().all(|machine| machine.dhcp().is_none());
    match node.reservation {
        _ if is_only_static => {}
        Some((server, reservation)) => match &reservation.hostname {
            Some(name) => return known(name, HostnameSource::Dhcp),
            None if !server.gaps.is_empty() => return Hostname::Unknown,
            None => {}
        },
        None => return Hostname::Unknown,
    }
    match &node.pointers.outcome {
        Outcome::Found(pointers) => {
            let name = pointers[0].data_span.holding(pointers[0].data.to_string());
            Hostname::Known { name, source: HostnameSource::Pointer }
        }
        Outcome::Absent(_) => Hostname::Missing,
        Outcome::Forwarded(_) | Outcome::Hidden(_) | Outcome::NoServer => Hostname::Unknown,
    }
}
