//! A machine that is no node: what the install uses it for, and what shows that it holds its addresses.

use std::fmt::{self, Display};
use std::net::IpAddr;

use serde::Serialize;

use crate::site::Name;
use crate::site::machine::Machine;
use crate::source::{Span, Spanned, sorted};

#[derive(Debug, Default)]
pub struct Server<'a> {
    pub addresses: Vec<IpAddr>,
    /// The places that count on one of its addresses.
    pub uses: Vec<Use>,
    /// The places that show that a machine holds one.
    pub proofs: Vec<Proof>,
    /// The programs that run on it, each with the head of its file.
    pub programs: Vec<Spanned<Job>>,
    /// Its own files.
    pub own: Option<&'a Machine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job {
    LoadBalancer,
    NameServer,
    DhcpServer,
    BootServer,
    Mirror,
    Proxy,
    Gateway,
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub job: Job,
    pub address: Spanned<IpAddr>,
}

#[derive(Clone, Debug)]
pub struct Proof {
    pub kind: ProofKind,
    pub address: Spanned<IpAddr>,
    /// What that place calls the machine.
    pub name: Option<Name>,
}

/// From the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProofKind {
    Interface,
    Record,
    Reservation,
    Listener,
    Floating,
    Pointer,
}

impl Server<'_> {
    /// Sorted, each once.
    pub fn jobs(&self) -> Vec<Job> {
        sorted(self.uses.iter().map(|own| own.job).chain(self.programs.iter().map(|own| own.value)))
    }

    /// Whether the files show a program with this job on it.
    pub fn runs(&self, job: Job) -> bool {
        self.programs.iter().any(|program| program.value == job)
    }

    pub fn name(&self) -> Option<&str> {
        let named = self.proofs.iter().filter(|proof| proof.kind != ProofKind::Pointer);
        named.filter_map(|proof| proof.name.as_ref()).map(Name::first_label).next()
    }

    /// The place that best shows that it exists.
    pub fn span(&self) -> Option<Span> {
        let proofs = self.proofs.iter().map(|proof| proof.address.span);
        proofs.chain(self.uses.iter().map(|own| own.address.span)).next()
    }
}

impl Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::LoadBalancer => "load balancer",
            Self::NameServer => "name server",
            Self::DhcpServer => "DHCP server",
            Self::BootServer => "boot server",
            Self::Mirror => "mirror",
            Self::Proxy => "proxy",
            Self::Gateway => "gateway",
        })
    }
}

impl Display for Proof {
    /// As a label says it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (address, name) = (self.address.value, self.name.as_deref().unwrap_or("a machine"));
        match self.kind {
            ProofKind::Interface => write!(f, "{name} is configured with {address}"),
            ProofKind::Record => write!(f, "{name} is {address}"),
            ProofKind::Reservation => write!(f, "DHCP reserves {address} for {name}"),
            ProofKind::Listener => write!(f, "this listens on {address}"),
            ProofKind::Floating => write!(f, "the load balancers share {address}"),
            ProofKind::Pointer => write!(f, "{address} points back to {name}"),
        }
    }
}
