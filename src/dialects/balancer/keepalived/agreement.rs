//! Whether two peers elect one master between them.

use std::net::IpAddr;

use super::peer::{Instance, Peer};
use crate::finding::Defect;
use crate::source::{Span, Spanned, spelling};

/// VRRP has room for no more of a password.
const PASSWORD_BYTES: usize = 8;
/// No site has more; comparing every pair of a larger crowd would be slow.
pub(super) const MOST_PEERS: usize = 32;

impl Instance<'_> {
    fn known_addresses(&self) -> Option<Vec<IpAddr>> {
        let mut addresses: Vec<IpAddr> = self.addresses.iter().map(|address| address.value).collect::<Option<_>>()?;
        addresses.sort_unstable();
        Some(addresses).filter(|addresses| !addresses.is_empty())
    }
}

/// The first thing on which two machines disagree. Unless they surely serve one cluster, only
/// instances that share an address are taken as peers.
pub(super) fn disagreement(own: &Peer<'_>, other: &Peer<'_>, is_one_site: bool) -> Option<Defect> {
    let instances = own.instances.iter().take(MOST_PEERS);
    let mut pairs = instances.flat_map(|a| other.instances.iter().take(MOST_PEERS).map(move |b| (a, b)));
    pairs.find_map(|(a, b)| {
        let (ours, theirs) = (a.known_addresses()?, b.known_addresses()?);
        let ids = a.router_id?.into_known().zip(b.router_id?.into_known());
        let shared = ours.iter().find(|address| theirs.binary_search(address).is_ok());
        let differ = |code, what: &str, here: Span, there: Span, help: String| {
            let defect =
                Defect::of(code, format!("the keepalived peers differ in {what}"), here, "this peer's value is here");
            Some(defect.label(there, "and here").help(help))
        };
        let both_hold =
            |address| format!("Neither would hear the other, and both would hold {address}. Make them the same.");
        match (shared, ids) {
            (Some(address), Some((x, y))) if x.value != y.value => {
                differ("keepalived/router-ids-differ", "`virtual_router_id`", x.span, y.span, both_hold(address))
            }
            (Some(address), _) if passwords_differ(a, b) => {
                let [here, there] = [a, b].map(|instance| instance.password.map_or(instance.span, |it| it.span));
                differ("keepalived/passwords-differ", "`auth_pass`", here, there, both_hold(address))
            }
            (_, Some((x, y))) if x.value == y.value && ours != theirs && (shared.is_some() || is_one_site) => {
                let what =
                    format!("their addresses: {} against {}", spelling::and_list(&ours), spelling::and_list(&theirs));
                let help = "Both would become master, each with its own list. Give them the same list.".to_owned();
                differ("keepalived/addresses-differ", &what, a.addresses[0].span, b.addresses[0].span, help)
            }
            (Some(_), _) => election(own, a, b).or_else(|| election(other, b, a)),
            (None, _) => None,
        }
    })
}

fn passwords_differ<'a>(a: &Instance<'a>, b: &Instance<'a>) -> bool {
    let sent = |instance: &Instance<'a>| {
        let text = instance.password.map_or(Some(""), |password| password.value)?.trim_matches('"').as_bytes();
        Some(&text[..text.len().min(PASSWORD_BYTES)])
    };
    sent(a).zip(sent(b)).is_some_and(|(a, b)| a != b)
}

/// What keeps `instance` from winning or giving up the address as it was meant to.
fn election(peer: &Peer<'_>, instance: &Instance<'_>, rival: &Instance<'_>) -> Option<Defect> {
    let lead = instance.priority.value?.checked_sub(rival.priority.value?)?;
    if let Some(state) = instance.master.filter(|_| lead <= 0 && rival.master.is_none()) {
        let message = "`state MASTER` does not make this peer the master";
        let defect = Defect::of("keepalived/master-without-priority", message, state, "priority decides");
        return Some(
            defect
                .label(rival.priority.span, "this priority is no lower")
                .help("Give this peer the higher `priority`."),
        );
    }
    let weights = instance.tracked.iter().map(|(name, weight)| weight.or(peer.script_weights.get(name).copied()));
    // A script without a weight takes the instance out altogether.
    let weights: Vec<Spanned<i32>> = weights.map(|weight| weight.filter(|it| it.value != 0)).collect::<Option<_>>()?;
    let swing: i64 = weights.iter().map(|weight| i64::from(weight.value).abs()).sum();
    let first = weights.first().filter(|_| swing < i64::from(lead))?;
    let message = format!("a failing `track_script` costs {swing} in priority, and this peer leads by {lead}");
    let defect = Defect::of("keepalived/weight-too-small", message, first.span, "too small to matter")
        .label(instance.priority.span, "this peer")
        .label(rival.priority.span, "the other");
    let help = "The address would stay on a dead load balancer. Make the weight larger than the lead, or remove it.";
    Some(defect.help(help))
}
