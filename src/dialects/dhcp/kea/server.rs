//! Kea's subnets and reservations, and the mistakes for which it refuses them.

use std::net::IpAddr;

use ipnetwork::IpNetwork;
use rustc_hash::FxHashMap;

use super::keys::refused;
use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::site::dhcp::{DhcpServer, Offer, Options, Range, Reservation, Subnet};
use crate::site::{Flaw, FlawKind, Host, Mac, Name};
use crate::source::{SortOn, Span, placeholder};

/// Gives the first mistake for which Kea refuses the file.
pub(super) fn read_server(global: &Node, server: &mut DhcpServer) -> Option<Defect> {
    let mut defects = Vec::new();
    let mut uses_global = Vec::new();
    let mut identities = FxHashMap::default();
    for parent in global.list_at("shared-networks").iter().chain([global]) {
        for node in parent.list_at("subnet4").iter().chain(parent.list_at("subnet6")) {
            let scopes = [node, parent, global];
            let subnet = subnet(scopes, &mut defects);
            server.boot_servers.extend(scopes.iter().find_map(|scope| scope.get("next-server")?.parsed().into_known()));
            defects.extend(repeated_subnet(node, &mut identities));
            defects.extend(node.list_at("reservations").iter().find_map(malformed_reservation));
            let first = server.reservations.len();
            server.reservations.extend(node.list_at("reservations").iter().map(|host| reservation(host, &scopes)));
            let ips_are_unique = setting(&scopes, "ip-reservations-unique") != Some("false");
            defects.extend(check_reservations(&server.reservations[first..], &subnet, ips_are_unique));
            let mode = setting(&scopes, "reservation-mode");
            if setting(&scopes, "reservations-global") == Some("true") || mode == Some("global") {
                uses_global.push((subnet.network, scopes));
            }
            server.subnets.push(subnet);
        }
    }
    let subnets = global.list_at("shared-networks").iter().chain([global]).flat_map(|parent| parent.list_at("subnet4"));
    let scopes = subnets.chain(global.list_at("client-classes")).chain([global]);
    server.boot_files.extend(scopes.filter_map(|scope| Some(scope.text_at("boot-file-name")?.map(str::to_owned))));
    for host in global.list_at("reservations") {
        let address = host.get("ip-address").and_then(|node| node.parsed::<IpAddr>().value);
        let holds = |network: &Option<IpNetwork>| network.zip(address).is_some_and(|(n, address)| n.contains(address));
        let user = uses_global.iter().find(|(network, _)| holds(network)).or(uses_global.first());
        let flaw = user.is_none().then(|| {
            let advice = "Move it into its subnet, or set `\"reservations-global\": true`.";
            Flaw::new(FlawKind::OutsideSubnet, "Kea ignores reservations outside a subnet", advice)
        });
        server.reservations.push(Reservation { flaw, ..reservation(host, &user.map_or([global; 3], |user| user.1)) });
    }
    defects.into_iter().next()
}

/// The first subnet that has no `id`.
pub(super) fn without_id(global: &Node) -> Option<Span> {
    let parents = global.list_at("shared-networks").iter().chain([global]);
    let mut subnets = parents.flat_map(|parent| parent.list_at("subnet4").iter().chain(parent.list_at("subnet6")));
    subnets.find_map(|subnet| Some(subnet.get("subnet").filter(|_| subnet.get("id").is_none())?.span))
}

fn repeated_subnet<'n>(subnet: &'n Node, seen: &mut FxHashMap<(&str, &'n str), Span>) -> Option<Defect> {
    ["id", "subnet"].into_iter().find_map(|key| {
        let value = subnet.get(key)?.text().into_known().filter(|value| value.value != "0")?;
        let first = seen.insert((key, value.value), value.span)?;
        let message = format!("two subnets have the `{key}` {}", value.value);
        Some(refused("kea/duplicate-subnet", message, value.span, "Give each its own.").label(first, "first here"))
    })
}

/// The value of `key`, if it is written out and not what Kea needs.
fn malformed(map: &Node, key: &str, needed: &str, is_sound: impl Fn(&str) -> bool) -> Option<Defect> {
    let text =
        map.get(key)?.text().into_known().filter(|it| !is_sound(it.value) && !placeholder::is_unknown(it.value))?;
    Some(refused("kea/invalid-value", format!("`{}` is not {needed}", text.value), text.span, "Correct it."))
}

fn malformed_reservation(host: &Node) -> Option<Defect> {
    let is_hex = |text: &str| {
        text.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit() || b": ".contains(&byte))
    };
    malformed(host, "ip-address", "an address", |text| text.parse::<IpAddr>().is_ok())
        .or_else(|| malformed(host, "hw-address", "a MAC with colons", |text| is_hex(text) || text.starts_with('\'')))
}

fn setting<'n>(scopes: &[&'n Node], key: &str) -> Option<&'n str> {
    scopes.iter().find_map(|scope| scope.get(key)?.raw())
}

fn subnet(scopes: [&Node; 3], defects: &mut Vec<Defect>) -> Subnet {
    let prefix = scopes[0].get("subnet").map_or(scopes[0].span.holding(None), Node::parsed::<IpNetwork>);
    let range = |pool: &Node| {
        let text = pool.text_at("pool")?;
        let (first, last) = match text.value.split_once('-') {
            Some((first, last)) => (first.trim().parse().ok()?, last.trim().parse().ok()?),
            None => text.value.parse::<IpNetwork>().ok().map(|block| (block.network(), block.broadcast()))?,
        };
        Some(Range { span: text.span, first, last })
    };
    let is_network = |text: &str| text.contains('/') && text.replace(' ', "").parse::<IpNetwork>().is_ok();
    let is_pool = |text: &str| {
        is_network(text)
            || (text.split('-').count() == 2 && text.split('-').all(|end| end.trim().parse::<IpAddr>().is_ok()))
    };
    defects.extend(malformed(scopes[0], "subnet", "a network with its prefix length", is_network));
    defects.extend(
        scopes[0]
            .list_at("pools")
            .iter()
            .find_map(|pool| malformed(pool, "pool", "`FIRST - LAST` or a network", is_pool)),
    );
    let ranges: Vec<Range> = scopes[0].list_at("pools").iter().filter_map(range).collect();
    if let Some(network) = prefix.value {
        let outside = ranges.iter().filter(|range| !network.contains(range.first) || !network.contains(range.last));
        defects.extend(outside.map(|range| {
            let message = format!("the pool {} to {} is not within its subnet {network}", range.first, range.last);
            refused("kea/pool-outside-subnet", message, range.span, "Correct the pool or the subnet.")
                .label(prefix.span, "the subnet")
        }));
    }
    let mut in_order: Vec<&Range> = ranges.iter().collect();
    in_order.sort_on(|range| range.first);
    defects.extend(in_order.windows(2).find(|pair| pair[1].first <= pair[0].last).map(|pair| {
        let message = format!("{} lies in two pools", pair[1].first);
        refused("kea/overlapping-pools", message, pair[1].span, "Keep the pools apart.")
            .label(pair[0].span, "the other pool")
    }));
    Subnet { span: prefix.span, network: prefix.value, prefix_assumed: false, ranges, options: options(&scopes) }
}

fn reservation(host: &Node, around: &[&Node; 3]) -> Reservation {
    let scopes = [host, around[0], around[1], around[2]];
    let mac = host.get("hw-address").map(|node| node.parsed::<Mac>().map(|mac| mac.filter(|mac| !mac.is_blank())));
    let address = host.get("ip-address").or(host.list_at("ip-addresses").first());
    let suffix = setting(&scopes, "ddns-qualifying-suffix").unwrap_or_default().trim_end_matches('.');
    let qualified = |name: &str| match name.strip_suffix('.') {
        Some(complete) => complete.to_owned(),
        None if Name::new(name).is_within(suffix) => name.to_owned(),
        None => format!("{name}.{suffix}"),
    };
    let own_name =
        host.get("hostname").filter(|name| name.raw() != Some("")).map(|name| name.text().map(|n| n.map(qualified)));
    let hostname = own_name.or_else(|| Some(option(&scopes, "host-name", "12")?.text().map(|n| n.map(str::to_owned))));
    Reservation {
        span: host.entries().first().map_or(host.span, |first| first.key.span.to(first.value.span)),
        label: None,
        macs: mac.into_iter().collect(),
        address: address.map(|node| node.parsed().map(|address| address.map(Host::Address))),
        hostname: hostname.map(|name| name.map(|name| name.filter(|name| !placeholder::is_unknown(name)))),
        options: options(&scopes),
        flaw: None,
    }
}

fn check_reservations(reservations: &[Reservation], subnet: &Subnet, ips_are_unique: bool) -> Option<Defect> {
    let (mut macs, mut addresses) = (FxHashMap::default(), FxHashMap::default());
    let twice = |what: &dyn std::fmt::Display, again: Span, first: Span| {
        refused("kea/duplicate-reservation", format!("{what} is reserved twice"), again, "Give each machine its own.")
            .label(first, "first here")
    };
    reservations.iter().find_map(|reservation| {
        if let Some(mac) = reservation.macs.first().and_then(|mac| mac.into_known())
            && let Some(first) = macs.insert(mac.value, mac.span)
        {
            return Some(twice(&mac.value, mac.span, first));
        }
        let written = reservation.address.as_ref()?;
        let address = written.value.as_ref()?.address()?;
        if let Some(network) = subnet.network.filter(|network| !network.contains(address)) {
            let message = format!("the reserved address {address} is outside its subnet {network}");
            return Some(
                refused("kea/reservation-outside-subnet", message, written.span, "Correct the address.")
                    .label(subnet.span, "the subnet"),
            );
        }
        addresses
            .insert(address, written.span)
            .filter(|_| ips_are_unique)
            .map(|first| twice(&address, written.span, first))
    })
}

/// The data of an option, from the innermost scope that sets it.
fn option<'n>(scopes: &[&'n Node], name: &str, code: &str) -> Option<&'n Node> {
    let is_it =
        |option: &&Node| setting(&[option], "name").map_or(setting(&[option], "code") == Some(code), |n| n == name);
    scopes.iter().find_map(|scope| scope.list_at("option-data").iter().find(is_it))?.get("data")
}

fn options(scopes: &[&Node]) -> Options {
    let offer = |data: Option<&Node>| {
        data.map_or(Offer::Nothing, |data| {
            let host = |text: &str| data.span.holding(text.trim().parse().ok().map(Host::Address));
            Offer::Listed(data.raw().unwrap_or_default().split(',').map(host).collect())
        })
    };
    let domains = [option(scopes, "domain-name", "15"), option(scopes, "domain-search", "119")];
    let domains = domains.into_iter().filter_map(|data| data?.text().into_known());
    Options {
        routers: offer(option(scopes, "routers", "3")),
        name_servers: offer(option(scopes, "domain-name-servers", "6").or(option(scopes, "dns-servers", "23"))),
        time_servers: offer(option(scopes, "ntp-servers", "42")),
        search: domains
            .flat_map(|list| list.value.split(',').map(move |d| list.span.holding(Name::new(d.trim()))))
            .collect(),
        hostname_from_dns: false,
    }
}
