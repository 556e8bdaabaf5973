//! The places that a name server takes its answers from.

use regex::Regex;

use super::table::Table;
use super::zones::Views;
use super::{Record, RecordType};
use crate::site::{Gap, Name};
use crate::source::Span;

#[derive(Debug)]
pub struct Source {
    pub scope: Scope,
    pub data: Data,
}

/// The questions that are put to a source. By default, all are.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The name, as the client wrote it, belongs to this one of the server's groups.
    pub group: Option<usize>,
    /// After any renaming it lies in one of these, unless there are none.
    pub domains: Vec<Name>,
    pub except: Vec<Name>,
    /// Empty for all.
    pub types: Vec<RecordType>,
    /// It is found in the name, written with its final dot.
    pub pattern: Option<Regex>,
}

#[derive(Debug)]
pub enum Data {
    /// Single names and domain-wide rules. What it would forward goes to the next source.
    Table(Table),
    /// Authoritative zones. A name outside them goes to the next source.
    Zones(Views),
    /// Records that answer every question in scope. They are named after what the scope seems to mean.
    Fixed(Vec<Record>),
    /// Later sources are asked about this name instead, in which `${1}` is a group of the pattern.
    /// Only one renaming applies.
    Rename(String),
    /// Another server is asked.
    Forward(Span),
    /// The client gets no record, because of the setting at this place.
    Deny(Span),
    /// Something that we cannot imitate may answer.
    Unknown(Gap),
}

impl Scope {
    pub fn of(domains: Vec<Name>) -> Self {
        Self { domains, ..Self::default() }
    }

    /// The group aside.
    pub fn admits(&self, name: &Name, record_type: RecordType) -> bool {
        let holds = |domain: &Name| name.is_within(domain);
        (self.domains.is_empty() || self.domains.iter().any(holds))
            && !self.except.iter().any(holds)
            && (self.types.is_empty() || self.types.contains(&record_type))
            && self.pattern.as_ref().is_none_or(|pattern| pattern.is_match(&format!("{name}.")))
    }
}

impl Data {
    pub fn records(&self) -> Box<dyn Iterator<Item = &Record> + '_> {
        match self {
            Self::Table(table) => Box::new(table.records()),
            Self::Zones(views) => Box::new(views.records()),
            Self::Fixed(records) => Box::new(records.iter()),
            Self::Rename(_) | Self::Forward(_) | Self::Deny(_) | Self::Unknown(_) => Box::new(std::iter::empty()),
        }
    }
}
