//! The hosts of an agent-gather and of the assisted installer, whose networks are in JSON.
//!
//! Each is written out as a log bundle would have it, so that one dialect reads them all.

use serde_json::Value;

use super::facts::{Reading, text};
use crate::formats::yaml::Node;
use crate::source::Span;

/// The folder of the host from which an agent-gather was taken, until its address is known.
pub(super) const GATHERED: &str = "agent-host/-/";

/// What `ip -json address` printed.
pub(super) fn addresses(reading: &mut Reading<'_>, links: &Node) {
    let mut lines = Vec::new();
    for link in links.items() {
        lines.push((link.span, heading(text(link, "ifname"), text(link, "address"))));
        for entry in link.list_at("addr_info").iter().filter(|entry| text(entry, "scope") == "global") {
            let address = text(entry, "local");
            reading.facts.has_ipv6 |= address.contains(':');
            reading.facts.own_address = reading.facts.own_address.or(address.parse().ok());
            lines.push((entry.span, format!("    inet {address}/{} scope global", text(entry, "prefixlen"))));
        }
    }
    if reading.facts.own_address.is_none() {
        reading.say(links.span, "the gathered host has no address".to_owned());
    }
    reading.say(links.span, "the assisted installer has not finished".to_owned());
    reading.keep(&format!("{GATHERED}network/ip-addr.txt"), lines);
}

/// What `ip -json route` printed, which is only of IPv4.
pub(super) fn routes(reading: &mut Reading<'_>, routes: &Node) {
    let defaults = routes.items().iter().filter(|route| text(route, "dst") == "default");
    let lines: Vec<_> = defaults.map(|it| (it.span, default_route(text(it, "gateway"), text(it, "dev")))).collect();
    if lines.is_empty() && !routes.items().is_empty() {
        reading.facts.no_route = Some(reading.statement(routes.span, "the gathered host has no default route".into()));
    }
    reading.keep(&format!("{GATHERED}network/ip-route.txt"), lines);
}

/// A host in the assisted installer's metadata. Its inventory is a string of JSON.
pub(super) fn inventory(reading: &mut Reading<'_>, host: &Node, span: Span) {
    fn list<'v>(value: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> {
        value[key].as_array().into_iter().flatten()
    }
    let inventory: Value = serde_json::from_str(text(host, "inventory")).unwrap_or_default();
    let word = |value: &Value, key: &str| value[key].as_str().unwrap_or_default().to_owned();
    let (mut addresses, mut first) = (Vec::new(), None);
    for link in list(&inventory, "interfaces") {
        addresses.push(heading(&word(link, "name"), &word(link, "mac_address")));
        for address in list(link, "ipv4_addresses").chain(list(link, "ipv6_addresses")).filter_map(Value::as_str) {
            first = first.or(address.split('/').next());
            addresses.push(format!("    inet {address} scope global"));
        }
    }
    let Some(address) = first else { return };
    let defaults = list(&inventory, "routes").filter(|it| matches!(it["destination"].as_str(), Some("0.0.0.0" | "::")));
    let routes = defaults.map(|route| default_route(&word(route, "gateway"), &word(route, "interface"))).collect();
    let requested = Some(text(host, "requested_hostname")).filter(|name| !name.is_empty());
    let name = requested.map_or_else(|| word(&inventory, "hostname"), str::to_owned);
    let group = match [text(host, "role"), text(host, "suggested_role")] {
        ["master" | "bootstrap", _] | ["auto-assign", "master"] => "control-plane",
        ["worker", _] | ["auto-assign", "worker"] => "compute",
        _ => "agent-host",
    };
    for (file, lines) in [("hostname.txt", vec![name]), ("ip-addr.txt", addresses), ("ip-route.txt", routes)] {
        reading.keep(&format!("{group}/{address}/network/{file}"), lines.into_iter().map(|line| (span, line)));
    }
}

fn heading(name: &str, mac: &str) -> String {
    format!("0: {name}: link/ether {mac}")
}

fn default_route(gateway: &str, interface: &str) -> String {
    format!("default via {gateway} dev {interface}")
}
