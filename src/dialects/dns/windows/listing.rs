//! Records as any of the Windows tools list them, before their zone is settled.

use crate::finding::Defect;
use crate::site::Name;
use crate::site::dns::RecordType;
use crate::source::{File, Span};

pub(super) struct Export<'a> {
    pub file: &'a File,
    pub listings: Vec<Listing<'a>>,
    pub defects: Vec<Defect>,
}

/// The records of one zone that one command gave.
pub(super) struct Listing<'a> {
    pub span: Span,
    pub zone: Option<Name>,
    /// What the names are relative to, if that is not the zone.
    pub node: Option<Name>,
    pub extent: Extent,
    /// It has the syntax of a zone file, in which only a final dot makes a name whole.
    pub is_zone_file: bool,
    pub rows: Vec<Written<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    Whole,
    /// All the records of one type.
    OfType(RecordType),
    /// With a clause that says why.
    Part(&'static str),
    /// Nothing shows how it was made.
    Unstated,
}

#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    pub name: &'a str,
    pub kind: Kind,
    /// Empty if it was left out.
    pub data: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Asked(RecordType),
    Soa,
    Ns,
    Other,
}

impl Listing<'_> {
    pub fn new(span: Span, zone: Option<Name>, extent: Extent) -> Self {
        Self { span, zone, node: None, extent, is_zone_file: false, rows: Vec::new() }
    }
}

impl Kind {
    /// From `A`, or from `Host (A)` as the console writes it. None if it is not written like a type.
    pub fn of(text: &str) -> Option<Self> {
        let word = text.strip_suffix(')').and_then(|rest| rest.rsplit('(').next()).unwrap_or(text);
        let kinds = [
            ("A", Self::Asked(RecordType::A)),
            ("PTR", Self::Asked(RecordType::Ptr)),
            ("CNAME", Self::Asked(RecordType::Cname)),
            ("AAAA", Self::Asked(RecordType::Aaaa)),
            ("SRV", Self::Asked(RecordType::Srv)),
            ("SOA", Self::Soa),
            ("NS", Self::Ns),
        ];
        let is_type = || {
            word.starts_with(|c: char| c.is_ascii_alphabetic())
                && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        let known = kinds.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        known.map(|&(_, kind)| kind).or_else(|| is_type().then_some(Self::Other))
    }
}

/// The part that is shown, if PowerShell cut a cell to its column's width.
pub(super) fn before_cut(cell: &str) -> Option<&str> {
    cell.strip_suffix("...").or_else(|| cell.strip_suffix('…'))
}

/// The words of a record's data. A table puts each in brackets.
pub(super) fn words(data: &str) -> impl Iterator<Item = &str> {
    data.split(['[', ']', ' ', '\t']).filter(|word| !word.is_empty())
}
