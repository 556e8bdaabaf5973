//! A machine's own settings, from its files or a snapshot. Whatever is None is unknown.

pub mod snapshot;

use std::net::IpAddr;

use super::Host;
use crate::source::{Span, Spanned};
use snapshot::{Cpu, Firewall, Kvm, Purpose};

#[derive(Clone, Debug)]
pub struct System {
    /// The same as that of its `Machine`.
    pub span: Span,
    pub name: String,
    /// Those that come up at boot.
    pub connections: Vec<Connection>,
    /// The setting of IPv4 forwarding that wins at boot, and the one that wins on a reload.
    pub forwarding: [Option<KernelSwitch>; 2],
    pub etcd: Option<Etcd>,
    /// Units that are enabled, such as `etcd.service`. There may be others.
    pub units: Vec<Spanned<String>>,
    /// `enforcing`, `permissive` or `disabled`.
    pub selinux: Option<Spanned<String>>,
    /// Such as `targeted`.
    pub selinux_policy: Option<Spanned<String>>,
    pub state: Option<State>,
}

/// How one interface is set up.
#[derive(Clone, Debug)]
pub struct Connection {
    pub span: Span,
    pub name: String,
    pub addresses: Vec<Spanned<IpAddr>>,
    pub may_have_more_addresses: bool,
    pub dhcp: Option<Span>,
    /// The metric of its IPv4 default route.
    pub default_route: Option<Spanned<u32>>,
    /// The setting that keeps NetworkManager away from it.
    pub unmanaged: Option<Span>,
    /// The setting that turns down the name servers of a lease.
    pub refuses_name_servers: Option<Span>,
    /// Its own settings list none.
    pub lacks_name_servers: bool,
}

#[derive(Clone, Debug)]
pub struct KernelSwitch {
    pub is_on: Spanned<bool>,
    /// The name of the file, which gives it its place in the order.
    pub file: String,
}

/// The hosts of etcd's URLs.
#[derive(Clone, Debug, Default)]
pub struct Etcd {
    pub name: Option<Spanned<String>>,
    pub data_folder: Option<Spanned<String>>,
    pub listens_for_clients: Vec<Spanned<Host>>,
    pub listens_for_peers: Vec<Spanned<Host>>,
    pub advertised_to_clients: Vec<Spanned<Host>>,
    pub advertised_to_peers: Vec<Spanned<Host>>,
    /// Each with its name. Empty if any is unknown.
    pub members: Vec<(String, Spanned<Host>)>,
}

/// What only the running machine shows.
#[derive(Clone, Debug)]
pub struct State {
    pub purpose: Spanned<Purpose>,
    pub cpu: Option<Spanned<Cpu>>,
    pub kvm: Option<Spanned<Kvm>>,
    pub memory_bytes: Option<Spanned<u64>>,
    pub free_bytes: Option<Spanned<u64>>,
    pub has_default_route: Option<Spanned<bool>>,
    pub is_forwarding: Option<Spanned<bool>>,
    pub is_in_fips_mode: Option<Spanned<bool>>,
    pub haproxy_may_use_any_port: Option<Spanned<bool>>,
    pub daemons: Option<Spanned<Vec<String>>>,
    pub listening: Option<Vec<Spanned<u16>>>,
    pub firewall: Option<Spanned<Firewall>>,
}

impl System {
    pub fn new(span: Span, name: &str) -> Self {
        Self {
            span,
            name: name.to_owned(),
            connections: Vec::new(),
            forwarding: [None, None],
            etcd: None,
            units: Vec::new(),
            selinux: None,
            selinux_policy: None,
            state: None,
        }
    }

    /// The connections whose default routes have the lowest metric.
    pub fn default_connections(&self) -> Vec<&Connection> {
        let metric = |connection: &Connection| connection.default_route.map(|route| route.value);
        let lowest = self.connections.iter().filter_map(metric).min();
        self.connections.iter().filter(|connection| lowest.is_some() && metric(connection) == lowest).collect()
    }

    pub fn connection_at(&self, address: IpAddr) -> Option<&Connection> {
        self.connections.iter().find(|connection| connection.addresses.iter().any(|own| own.value == address))
    }

    /// Whether its settings show that it does not have an address.
    pub fn lacks(&self, address: IpAddr) -> bool {
        let mut addresses = self.connections.iter().flat_map(|connection| &connection.addresses);
        addresses.any(|own| own.value.is_ipv4() == address.is_ipv4())
            && self.connections.iter().all(|connection| !connection.may_have_more_addresses)
            && self.connection_at(address).is_none()
    }
}

impl State {
    /// Whether any of these daemons runs.
    pub fn runs(&self, names: &[impl AsRef<str>]) -> Option<bool> {
        Some(self.daemons.as_ref()?.value.iter().any(|daemon| names.iter().any(|name| name.as_ref() == daemon)))
    }
}

/// Whether a host name is a stand-in that installers and images leave behind.
pub fn is_stock_hostname(name: &str) -> bool {
    name.starts_with("localhost") || name.ends_with("localdomain")
}
