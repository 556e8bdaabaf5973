//! The firewall's DHCP server: the `dhcpd` settings of each interface, or OPNsense's Kea.

use std::net::IpAddr;

use ipnetwork::IpNetwork;
use rustc_hash::FxHashMap;

use super::backup::{self, Backup};
use super::element::Element;
use super::overrides::{self, Override};
use crate::site::dhcp::{DhcpServer, IdleLeases, Offer, Options, Range, Reservation, Subnet};
use crate::site::{Flaw, FlawKind, Host, Mac, Name};
use crate::source::{Maybe, Span, Spanned, placeholder};

/// One way of naming the settings of a network and of a static lease.
struct Keys {
    mac: &'static str,
    address: &'static str,
    routers: &'static str,
    name_servers: &'static str,
    time_servers: &'static str,
    domain: &'static str,
    search: &'static str,
    boot_server: &'static str,
}

const ISC: Keys = Keys {
    mac: "mac",
    address: "ipaddr",
    routers: "gateway",
    name_servers: "dnsserver",
    time_servers: "ntpserver",
    domain: "domain",
    search: "domainsearchlist",
    boot_server: "nextserver",
};

const KEA: Keys = Keys {
    mac: "hw_address",
    address: "ip_address",
    routers: "option_data/routers",
    name_servers: "option_data/domain_name_servers",
    time_servers: "option_data/ntp_servers",
    domain: "option_data/domain_name",
    search: "option_data/domain_search",
    boot_server: "next_server",
};

/// A network that is served, with its static leases.
struct Scope<'a> {
    keys: &'static Keys,
    element: Element<'a>,
    leases: Vec<Element<'a>>,
}

fn isc_scopes(backup: Backup<'_>) -> Vec<Scope<'_>> {
    let interfaces = backup.root.at("dhcpd").into_iter().flat_map(Element::children);
    let served = interfaces.filter(|interface| backup.is_on(*interface, "enable"));
    served.map(|element| Scope { keys: &ISC, element, leases: element.all("staticmap").collect() }).collect()
}

fn kea_scopes(backup: Backup<'_>) -> Vec<Scope<'_>> {
    let is_used =
        |kea: &Element<'_>| kea.says("general/enabled", "1").is_some() && kea.text("general/manual_config") != "1";
    let Some(kea) = backup.root.at("OPNsense/Kea/dhcp4").filter(is_used) else { return Vec::new() };
    let mut leases = FxHashMap::<&str, Vec<Element<'_>>>::default();
    kea.all("reservations/reservation").for_each(|lease| leases.entry(lease.text("subnet")).or_default().push(lease));
    kea.all("subnets/subnet4")
        .map(|element| Scope { keys: &KEA, element, leases: leases.remove(element.uuid()).unwrap_or_default() })
        .collect()
}

/// The names of all static leases.
pub(super) fn names(backup: Backup<'_>) -> Vec<Override> {
    let mut names = Vec::new();
    for Scope { keys, element, leases } in isc_scopes(backup).into_iter().chain(kea_scopes(backup)) {
        let inherited = element.get(keys.domain);
        names.extend(leases.into_iter().filter_map(|lease| {
            let domain = lease.get(keys.domain).or(inherited);
            Some(overrides::of_lease(backup, lease.get("hostname")?, domain, lease.get(keys.address)?))
        }));
    }
    names
}

/// pfSense's Kea can register names with Unbound by itself.
pub(super) fn are_registered_by_kea(backup: Backup<'_>) -> bool {
    let has_policy =
        |scope: &Scope<'_>| ["dnsregpolicy", "earlydnsregpolicy"].iter().any(|it| scope.element.text(it) == "enable");
    backup.root.text("dhcpbackend") == "kea"
        && (backup.root.at("kea").is_some_and(|kea| kea.at("dnsreg").or(kea.at("earlydnsreg")).is_some())
            || isc_scopes(backup).iter().any(has_policy))
}

/// The static leases of the interfaces, and of a Kea, on which DHCP is not enabled.
pub(super) fn idle(backup: Backup<'_>) -> Vec<IdleLeases> {
    let interfaces = backup.root.at("dhcpd").into_iter().flat_map(Element::children);
    let isc = interfaces.map(|element| (element, "enable", "staticmap", &ISC));
    let kea = backup.root.at("OPNsense/Kea/dhcp4").map(|it| (it, "general/enabled", "reservations/reservation", &KEA));
    let off = isc.chain(kea).filter(|&(element, switch, ..)| !backup.is_on(element, switch));
    off.map(|(element, switch, leases, keys)| IdleLeases {
        program: backup.product.name(),
        setting: element.place_of(switch).holding(switch),
        addresses: element.all(leases).filter_map(|lease| backup::address(lease, keys.address)).collect(),
    })
    .collect()
}

pub(super) fn servers(backup: Backup<'_>) -> Vec<DhcpServer> {
    let is_kea = backup.root.text("dhcpbackend") == "kea";
    let both = [(isc_scopes(backup), is_kea), (kea_scopes(backup), true)];
    both.into_iter().filter_map(|(scopes, is_kea)| server(backup, &scopes, is_kea)).collect()
}

fn server(backup: Backup<'_>, scopes: &[Scope<'_>], is_kea: bool) -> Option<DhcpServer> {
    let mut server = DhcpServer {
        program: backup.product.name(),
        span: scopes.first()?.element.span(),
        subnets: Vec::new(),
        reservations: Vec::new(),
        boot_servers: Vec::new(),
        boot_files: Vec::new(),
        guards_reservations: is_kea,
        last_reservation_wins: false,
        silenced_names: overrides::silenced(backup),
        gaps: Vec::new(),
        index: Default::default(),
    };
    for Scope { keys, element, leases } in scopes {
        let stated = element.get("subnet").and_then(|subnet| subnet.value.parse().ok());
        let network = stated.or_else(|| backup.network_of(element.name()));
        let options = options(*element, keys, defaults(backup, element.name()));
        server.reservations.extend(leases.iter().filter_map(|lease| reservation(*lease, keys, network, &options)));
        server.boot_servers.extend(backup::address(*element, keys.boot_server));
        let span = element.at("subnet").unwrap_or(*element).span();
        server.subnets.push(Subnet { span, network, prefix_assumed: false, ranges: ranges(*element), options });
    }
    Some(server)
}

/// What the clients of an interface are told where its settings are empty.
fn defaults(backup: Backup<'_>, interface: &str) -> Options {
    let Some(own) = backup.address_of(interface, false) else { return Options::default() };
    let own = Offer::Listed(vec![own.map(|address| Some(Host::Address(address)))]);
    let name_servers = match backup.resolver().or(backup.forwarder()) {
        Some(_) => Some(own.clone()),
        None => offer(backup.root, "system/dnsserver"),
    };
    let search = backup.root.get("system/domain").map(|domain| domain.map(Name::new)).into_iter().collect();
    Options { routers: own, name_servers: name_servers.unwrap_or_default(), search, ..Options::default() }
}

/// The items of a setting that is repeated, or that holds a list.
fn items<'a>(element: Element<'a>, path: &'static str) -> impl Iterator<Item = Spanned<&'a str>> {
    element.all(path).flat_map(|each| {
        let items = each.node.text().unwrap_or_default().split([',', ';', '\n']).map(str::trim);
        items.filter(|item| !item.is_empty()).map(move |item| each.span().holding(item))
    })
}

fn host(text: Spanned<&str>) -> Maybe<Host> {
    text.map(|text| (!placeholder::is_unknown(text)).then(|| Host::new(text)))
}

fn offer(element: Element<'_>, path: &'static str) -> Option<Offer> {
    let listed: Vec<_> = items(element, path).map(host).collect();
    match element.text(path) {
        "none" => Some(Offer::Nothing),
        _ => (!listed.is_empty()).then_some(Offer::Listed(listed)),
    }
}

fn options(element: Element<'_>, keys: &Keys, outer: Options) -> Options {
    let domains = items(element, keys.domain).chain(items(element, keys.search));
    let search: Vec<_> = domains.filter(|it| !placeholder::is_unknown(it.value)).map(|it| it.map(Name::new)).collect();
    Options {
        routers: offer(element, keys.routers).unwrap_or(outer.routers),
        name_servers: offer(element, keys.name_servers).unwrap_or(outer.name_servers),
        time_servers: offer(element, keys.time_servers).unwrap_or(outer.time_servers),
        search: if search.is_empty() { outer.search } else { search },
        ..outer
    }
}

fn ranges(scope: Element<'_>) -> Vec<Range> {
    let range = |span: Span, first: &str, last: &str| {
        Some(Range { span, first: first.trim().parse().ok()?, last: last.trim().parse().ok()? })
    };
    let isc = std::iter::once(scope).chain(scope.all("pool")).filter_map(|pool| {
        let (first, last) = (pool.get("range/from")?, pool.get("range/to")?);
        range(first.span.to(last.span), first.value, last.value)
    });
    let kea = items(scope, "pools").filter_map(|pool| match pool.value.split_once('-') {
        Some((first, last)) => range(pool.span, first, last),
        None => pool.value.parse().ok().map(|it: IpNetwork| Range {
            span: pool.span,
            first: it.network(),
            last: it.broadcast(),
        }),
    });
    isc.chain(kea).collect()
}

fn reservation(lease: Element<'_>, keys: &Keys, network: Option<IpNetwork>, outer: &Options) -> Option<Reservation> {
    let (mac, address) = (lease.get(keys.mac), lease.get(keys.address));
    let span = mac.or(address)?.span;
    let parsed = address.and_then(|address| address.value.parse::<IpAddr>().ok());
    let outside = network.zip(parsed).filter(|(network, address)| !network.contains(*address));
    let flaw =
        match (mac.filter(|mac| mac.value.parse::<Mac>().is_err() && !placeholder::is_unknown(mac.value)), outside) {
            (Some(mac), _) => {
                let reason = format!("`{}` is not a MAC", mac.value);
                Some(Flaw::new(FlawKind::MisspeltMac, reason, "Write six bytes between colons."))
            }
            (None, Some((network, address))) => {
                let reason = format!("{address} is not in {network}, which this lease is for");
                Some(Flaw::new(
                    FlawKind::OutsideSubnet,
                    reason,
                    "Correct the address, or move the lease to its network.",
                ))
            }
            (None, None) => None,
        };
    // The firewall writes `_` for a dot.
    let sent = |name: &str| if keys.mac == ISC.mac { name.replace(['.', ' '], "_") } else { name.to_owned() };
    Some(Reservation {
        span,
        label: None,
        macs: mac.map(|mac| mac.map(|mac| mac.parse().ok())).into_iter().collect(),
        address: address.map(host),
        hostname: lease.get("hostname").map(|name| name.map(|it| (!placeholder::is_unknown(it)).then(|| sent(it)))),
        options: options(lease, keys, outer.clone()),
        flaw,
    })
}
