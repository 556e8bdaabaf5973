//! The DHCP objects of an export. An option that is left empty is inherited from the grid, and so unknown.

use std::net::IpAddr;

use ipnetwork::IpNetwork;
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Names, likeliest_views};
use super::objects::{Field, Kind, Object, PROGRAM};
use crate::finding::Defect;
use crate::site::dhcp::{DhcpServer, Offer, Options, Range, Reservation, Subnet};
use crate::site::{AddressMap, Flaw, FlawKind, Host, Mac, Name, subnet};
use crate::source::{SortOn, Span, Spanned};

/// Each with its network view.
#[derive(Default)]
pub(super) struct Leases<'a> {
    networks: Vec<(&'a str, Network)>,
    ranges: Vec<(&'a str, Range)>,
    /// Addresses that no range gives out, though no machine is given them.
    held_back: Vec<IpAddr>,
    pub reservations: Vec<Reserved<'a>>,
}

struct Network {
    subnet: Subnet,
    is_disabled: bool,
}

pub(super) struct Reserved<'a> {
    pub address: IpAddr,
    network_view: &'a str,
    /// The name and DNS view of its host record.
    host: Option<(Name, &'a str)>,
    reservation: Reservation,
}

impl<'a> Leases<'a> {
    pub fn read(&mut self, object: &Object<'_, 'a>, defects: &mut Vec<Defect>) {
        match object.kind {
            Kind::Network => self.read_network(object, defects),
            Kind::Range => self.read_range(object, defects),
            Kind::FixedAddress => {
                let address = object.get(Field::Address).and_then(|text| object.address(text, defects));
                address.and_then(|_| self.read_reservation(object, object.get(Field::Address)?, defects))
            }
            Kind::Host | Kind::HostAddress if object.is(Field::ForDhcp, "true") => {
                let address = object.get(Field::Address).or_else(|| object.list(Field::Addresses).next());
                address.and_then(|address| self.read_reservation(object, address, defects))
            }
            _ => None,
        };
    }

    fn read_network(&mut self, object: &Object<'_, 'a>, defects: &mut Vec<Defect>) -> Option<()> {
        let (address, mask) = (object.get(Field::Address)?, object.get(Field::Mask));
        let written =
            mask.map_or_else(|| address.to_owned(), |mask| format!("{address}/{}", mask.trim_start_matches('/')));
        let network: IpNetwork = written.contains('/').then(|| written.parse().ok())?.or_else(|| match mask {
            Some(mask) if address.parse::<IpAddr>().is_ok() => object.refuse(mask, "a netmask", defects),
            _ => object.refuse(address, "a network's address", defects),
        })?;
        let (span, options) = (object.file.span_of(address), options(object));
        let subnet = Subnet { span, network: Some(network), prefix_assumed: false, ranges: Vec::new(), options };
        let is_disabled = object.is(Field::Disabled, "true");
        self.networks.push((object.view(Field::NetworkView), Network { subnet, is_disabled }));
        Some(())
    }

    fn read_range(&mut self, object: &Object<'_, 'a>, defects: &mut Vec<Defect>) -> Option<()> {
        let [start, end] = [Field::Start, Field::End].map(|field| object.address(object.get(field)?, defects));
        let (start, end) = (start?, end?);
        // No member serves a range without an association.
        (!object.is(Field::Disabled, "true") && !object.is(Field::Association, "none")).then_some(())?;
        let excluded = object.list(Field::Exclusions).filter_map(|entry| {
            let (first, last) = entry.split('/').next()?.split_once('-')?;
            Some((first.trim().parse().ok()?, last.trim().parse().ok()?))
        });
        let mut excluded: Vec<(IpAddr, IpAddr)> = excluded.collect();
        excluded.sort_with(Ord::cmp);
        let range = Range { span: start.span.to(end.span), first: start.value, last: end.value };
        let view = object.view(Field::NetworkView);
        self.ranges.extend(without(range, excluded.into_iter()).into_iter().map(|part| (view, part)));
        Some(())
    }

    fn read_reservation(&mut self, object: &Object<'_, 'a>, written: &'a str, defects: &mut Vec<Defect>) -> Option<()> {
        let (file, address) = (object.file, written.parse().ok()?);
        let is_by_mac = object.get(Field::Match).is_none_or(|how| how.to_ascii_lowercase().starts_with("mac"));
        let mac = object.get(Field::Mac).map(|text| {
            file.span_of(text).holding(text.parse::<Mac>().ok().or_else(|| object.refuse(text, "a MAC", defects)))
        });
        if object.is(Field::Match, "reserved")
            || (is_by_mac && mac.is_some_and(|mac| mac.value.is_some_and(Mac::is_blank)))
        {
            self.held_back.extend((!object.is(Field::Disabled, "true")).then_some(address));
            return None;
        }
        let host = object.name(Field::Fqdn).filter(|_| object.kind != Kind::FixedAddress);
        let label = host.clone().or_else(|| object.name(Field::Label)).map(|name| name.map(|name| name.to_string()));
        // A host's name is its PTR. Whether any other name in the row is sent to the client is not known.
        let is_in_dns = host.is_some() && !object.is(Field::ForDns, "false");
        let sent = object.list(Field::HostName).next().map(|name| file.span_of(name).holding(Some(name.to_owned())));
        let reservation = Reservation {
            span: object.span(),
            macs: vec![mac.filter(|_| is_by_mac).unwrap_or(object.span().holding(None))],
            address: Some(file.span_of(written).holding(Some(Host::Address(address)))),
            hostname: sent.or(label.as_ref().filter(|_| !is_in_dns).map(|label| label.span.holding(None))),
            label,
            options: Options { hostname_from_dns: is_in_dns, ..options(object) },
            flaw: object.is(Field::Disabled, "true").then(|| disabled("it")),
        };
        let host = host.map(|name| (name.value, object.view(Field::View)));
        self.reservations.push(Reserved { address, network_view: object.view(Field::NetworkView), host, reservation });
        Some(())
    }

    pub fn absorb(&mut self, other: Self) {
        self.networks.extend(other.networks);
        self.ranges.extend(other.ranges);
        self.held_back.extend(other.held_back);
        self.reservations.extend(other.reservations);
    }

    /// A host's addresses are disabled with it.
    pub fn follow_hosts(&mut self, names: &Names<'a>) {
        for Reserved { host, reservation, .. } in &mut self.reservations {
            match host.as_ref().map(|(name, view)| names.is_host_disabled(name, view)) {
                Some(Some(true)) => reservation.flaw = Some(disabled("its host record")),
                Some(None) => {
                    reservation.hostname = reservation.hostname.take().or(Some(reservation.span.holding(None)))
                }
                _ => {}
            }
        }
    }

    /// `own` has the addresses of the clusters' records. Network views may overlap, so only the clusters' are kept.
    pub fn into_server(
        mut self,
        span: Span,
        own: Vec<(IpAddr, Name)>,
        defects: &mut Vec<Defect>,
    ) -> Option<DhcpServer> {
        let own: FxHashMap<IpAddr, Name> = own.into_iter().collect();
        let votes = self.reservations.iter().filter_map(|it| Some((Some(own.get(&it.address)?), it.network_view)));
        let mut views: FxHashSet<&str> = likeliest_views(votes).into_values().collect();
        let all = self.networks.iter().map(|(view, _)| *view).chain(self.ranges.iter().map(|(view, _)| *view));
        let all: FxHashSet<&str> = all.chain(self.reservations.iter().map(|it| it.network_view)).collect();
        if views.is_empty() {
            views = if all.len() == 1 { all } else { FxHashSet::from_iter(["default"]) };
        }
        self.networks.retain(|(view, _)| views.contains(view));
        self.reservations.retain(|reserved| views.contains(reserved.network_view));
        self.ranges.retain(|(view, _)| views.contains(view));
        if self.reservations.is_empty() && self.ranges.is_empty() {
            return None;
        }
        let mut networks: Vec<Network> = self.networks.into_iter().map(|(_, network)| network).collect();
        let by_address =
            AddressMap::of_networks((0..networks.len()).filter_map(|at| Some((networks[at].subnet.network?, at))));
        self.held_back.sort_with(Ord::cmp);
        let mut without_network = Vec::new();
        for (_, range) in self.ranges {
            let held = &self.held_back[self.held_back.partition_point(|own| *own < range.first)..];
            let parts = without(range, held.iter().take(1024).map(|&own| (own, own)));
            match by_address.get(range.first).map(|at| &mut networks[at]) {
                Some(network) if network.is_disabled => {}
                Some(network) => network.subnet.ranges.extend(parts),
                None => without_network.extend(parts),
            }
        }
        let reserved = self.reservations.iter().filter_map(|it| it.reservation.fixed_address());
        let ends = without_network.iter().map(|range| range.span.holding(range.first));
        let outside = reserved.filter(|it| by_address.get(it.value).is_none()).chain(ends);
        defects.extend(mistyped_network(&networks, outside, own.keys().copied()));
        let complete = |Reserved { address, mut reservation, .. }| {
            let network = by_address.get(address).map(|at| &networks[at]);
            inherit(&mut reservation.options, network.map(|own| &own.subnet.options), reservation.span);
            let is_closed = network.is_some_and(|own| own.is_disabled);
            reservation.flaw = reservation.flaw.or_else(|| is_closed.then(|| disabled("its network")));
            reservation
        };
        let reservations = self.reservations.into_iter().map(complete).collect();
        let mut subnets: Vec<Subnet> = networks.into_iter().map(|network| network.subnet).collect();
        if let Some(&Range { span, .. }) = without_network.first() {
            let (ranges, options) = (without_network, Options::default());
            subnets.push(Subnet { span, network: None, prefix_assumed: false, ranges, options });
        }
        subnets.iter_mut().for_each(|subnet| inherit(&mut subnet.options, None, subnet.span));
        Some(DhcpServer {
            program: PROGRAM,
            span,
            subnets,
            reservations,
            boot_servers: Vec::new(),
            boot_files: Vec::new(),
            guards_reservations: true,
            last_reservation_wins: false,
            silenced_names: None,
            gaps: Vec::new(),
            index: Default::default(),
        })
    }
}

/// A network that lies among the clusters' addresses, or whose router does, and leaves out a lease beside them.
fn mistyped_network(
    networks: &[Network],
    mut outside: impl Iterator<Item = Spanned<IpAddr>>,
    own: impl Iterator<Item = IpAddr>,
) -> Option<Defect> {
    let surroundings = |address: IpAddr| subnet(address, 24).filter(|_| address.is_ipv4());
    let own: FxHashSet<IpNetwork> = own.filter_map(surroundings).collect();
    let lease = outside.find(|it| surroundings(it.value).is_some_and(|near| own.contains(&near)))?;
    let (subnet, network) = networks.iter().find_map(|Network { subnet, .. }| {
        let mut signs = subnet.options.routers.addresses().map(|router| router.value).chain([subnet.network?.ip()]);
        signs.any(|sign| surroundings(sign) == surroundings(lease.value)).then_some((subnet, subnet.network?))
    })?;
    let message = format!("the network {network} does not hold {}", lease.value);
    let label = format!("with the mask {}, it ends at {}", network.mask(), network.broadcast());
    let defect = Defect::of("infoblox/outside-network", message, subnet.span, label)
        .label(lease.span, "no network in the export holds this")
        .help("Infoblox leases only the addresses of its networks. Correct the network's address or its mask.");
    Some(defect)
}

fn disabled(what: &str) -> Flaw {
    Flaw::new(FlawKind::Denied, format!("{what} is disabled"), format!("Enable {what}."))
}

fn options(object: &Object<'_, '_>) -> Options {
    let span = |text| object.file.span_of(text);
    let offer = |field| {
        let hosts: Vec<_> =
            object.list(field).map(|text| span(text).holding(text.parse().ok().map(Host::Address))).collect();
        if hosts.is_empty() { Offer::Nothing } else { Offer::Listed(hosts) }
    };
    Options {
        routers: offer(Field::Routers),
        name_servers: offer(Field::NameServers),
        time_servers: offer(Field::TimeServers),
        search: object.list(Field::Domain).map(|text| span(text).holding(Name::new(text))).collect(),
        hostname_from_dns: false,
    }
}

/// What the network does not give either comes from the grid.
fn inherit(own: &mut Options, network: Option<&Options>, span: Span) {
    let offers = [
        (&mut own.routers, network.map(|it| &it.routers)),
        (&mut own.name_servers, network.map(|it| &it.name_servers)),
        (&mut own.time_servers, network.map(|it| &it.time_servers)),
    ];
    for (offer, above) in offers.into_iter().filter(|(offer, _)| offer.listed().is_empty()) {
        let above = above.filter(|above| !above.listed().is_empty());
        *offer = above.cloned().unwrap_or_else(|| Offer::Listed(vec![span.holding(None)]));
    }
    if let Some(network) = network.filter(|_| own.search.is_empty()) {
        own.search.clone_from(&network.search);
    }
}

/// What is left of a range without some parts, which are in order.
fn without(range: Range, excluded: impl Iterator<Item = (IpAddr, IpAddr)>) -> Vec<Range> {
    let shifted = |address, by: i8| match address {
        IpAddr::V4(own) => IpAddr::V4(own.to_bits().saturating_add_signed(by.into()).into()),
        IpAddr::V6(own) => IpAddr::V6(own.to_bits().saturating_add_signed(by.into()).into()),
    };
    let (mut parts, mut first) = (Vec::new(), range.first);
    for (from, to) in excluded.take_while(|(from, _)| *from <= range.last) {
        parts.push(Range { first, last: shifted(from, -1), ..range });
        first = first.max(shifted(to, 1));
    }
    parts.push(Range { first, ..range });
    parts.retain(|part| part.first <= part.last);
    parts
}
