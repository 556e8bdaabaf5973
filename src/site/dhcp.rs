//! DHCP servers: what they lease, to whom, and with which options.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::{Flaw, Gap, Host, Mac, Name};
use crate::source::{Maybe, Span, Spanned};

#[derive(Debug)]
pub struct DhcpServer {
    /// For messages: "dnsmasq", "dhcpd".
    pub program: &'static str,
    pub span: Span,
    pub subnets: Vec<Subnet>,
    /// In file order, flawed and repeated ones included.
    pub reservations: Vec<Reservation>,
    /// A reserved address inside a range is kept from other clients.
    pub guards_reservations: bool,
    /// Of several reservations for one MAC, the last is used rather than the first.
    pub last_reservation_wins: bool,
    /// Set if the same program holds DNS names, may be the name server that it hands out, and has DNS off.
    pub silenced_names: Option<SilencedNames>,
    pub gaps: Vec<Gap>,
}

/// What concerns one site on a server that several clusters use.
#[derive(Clone, Debug)]
pub struct Share<'a> {
    pub server: &'a DhcpServer,
    /// Its own, and any other that has one of its addresses or MACs, in file order.
    pub reservations: Vec<&'a Reservation>,
}

#[derive(Debug)]
pub struct SilencedNames {
    /// The setting that turns DNS off.
    pub setting: Span,
    pub names: Vec<Spanned<Name>>,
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

impl Range {
    pub fn contains(&self, address: IpAddr) -> bool {
        (self.first..=self.last).contains(&address)
    }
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
        self.subnets.iter().find(|subnet| subnet.network.is_some_and(|network| network.contains(address)))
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
