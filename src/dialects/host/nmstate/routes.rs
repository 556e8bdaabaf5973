//! `routes` and `dns-resolver`.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::addresses::Family;
use super::links::Links;
use super::reader::{REFUSAL, Reader};
use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::site::Name;
use crate::site::machine::{Gateway, Resolver};
use crate::source::{Maybe, Spanned, spelling};

/// The kernel's main routing table, and nmstate's word for "the default one".
const MAIN_TABLES: [i64; 2] = [254, 0];

fn added(config: &Node) -> impl Iterator<Item = &Node> {
    let is_added = |route: &&Node| route.get("state").is_none() && route.get("route-type").is_none();
    config.list_at("routes.config").iter().filter(is_added)
}

fn defaults(config: &Node) -> impl Iterator<Item = &Node> {
    added(config).filter(|route| route.text_at("destination").is_some_and(|to| to.value.ends_with("/0")))
}

fn next_hop(route: &Node) -> Option<&Node> {
    route.get("next-hop-address").filter(|node| node.raw() != Some(""))
}

fn other_table(route: &Node) -> Option<&Node> {
    route.get("table-id").filter(|table| table.number().is_some_and(|table| !MAIN_TABLES.contains(&table)))
}

/// The names of the interfaces by which the main table's default routes leave.
pub(super) fn default_interfaces(config: &Node) -> impl Iterator<Item = &str> {
    let main = defaults(config).filter(|route| other_table(route).is_none());
    main.filter_map(|route| Some(route.text_at("next-hop-interface")?.value))
}

pub(super) fn void_route(config: &Node) -> Option<Spanned<&'static str>> {
    defaults(config).find_map(|route| match other_table(route) {
        Some(table) => Some(table.span.holding("this keeps the route out of the main table")),
        None => next_hop(route).is_none().then(|| route.head().holding("this route has no `next-hop-address`")),
    })
}

pub(super) fn gateways(reader: &mut Reader<'_>, config: &Node, links: &Links<'_>) -> Vec<Gateway> {
    note_running(reader, config, "routes");
    let gateways = added(config).filter_map(|route| gateway(reader, route, links)).collect();
    // Rules may send the host's traffic to another table.
    reader.is_whole &= config.get("route-rules").is_none() || added(config).all(|route| other_table(route).is_none());
    gateways
}

/// Checks any route, and returns it if it is a default one through a router.
fn gateway(reader: &mut Reader<'_>, route: &Node, links: &Links<'_>) -> Option<Gateway> {
    let destination = route.get("destination").and_then(|node| destination(reader, node));
    let address = next_hop(route).map(|node| address(reader, node, "next hop"));
    let interface = route.get("next-hop-interface");
    if reader.is_whole {
        check_interface(reader, route, destination.map(|network| Family::of(network.ip())), links);
    }
    reader.is_whole &= destination.is_some();
    let interface = interface.and_then(Node::word).map(|name| name.map(str::to_owned));
    (destination?.prefix() == 0 && other_table(route).is_none()).then_some(Gateway { address: address?, interface })
}

fn check_interface(reader: &mut Reader<'_>, route: &Node, family: Option<Family>, links: &Links<'_>) {
    let Some(interface) = route.get("next-hop-interface") else {
        let advice = "Name the interface that holds the host's address.";
        let message = "nmstate needs `next-hop-interface` in every route";
        return reader.refuse("nmstate/route-without-interface", message, route.head(), "this route has none", advice);
    };
    let Some(name) = interface.word() else { return };
    match (links.get(name.value), family) {
        (None, _) => {
            let declared = spelling::or_list(links.names().map(|name| name.value));
            let message = format!("a route leaves by {}, which is not among the host's interfaces", name.value);
            let label = "no such interface is declared";
            let advice = format!("Write {declared}, whichever holds the address.");
            reader.refuse("nmstate/route-interface-undeclared", message, name.span, label, &advice);
        }
        (Some(link), Some(family)) if link.block(family).enabled == Some(false) => {
            let message = format!("a route leaves by {}, on which `{}` is not enabled", name.value, family.key());
            let mut defect = Defect::of(
                "nmstate/route-interface-disabled",
                message,
                name.span,
                "this interface has no such address",
            );
            if let Some(block) = link.block(family).span {
                defect = defect.label(block, "it is disabled here");
            }
            let help = format!("{REFUSAL} Name the interface that holds the address, such as the bond or the VLAN.");
            reader.record(defect.help(help));
        }
        _ => {}
    }
}

fn destination(reader: &mut Reader<'_>, node: &Node) -> Option<IpNetwork> {
    const ADVICE: &str = "The default route is `0.0.0.0/0`, or `::/0`.";
    let text = node.word()?.value;
    let is_address = text.split('/').next().is_some_and(|address| address.parse::<IpAddr>().is_ok());
    match text.parse::<IpNetwork>().ok().filter(|_| is_address) {
        Some(IpNetwork::V4(network)) if network.ip().octets()[0] == 0 && network.prefix() >= 8 => {
            let message = format!("nmstate takes no route to {text}");
            reader.refuse("nmstate/invalid-destination", message, node.span, "this lies inside 0.0.0.0/8", ADVICE);
        }
        Some(network) => return Some(network),
        None => reader.refuse(
            "nmstate/invalid-destination",
            format!("the route destination `{text}` is not a network"),
            node.span,
            "a CIDR is expected",
            ADVICE,
        ),
    }
    None
}

pub(super) fn resolver(reader: &mut Reader<'_>, config: &Node, links: &Links<'_>) -> Resolver {
    note_running(reader, config, "dns-resolver");
    let servers = config.list_at("dns-resolver.config.server").iter();
    let servers: Vec<_> = servers.map(|server| address(reader, server, "name server")).collect();
    let mut known = servers.iter().filter_map(|server| server.into_known());
    if reader.is_whole
        && links.lack(Family::V6)
        && let Some(server) = known.find(|server| server.value.is_ipv6())
    {
        let message = format!("the name server {} is IPv6, and no interface has `ipv6` enabled", server.value);
        let label = "no connection can hold this server";
        let advice = "Remove the server, or give the host an IPv6 address.";
        reader.refuse("nmstate/name-server-without-ipv6", message, server.span, label, advice);
    }
    let search = config.list_at("dns-resolver.config.search").iter().filter_map(Node::word);
    Resolver { servers, search: search.map(|domain| domain.map(Name::new)).collect() }
}

fn address(reader: &mut Reader<'_>, node: &Node, what: &str) -> Maybe<IpAddr> {
    node.span.holding(node.word().and_then(|text| {
        let address = text.value.split('%').next()?.parse().ok();
        if address.is_none() {
            let message = format!("the {what} `{}` is not an IP address", text.value);
            let advice = "Write one plain address, without a prefix length or a port.";
            reader.refuse("nmstate/invalid-address", message, text.span, "invalid IP address syntax", advice);
        }
        address
    }))
}

/// `nmstatectl show` prints both `running` and `config`, and people keep the wrong one.
fn note_running(reader: &mut Reader<'_>, config: &Node, section: &str) {
    let alone = config.get(section).filter(|section| section.get("config").is_none());
    if let Some(running) = alone.and_then(|section| section.entry("running")) {
        let message = format!("nmstate passes over `{section}.running`");
        let defect =
            Defect::of("nmstate/running-section", message, running.key.span, "this only reports a machine's state");
        reader.record(defect.help("Nothing under it is applied. Write `config` instead."));
        reader.is_whole = false;
    }
}
