//! Name servers and their records.

mod record;
pub mod table;
pub mod zones;

use std::net::IpAddr;

use super::Gap;
use crate::source::{Span, Spanned};
pub use record::{Part, Provenance, Record, RecordData, RecordType, Typo};

#[derive(Debug)]
pub struct NameServer {
    /// For messages: "dnsmasq", "BIND".
    pub program: &'static str,
    /// The head of its configuration.
    pub span: Span,
    pub data: Data,
    /// The addresses that the files show it to have, loopback aside. It may have others.
    pub addresses: Vec<Spanned<IpAddr>>,
    /// The servers that it asks about everything else.
    pub forwarders: Vec<Spanned<IpAddr>>,
    /// Gaps that could hide any record.
    pub gaps: Vec<Gap>,
}

#[derive(Debug)]
pub enum Data {
    /// Single names and domain-wide rules, in front of a forwarder.
    Table(table::Table),
    /// Authoritative zones.
    Zones(zones::Views),
}

/// A hosts file that only its own machine reads.
#[derive(Debug)]
pub struct PrivateHosts {
    /// The machine under whose folder it lies.
    pub machine: Option<String>,
    pub records: Vec<Record>,
}

impl NameServer {
    pub fn new(program: &'static str, span: Span, data: Data) -> Self {
        Self { program, span, data, addresses: Vec::new(), forwarders: Vec::new(), gaps: Vec::new() }
    }

    /// Every record, those with a typo included.
    pub fn records(&self) -> Box<dyn Iterator<Item = &Record> + '_> {
        match &self.data {
            Data::Table(table) => Box::new(table.records()),
            Data::Zones(views) => Box::new(views.records()),
        }
    }

    /// Where a wildcard that belongs beside `sibling` can be written.
    pub fn place_for_wildcard(&self, sibling: &Record) -> Span {
        match self.data {
            Data::Table(_) if sibling.span.file != self.span.file => self.span,
            _ => sibling.span,
        }
    }
}
