//! DNS records, and what their authors meant by them.

use std::fmt::{self, Display};
use std::net::IpAddr;

use crate::site::{Flaw, Name};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Record {
    /// For a wildcard, the domain under which it answers: `apps.x` for `*.apps.x`.
    pub name: Name,
    pub wildcard: bool,
    pub data: RecordData,
    /// Where the name is written.
    pub span: Span,
    /// Where the data is written.
    pub data_span: Span,
    pub provenance: Provenance,
    pub typo: Option<Box<Typo>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RecordData {
    Address(IpAddr),
    Alias(Name),
    Pointer(Name),
    Service {
        priority: u16,
        weight: u16,
        port: u16,
        target: Name,
    },
    /// A record of this type whose data is a placeholder.
    Unknown(RecordType),
    /// A type that we never ask for; it still makes its name exist.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    Written,
    /// The server derives it, as it does a PTR from a hosts line.
    Implied,
    /// It exists only once the machine has taken its lease.
    Leased,
}

/// A record that does not say what its author meant. `name` and `data` hold what it does say.
#[derive(Clone, Debug)]
pub struct Typo {
    pub part: Part,
    /// The name that was meant; a wildcard is written `*.apps.x`.
    pub meant: Name,
    pub flaw: Flaw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Owner,
    Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RecordType {
    A,
    Aaaa,
    Ptr,
    Srv,
    Cname,
}

impl Record {
    /// Of one name, as a file writes it.
    pub fn written(name: Name, data: RecordData, span: Span, data_span: Span) -> Self {
        Self { name, wildcard: false, data, span, data_span, provenance: Provenance::Written, typo: None }
    }

    /// Its name, with the `*` of a wildcard.
    pub fn owner(&self) -> Name {
        if self.wildcard { self.name.child("*") } else { self.name.clone() }
    }

    pub fn address(&self) -> Option<IpAddr> {
        if let RecordData::Address(address) = self.data { Some(address) } else { None }
    }

    /// The name that a CNAME, PTR or SRV points at.
    pub fn target(&self) -> Option<&Name> {
        match &self.data {
            RecordData::Alias(target) | RecordData::Pointer(target) | RecordData::Service { target, .. } => {
                Some(target)
            }
            RecordData::Address(_) | RecordData::Unknown(_) | RecordData::Other => None,
        }
    }

    /// The place that causes its typo for other records too, such as the name of their zone.
    pub fn shared_typo(&self) -> Option<Span> {
        let place = self.typo_in(Part::Owner)?.flaw.repair.as_ref()?.span();
        (!place.overlaps(self.span.to(self.data_span))).then_some(place)
    }

    pub fn typo_in(&self, part: Part) -> Option<&Typo> {
        self.typo.as_deref().filter(|typo| typo.part == part)
    }
}

impl Typo {
    pub fn of_owner(meant: Name, flaw: Flaw) -> Self {
        Self { part: Part::Owner, meant, flaw }
    }
}

impl RecordData {
    pub fn record_type(&self) -> Option<RecordType> {
        match self {
            Self::Address(address) => Some(RecordType::of_address(*address)),
            Self::Alias(_) => Some(RecordType::Cname),
            Self::Pointer(_) => Some(RecordType::Ptr),
            Self::Service { .. } => Some(RecordType::Srv),
            Self::Unknown(record_type) => Some(*record_type),
            Self::Other => None,
        }
    }
}

impl RecordType {
    pub fn of_address(address: IpAddr) -> Self {
        if address.is_ipv4() { Self::A } else { Self::Aaaa }
    }
}

impl Display for RecordType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::A => "A",
            Self::Aaaa => "AAAA",
            Self::Ptr => "PTR",
            Self::Srv => "SRV",
            Self::Cname => "CNAME",
        })
    }
}

impl Display for RecordData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address(address) => address.fmt(f),
            Self::Alias(target) | Self::Pointer(target) => target.fmt(f),
            Self::Service { priority, weight, port, target } => write!(f, "{priority} {weight} {port} {target}"),
            Self::Unknown(_) | Self::Other => f.pad("?"),
        }
    }
}
