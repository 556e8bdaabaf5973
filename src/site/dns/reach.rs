//! Where a name server listens, and who may ask it.

use std::fmt::{self, Display};
use std::net::IpAddr;
use std::sync::Arc;

use ipnetwork::IpNetwork;

use crate::site::Name;
use crate::source::Span;

/// By default a server answers everybody, on every address that it has.
#[derive(Debug, Default)]
pub struct Reach {
    /// With none for a family, the server listens on all its addresses of that family.
    pub listeners: Vec<Listener>,
    /// The first that matches decides, and a client that none matches may ask.
    pub clients: Vec<ClientRule>,
}

#[derive(Debug)]
pub struct Listener {
    /// None if the setting is for both families.
    pub is_ipv6: Option<bool>,
    pub port: Option<u16>,
    pub addresses: Access,
    /// A sentence on how to make the server listen where the nodes ask.
    pub remedy: String,
}

#[derive(Debug)]
pub struct ClientRule {
    /// It is for questions about this domain and all below it.
    pub domain: Name,
    pub clients: Pattern,
    /// None lets them ask.
    pub denial: Option<Denial>,
}

#[derive(Debug)]
pub struct Denial {
    pub span: Span,
    /// A clause that the client's address completes: "`blackhole` drops every question from".
    pub reason: String,
    /// A sentence on how to let a client in.
    pub remedy: fn(IpAddr) -> String,
    /// False if a part of the configuration that is not here may admit the client.
    pub is_sure: bool,
}

/// A setting that admits some addresses.
#[derive(Clone, Debug)]
pub struct Access {
    /// Its name, for messages.
    pub setting: &'static str,
    /// Its entries as written, for messages.
    pub written: Arc<str>,
    pub span: Span,
    pub list: AddressList,
}

/// The first entry that matches decides, and an address that none matches is denied.
pub type AddressList = Arc<[ListEntry]>;

#[derive(Debug)]
pub struct ListEntry {
    pub denies: bool,
    pub pattern: Pattern,
}

#[derive(Debug)]
pub enum Pattern {
    Any,
    Network(IpNetwork),
    /// The server's own addresses.
    Itself,
    /// The networks to which the server is attached.
    Attached,
    /// Requests that are signed with a key, as those of a node never are.
    Signed,
    List(AddressList),
    Unknown,
}

impl Listener {
    /// For a setting that lists addresses of both families.
    pub fn on(setting: &'static str, span: Span, addresses: impl IntoIterator<Item = IpAddr>, remedy: &str) -> Self {
        let entry = |address: IpAddr| {
            let pattern = if address.is_unspecified() { Pattern::Any } else { Pattern::Network(address.into()) };
            ListEntry { denies: false, pattern }
        };
        let addresses = Access { setting, written: "".into(), span, list: addresses.into_iter().map(entry).collect() };
        Self { is_ipv6: None, port: None, addresses, remedy: remedy.to_owned() }
    }
}

impl Pattern {
    /// None if the files cannot tell.
    pub fn matches(&self, address: Option<IpAddr>, is_own: bool) -> Option<bool> {
        match self {
            Self::Any => Some(true),
            Self::Network(network) => address.map(|address| network.contains(address)),
            Self::Itself => Some(is_own),
            Self::Attached => is_own.then_some(true),
            Self::Signed => Some(false),
            // What an inner list denies is only no match for the outer one.
            Self::List(inner) => admits(inner, address, is_own),
            Self::Unknown => None,
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let space = if self.written.is_empty() { "" } else { " " };
        write!(f, "`{}{space}{}`", self.setting, self.written)
    }
}

impl Access {
    /// None if the files cannot tell.
    pub fn admits_client(&self, client: Option<IpAddr>) -> Option<bool> {
        admits(&self.list, client, client.is_some_and(|client| client.is_loopback()))
    }

    /// The same for an address of the server itself.
    pub fn admits_own(&self, address: IpAddr) -> Option<bool> {
        admits(&self.list, Some(address), true)
    }
}

fn admits(list: &[ListEntry], address: Option<IpAddr>, is_own: bool) -> Option<bool> {
    let (mut may_admit, mut may_deny) = (false, false);
    for entry in list {
        match (entry.pattern.matches(address, is_own), entry.denies) {
            (Some(true), true) => return (!may_admit).then_some(false),
            (Some(true), false) => return (!may_deny).then_some(true),
            (None, true) => may_deny = true,
            (None, false) => may_admit = true,
            (Some(false), _) => {}
        }
    }
    (!may_admit).then_some(false)
}
