//! Finding the nodes that get a setting neither from their own configuration nor from DHCP.

use crate::infer::{Install, Node};
use crate::site::dhcp::{Offer, Options};
use crate::site::machine::Machine;
use crate::source::Span;

/// Each such node, with the place where the setting belongs.
pub(super) fn nodes<'i, 'a>(
    install: &'i Install<'a>,
    is_set: fn(&Machine) -> bool,
    offer: fn(&Options) -> &Offer,
) -> Vec<(&'i Node<'a>, Span)> {
    let place = |node: &Node<'a>| {
        if node.machines.iter().any(|machine| is_set(machine)) {
            return None;
        }
        if let Some((options, (server, _))) = node.lease_options().zip(node.reservation) {
            let subnet = node.assigned.first().and_then(|address| server.subnet_of(address.value));
            let is_ipv4 = node.assigned.iter().all(|address| address.value.is_ipv4());
            let is_lacking = is_ipv4 && server.gaps.is_empty() && matches!(offer(options), Offer::Nothing);
            return subnet.map(|subnet| subnet.span).filter(|_| is_lacking);
        }
        let networking = node
            .machines
            .iter()
            .find_map(|machine| machine.networking.as_ref().filter(|_| machine.dhcp().is_none()))?;
        (networking.complete && node.is_static()).then_some(networking.span)
    };
    install.present_nodes().filter_map(|node| Some((node, place(node)?))).collect()
}
