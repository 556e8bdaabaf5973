//! Records, reservations and pools to ask for, from which each dialect writes a whole file.

use std::fmt::{self, Display};
use std::net::IpAddr;

use crate::site::{Mac, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    V4,
    V6,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Known(IpAddr),
    /// Shown as a placeholder, such as `<api-ipv4>`.
    Unknown {
        owner: String,
        family: Family,
    },
}

#[derive(Debug)]
pub struct Record {
    /// In full, without the final dot; it may begin with `*.`.
    pub name: String,
    pub data: Data,
    pub purpose: String,
}

#[derive(Debug)]
pub enum Data {
    Address { address: Address, has_pointer: bool },
    Service { port: u16, target: String },
}

#[derive(Debug)]
pub struct Reservation {
    pub name: Name,
    pub mac: Option<Mac>,
    pub address: Address,
}

#[derive(Debug)]
pub struct Pool {
    pub id: String,
    pub addresses: Vec<Address>,
    /// The same in front and behind.
    pub port: u16,
    /// Only the nodes may reach it.
    pub is_internal: bool,
    /// A client should keep its member.
    pub is_sticky: bool,
    pub members: Vec<Member>,
    pub monitor: Monitor,
}

#[derive(Debug)]
pub struct Member {
    pub name: Name,
    pub address: Address,
    /// It leaves the pool when the bootstrap is complete.
    pub is_temporary: bool,
}

#[derive(Debug)]
pub struct Monitor {
    /// None for a bare TCP connection.
    pub path: Option<String>,
    pub tls: bool,
    pub interval_seconds: u64,
    pub failures: u64,
    pub passes: u64,
}

pub const SRV_PRIORITY: u16 = 0;
pub const SRV_WEIGHT: u16 = 10;

impl Family {
    pub fn of(address: IpAddr) -> Self {
        if address.is_ipv4() { Self::V4 } else { Self::V6 }
    }
}

impl Address {
    pub fn known(&self) -> Option<IpAddr> {
        if let Self::Known(address) = self { Some(*address) } else { None }
    }

    pub fn family(&self) -> Family {
        match self {
            Self::Known(address) => Family::of(*address),
            Self::Unknown { family, .. } => *family,
        }
    }

    pub fn with_port(&self, port: u16) -> String {
        if self.family() == Family::V6 { format!("[{self}]:{port}") } else { format!("{self}:{port}") }
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(address) => address.fmt(f),
            Self::Unknown { owner, family: Family::V4 } => write!(f, "<{owner}-ipv4>"),
            Self::Unknown { owner, family: Family::V6 } => write!(f, "<{owner}-ipv6>"),
        }
    }
}

impl Record {
    pub fn address(&self) -> Option<&Address> {
        if let Data::Address { address, .. } = &self.data { Some(address) } else { None }
    }

    /// The address whose PTR record is to give this name.
    pub fn pointer(&self) -> Option<&Address> {
        if let Data::Address { address, has_pointer: true } = &self.data { Some(address) } else { None }
    }

    pub fn kind(&self) -> &'static str {
        match self.address().map(Address::family) {
            Some(Family::V4) => "A",
            Some(Family::V6) => "AAAA",
            None => "SRV",
        }
    }

    /// As a zone file writes it.
    pub fn value(&self) -> String {
        match &self.data {
            Data::Address { address, .. } => address.to_string(),
            Data::Service { port, target } => format!("{SRV_PRIORITY} {SRV_WEIGHT} {port} {target}."),
        }
    }

    /// Why its line must stay a comment.
    pub fn obstacle(&self) -> Option<&'static str> {
        let host = match &self.data {
            Data::Address { .. } => self.name.strip_prefix("*.").unwrap_or(&self.name),
            Data::Service { target, .. } => target.as_str(),
        };
        if !is_host_name(host) || !is_host_name(&self.name.replace(['_', '*'], "x")) {
            Some(INVALID_NAME)
        } else {
            self.address().filter(|address| address.known().is_none()).map(|_| PLACEHOLDER)
        }
    }
}

impl Reservation {
    /// The MAC, or a placeholder for it.
    pub fn mac_text(&self) -> String {
        self.mac.map_or_else(|| format!("<{}-mac>", self.name.first_label()), |mac| mac.to_string())
    }

    /// Why its line must stay a comment.
    pub fn obstacle(&self) -> Option<&'static str> {
        let is_known = self.mac.is_some() && self.address.known().is_some();
        if is_host_name(&self.name) { (!is_known).then_some(PLACEHOLDER) } else { Some(INVALID_NAME) }
    }
}

const INVALID_NAME: &str = "INVALID NAME";
/// Marks each line that the user must complete.
pub const PLACEHOLDER: &str = "PLACEHOLDER";

/// Whether name servers take it as the name of a host. Only such a name is safe outside a comment.
pub fn is_host_name(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && !label.starts_with('-')
            && !label.ends_with('-')
    };
    name.len() <= 253 && name.split('.').all(is_label)
}

/// The line itself, or a comment that says what keeps it from being one.
pub fn unless(obstacle: Option<&str>, comment: char, line: String) -> String {
    obstacle.map_or_else(|| line.clone(), |obstacle| format!("{comment} {obstacle}: {line}"))
}
