//! One machine of the cluster, joined from every file that speaks of it.

use std::fmt::{self, Display};
use std::net::IpAddr;

use crate::network::resolve::{Answer, Outcome};
use crate::site::cluster::Role;
use crate::site::dhcp::{DhcpServer, Options, Reservation};
use crate::site::dns::Record;
use crate::site::machine::{Machine, Witness};
use crate::site::plan::{PlanRow, Purpose};
use crate::site::{Mac, Name};
use crate::source::{Span, Spanned};

#[derive(Debug)]
pub struct Node<'a> {
    /// What the user calls it: a short name, else its address.
    pub name: String,
    /// The place that best shows that it exists.
    pub span: Span,
    /// Never empty; the main role comes first.
    pub roles: Vec<Role>,
    pub role_source: Spanned<RoleSource>,
    /// The address by which it is known: the one that it will have, else the one in DNS or a pool.
    pub address: Option<Spanned<IpAddr>>,
    /// The addresses that it will have: its static ones, else the reserved one, else those in the plan.
    pub assigned: Vec<Spanned<IpAddr>>,
    pub macs: Vec<Spanned<Mac>>,
    pub machines: Vec<&'a Machine>,
    pub reservation: Option<(&'a DhcpServer, &'a Reservation)>,
    /// Its rows in the address plan. They may disagree with every other file.
    pub plan: Vec<&'a PlanRow>,
    /// The A and AAAA records of its own name. They may disagree with `assigned`.
    pub records: Vec<&'a Record>,
    /// The PTR records of `address`.
    pub pointers: Answer<'a>,
    pub hostname: Hostname,
}

/// What gave a node its role, from the strongest evidence to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RoleSource {
    Settings,
    Declared,
    Ignition,
    /// The target of a numbered record, such as `etcd-0`.
    NumberedRecord,
    Pool {
        port: u16,
    },
    Name,
    /// It is what the replica counts leave over.
    Count,
}

/// The name that a node will give itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hostname {
    Known {
        name: Spanned<String>,
        source: HostnameSource,
    },
    /// Nothing names it, so it will be `localhost`.
    Missing,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostnameSource {
    /// Its own configuration or kernel arguments.
    Configured,
    Dhcp,
    Pointer,
}

impl<'a> Node<'a> {
    pub fn role(&self) -> Role {
        self.roles[0]
    }

    pub fn is(&self, role: Role) -> bool {
        self.roles.contains(&role)
    }

    /// Every address that some file gives it.
    pub fn addresses(&self) -> impl Iterator<Item = Spanned<IpAddr>> + '_ {
        let in_dns = self.records.iter().filter_map(|record| Some(record.data_span.holding(record.address()?)));
        self.address.into_iter().chain(self.assigned.iter().copied()).chain(in_dns)
    }

    pub fn has_address(&self, address: IpAddr) -> bool {
        self.address.is_some_and(|own| own.value == address)
            || self.assigned.iter().any(|own| own.value == address)
            || self.records.iter().any(|record| record.address() == Some(address))
    }

    pub fn machine(&self, witness: Witness) -> Option<&'a Machine> {
        self.machines.iter().copied().find(|machine| machine.witness == witness)
    }

    /// Whether any file but a load balancer's speaks of it.
    pub fn is_corroborated(&self) -> bool {
        !self.records.is_empty() || !self.machines.is_empty() || self.reservation.is_some() || !self.plan.is_empty()
    }

    /// As written: short or in full.
    pub fn planned_name(&self) -> Option<&'a Spanned<Name>> {
        self.plan.iter().find_map(|row| row.name.as_ref())
    }

    pub fn planned_role(&self) -> Option<Spanned<Role>> {
        self.plan.iter().find_map(|row| if let Purpose::Node(role) = row.purpose { Some(role) } else { None })
    }

    /// Whether a file gives it a static address, known or not.
    pub fn is_static(&self) -> bool {
        self.machines.iter().flat_map(|machine| machine.interfaces()).any(|interface| !interface.addresses.is_empty())
    }

    /// What DHCP tells it, unless it takes no lease.
    pub fn lease_options(&self) -> Option<&'a Options> {
        let takes_lease = !self.is_static() || self.machines.iter().any(|machine| machine.dhcp().is_some());
        self.reservation
            .filter(|(_, reservation)| takes_lease && reservation.flaw.is_none())
            .map(|(_, reservation)| &reservation.options)
    }

    /// The addresses of its name servers, in the order in which it asks them, as far as they are known.
    pub fn name_servers(&self) -> Vec<Spanned<IpAddr>> {
        let mut own = self.machines.iter().rev().filter_map(|machine| machine.resolver.as_ref());
        match (own.find(|resolver| !resolver.servers.is_empty()), self.lease_options()) {
            (Some(resolver), _) => resolver.servers.iter().map_while(|server| server.into_known()).collect(),
            (None, Some(options)) => options.name_servers.addresses().collect(),
            (None, None) => Vec::new(),
        }
    }

    /// Its default gateways, as far as they are known.
    pub fn gateways(&self) -> Vec<Spanned<IpAddr>> {
        let own = self.machines.iter().rev().map(|machine| machine.gateways()).find(|own| !own.is_empty());
        own.or_else(|| Some(self.lease_options()?.routers.addresses().collect())).unwrap_or_default()
    }

    pub fn search_domains(&self) -> impl Iterator<Item = &'a Spanned<Name>> {
        let own =
            self.machines.iter().filter_map(|machine| machine.resolver.as_ref()).flat_map(|resolver| &resolver.search);
        own.chain(self.lease_options().into_iter().flat_map(|options| &options.search))
    }

    /// A node of which nothing is known but a place. Its role is settled later.
    pub(super) fn at(span: Span) -> Self {
        Self {
            name: String::new(),
            span,
            roles: Vec::new(),
            role_source: span.holding(RoleSource::Name),
            address: None,
            assigned: Vec::new(),
            macs: Vec::new(),
            machines: Vec::new(),
            reservation: None,
            plan: Vec::new(),
            records: Vec::new(),
            pointers: Outcome::NoServer.into(),
            hostname: Hostname::Unknown,
        }
    }
}

impl Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

impl Display for RoleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Settings => f.write_str("preshift.toml"),
            Self::Declared => f.write_str("declared"),
            Self::Ignition => f.write_str("its Ignition file"),
            Self::NumberedRecord => f.write_str("its etcd record"),
            Self::Pool { port } => write!(f, "behind {port}"),
            Self::Name => f.write_str("its name"),
            Self::Count => f.write_str("the replica counts"),
        }
    }
}
