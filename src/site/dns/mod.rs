//! Name servers and their records.

pub mod reach;
mod record;
mod source;
pub mod table;
pub mod zones;

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use super::{Flaw, Gap, Name};
use crate::source::{Span, Spanned};
pub use record::{Part, Provenance, Record, RecordData, RecordType, Typo};
pub use source::{Data, Scope, Source};

#[derive(Debug)]
pub struct NameServer {
    /// For messages: "dnsmasq", "BIND".
    pub program: &'static str,
    /// The head of its configuration.
    pub span: Span,
    /// In the order in which they are asked. A question that none settles is forwarded.
    pub sources: Vec<Source>,
    /// For a server that keeps some sources for some domains: a name belongs to the group of the closest.
    pub groups: FxHashMap<Name, usize>,
    pub reach: reach::Reach,
    /// The addresses that the files show it to have, loopback aside. It may have others.
    pub addresses: Vec<Spanned<IpAddr>>,
    /// The servers that it asks about everything else.
    pub forwarders: Vec<Spanned<IpAddr>>,
    /// What keeps it from passing questions on, though it seems meant to.
    pub dead_end: Option<Spanned<Flaw>>,
    /// Gaps that could hide any record.
    pub gaps: Vec<Gap>,
}

/// A hosts file that only its own machine reads.
#[derive(Debug)]
pub struct PrivateHosts {
    /// The machine under whose folder it lies.
    pub machine: Option<String>,
    pub records: Vec<Record>,
}

impl NameServer {
    /// A server with one source, which answers everybody.
    pub fn new(program: &'static str, span: Span, data: Data) -> Self {
        Self::of(program, span, vec![Source { scope: Scope::default(), data }])
    }

    pub fn of(program: &'static str, span: Span, sources: Vec<Source>) -> Self {
        let (groups, reach, addresses, forwarders, dead_end, gaps) = Default::default();
        Self { program, span, sources, groups, reach, addresses, forwarders, dead_end, gaps }
    }

    pub fn group_of(&self, name: &Name) -> Option<usize> {
        if self.groups.is_empty() {
            return None;
        }
        name.ancestry().chain([""]).find_map(|domain| self.groups.get(domain)).copied()
    }

    /// Every record, those with a typo included.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.sources.iter().flat_map(|source| source.data.records())
    }

    /// The sources that hold zones.
    pub fn zones(&self) -> impl Iterator<Item = &zones::Views> {
        self.sources.iter().filter_map(|source| if let Data::Zones(views) = &source.data { Some(views) } else { None })
    }

    /// Where a wildcard that belongs beside `sibling` can be written.
    pub fn place_for_wildcard(&self, sibling: &Record) -> Span {
        let is_in_zone = self.zones().flat_map(zones::Views::records).any(|record| std::ptr::eq(record, sibling));
        if is_in_zone || sibling.span.file == self.span.file { sibling.span } else { self.span }
    }
}
