//! Where CoreDNS listens, and whom it answers.

use std::cmp::Reverse;
use std::net::IpAddr;

use super::blocks::Block;
use super::context::Context;
use crate::formats::corefile::Line;
use crate::site::Name;
use crate::site::dns::NameServer;
use crate::site::dns::reach::{ClientRule, Denial, ListEntry, Listener, Pattern};
use crate::site::observed::DNS_PORT;
use crate::source::{SortOn, Spanned};

/// The addresses of `bind`. An interface, or a placeholder, may stand for any.
fn bound(block: &Block<'_>) -> Vec<Spanned<IpAddr>> {
    let address = |word: &str| word.parse().unwrap_or(IpAddr::from(if word == "lo" { [127, 0, 0, 1] } else { [0; 4] }));
    block.all("bind").flat_map(Line::arguments).map(|word| word.map(address)).collect()
}

/// Whether another machine's questions can get to it.
pub(super) fn is_open(block: &Block<'_>) -> bool {
    let bound = bound(block);
    block.port == DNS_PORT && (bound.is_empty() || bound.iter().any(|address| !address.value.is_loopback()))
}

pub(super) fn restrict(blocks: &[Block<'_>], server: &mut NameServer, context: &mut Context<'_, '_>) {
    let mut zones: Vec<(&Name, &Block<'_>)> = Vec::new();
    for block in blocks {
        let bound = bound(block);
        let addresses = bound.iter().map(|address| address.value).chain(bound.is_empty().then_some([0; 4].into()));
        let listener = match bound.first().filter(|_| block.port == DNS_PORT) {
            Some(first) => Listener::on("bind", first.span, addresses, "Add the server's address to `bind`."),
            None => Listener::on("", block.span, addresses, "Serve the zone on port 53."),
        };
        server.reach.listeners.push(Listener { port: Some(block.port), ..listener });
        for address in bound.into_iter().filter(|it| !it.value.is_loopback() && !it.value.is_unspecified()) {
            if server.addresses.iter().all(|own| own.value != address.value) {
                server.addresses.push(address);
            }
        }
        zones.extend(block.zones.iter().map(|zone| (zone, block)));
    }
    zones.sort_on(|(zone, _)| Reverse(zone.len()));
    for (zone, block) in zones {
        for acl in block.all("acl") {
            for own in context.zones(acl.arguments(), std::slice::from_ref(zone)) {
                let narrower = if own.is_within(zone) { Some(&own) } else { zone.is_within(&own).then_some(zone) };
                server.reach.clients.extend(acl.body.iter().filter_map(|line| rule(line, narrower?)));
            }
        }
        server.reach.clients.push(ClientRule { domain: zone.clone(), clients: Pattern::Any, denial: None });
    }
}

/// `ACTION [type TYPE...] [net SOURCE...]`. None if it is not about addresses.
fn rule(line: &Line<'_>, domain: &Name) -> Option<ClientRule> {
    let after = |keyword: &str| -> Vec<&str> {
        let words =
            line.arguments().iter().map(|word| word.value).skip_while(|word| !word.eq_ignore_ascii_case(keyword));
        words.skip(1).take_while(|word| !["type", "net"].iter().any(|it| word.eq_ignore_ascii_case(it))).collect()
    };
    let (types, networks) = (after("type"), after("net"));
    let entry = |word: &&str| {
        let pattern = if *word == "*" { Pattern::Any } else { word.parse().map_or(Pattern::Unknown, Pattern::Network) };
        ListEntry { denies: false, pattern }
    };
    let clients = if networks.is_empty() { Pattern::Any } else { Pattern::List(networks.iter().map(entry).collect()) };
    let denies = ["block", "filter", "drop"].iter().any(|action| line.name().eq_ignore_ascii_case(action));
    let remedy =
        |client: IpAddr| format!("Put an `allow net` with the network of {client} before it; the first match decides.");
    let denial = denies.then(|| Denial {
        span: line.span,
        reason: "this line of `acl` shuts out".to_owned(),
        remedy,
        is_sure: true,
    });
    (types.is_empty() || types.contains(&"A") || types.contains(&"*")).then(|| ClientRule {
        domain: domain.clone(),
        clients,
        denial,
    })
}
