//! DHCP servers: what they lease, to whom, and with which options.

use std::net::IpAddr;
use std::sync::OnceLock;

use ipnetwork::IpNetwork;
use rustc_hash::FxHashSet;

use super::{AddressMap, Flaw, Gap, Host, Mac, Name};
use crate::source::{Maybe, Span, Spanned};

#[derive(Debug)]
pub struct DhcpServer {
    /// For messages: "dnsmasq", "dhcpd".
    pub program: &'static str,
    pub span: Span,
    pub subnets: Vec<Subnet>,
    /// In file order, flawed and repeated ones included.
    pub reservations: Vec<Reservation>,
    /// Where any of its clients is told to fetch its boot loader.
    pub boot_servers: Vec<Spanned<IpAddr>>,
    /// The boot loaders that any of its clients is told to fetch.
    pub boot_files: Vec<Spanned<String>>,
    /// A reserved address inside a range is kept from other clients.
    pub guards_reservations: bool,
    /// Of several reservations for one MAC, the last is used rather than the first.
    pub last_reservation_wins: bool,
    /// Set if the same program holds DNS names, may be the name server that it hands out, and has DNS off.
    pub silenced_names: Option<SilencedNames>,
    pub gaps: Vec<Gap>,
    /// Made at the first question, when the server is complete.
    pub index: OnceLock<Index>,
}

/// A server by address, since each of a thousand sites may ask it about its own.
#[derive(Debug)]
pub struct Index {
    subnets: AddressMap<usize>,
    /// A subnet, and one of its ranges.
    ranges: AddressMap<(usize, usize)>,
    named: FxHashSet<IpAddr>,
}

/// What concerns one site on a server that several clusters use.
#[derive(Clone, Debug)]
pub struct Share<'a> {
    pub server: &'a DhcpServer,
    /// Its own, and any other that has one of its addresses or MACs, in file order.
    pub reservations: Vec<&'a Reservation>,
    /// Those that hold its addresses, or all if none is known to.
    pub subnets: Vec<&'a Subnet>,
}

#[derive(Debug)]
pub struct SilencedNames {
    /// The setting that turns DNS off.
    pub setting: Span,
    pub names: Vec<Spanned<Name>>,
}

/// The static leases of a DHCP server that is switched off.
#[derive(Debug)]
pub struct IdleLeases {
    pub program: &'static str,
    /// Where it is switched off, with the name of the setting that switches it on.
    pub setting: Spanned<&'static str>,
    pub addresses: Vec<Spanned<IpAddr>>,
}

#[derive(Debug)]
pub struct Subnet {
    pub span: Span,
    pub network: Option<IpNetwork>,
    /// The files do not give the prefix length, so `network` is the likeliest one.
    pub prefix_assumed: bool,
    pub ranges: Vec<Range>,
    /// What a client without a reservation is told.
    pub options: Options,
}

/// Addresses that a client without a reservation may be given.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub span: Span,
    pub first: IpAddr,
    pub last: IpAddr,
}

#[derive(Debug)]
pub struct Reservation {
    pub span: Span,
    /// Free text that the client never sees.
    pub label: Option<Spanned<String>>,
    pub macs: Vec<Maybe<Mac>>,
    /// A name here is looked up by the server.
    pub address: Option<Maybe<Host>>,
    /// The host name that the client is sent.
    pub hostname: Option<Maybe<String>>,
    /// What this client is told, with every enclosing scope applied.
    pub options: Options,
    /// Why the server never uses it; the other fields then hold what was meant.
    pub flaw: Option<Flaw>,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub routers: Offer,
    pub name_servers: Offer,
    pub time_servers: Offer,
    /// The domain name and the search list.
    pub search: Vec<Spanned<Name>>,
    /// A client that is sent no host name by its reservation gets that of its PTR.
    pub hostname_from_dns: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Offer {
    #[default]
    Nothing,
    /// The DHCP server's own address.
    Itself,
    Listed(Vec<Maybe<Host>>),
}

impl Offer {
    /// The leading entries that are plain addresses.
    pub fn addresses(&self) -> impl Iterator<Item = Spanned<IpAddr>> {
        self.listed().iter().map_while(|host| Some(host.span.holding(host.value.as_ref()?.address()?)))
    }

    pub fn listed(&self) -> &[Maybe<Host>] {
        if let Self::Listed(hosts) = self { hosts } else { &[] }
    }
}

impl DhcpServer {
    pub fn subnet_of(&self, address: IpAddr) -> Option<&Subnet> {
        self.index().subnets.get(address).map(|subnet| &self.subnets[subnet])
    }

    pub fn range_of(&self, address: IpAddr) -> Option<&Range> {
        self.index().ranges.get(address).map(|(subnet, range)| &self.subnets[subnet].ranges[range])
    }

    /// Whether it reserves the address, or offers it to a subnet as a router or a name server.
    pub fn names(&self, address: IpAddr) -> bool {
        self.index().named.contains(&address)
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let subnets = || self.subnets.iter().enumerate();
            let ranges = subnets().flat_map(|(at, subnet)| {
                subnet.ranges.iter().enumerate().map(move |(index, range)| (range.first..=range.last, (at, index)))
            });
            let offers = self.subnets.iter().flat_map(|subnet| [&subnet.options.routers, &subnet.options.name_servers]);
            let reserved = self.reservations.iter().filter_map(Reservation::fixed_address);
            Index {
                subnets: AddressMap::of_networks(subnets().filter_map(|(at, subnet)| Some((subnet.network?, at)))),
                ranges: ranges.collect(),
                named: offers.flat_map(Offer::addresses).chain(reserved).map(|address| address.value).collect(),
            }
        })
    }
}

impl Reservation {
    /// The reserved address, if it is written as one.
    pub fn fixed_address(&self) -> Option<Spanned<IpAddr>> {
        let host = self.address.as_ref()?;
        Some(host.span.holding(host.value.as_ref()?.address()?))
    }

    /// What the file calls the machine.
    pub fn title(&self) -> String {
        let hostname = self.hostname.as_ref().and_then(|name| name.value.clone());
        let label = self.label.as_ref().map(|label| label.value.clone());
        let address = || self.fixed_address().map(|address| address.value.to_string());
        hostname.or(label).or_else(address).unwrap_or_else(|| "a host".to_owned())
    }
}
