//! A name server that knows single names and domain-wide rules, and forwards the rest.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Record;
use super::record::RecordType;
use crate::site::Name;
use crate::source::{Span, Spanned, words};

#[derive(Debug, Default)]
pub struct Table {
    records: Vec<Record>,
    /// The records of single names, and wildcard aliases, by their place in `records`.
    by_name: FxHashMap<Name, SmallVec<[usize; 2]>>,
    by_domain: FxHashMap<Name, Vec<Rule>>,
    by_ending: FxHashMap<Name, Vec<Rule>>,
    for_plain_names: Vec<Rule>,
    /// A bit for each type of record that it answers with.
    types: u8,
    /// Zones that are answered from single names alone: no rule applies, and nothing is forwarded.
    pub zones: Vec<Spanned<Name>>,
    pub generated: Vec<Generated>,
    /// The setting that keeps questions about private addresses from the forwarders.
    pub keeps_private_addresses: Option<Span>,
    /// The setting that keeps address questions about names without a dot from the forwarders.
    pub keeps_plain_names: Option<Span>,
    /// The setting that leaves the server with no general forwarder.
    pub isolated: Option<Span>,
    /// An alias is sent alone, even if its target is in the table.
    pub leaves_aliases: bool,
}

/// The names that a rule covers.
#[derive(Clone, Debug)]
pub enum CoveredNames {
    /// The domain and all below it.
    Domain(Name),
    /// Whatever ends in this text, even in the middle of a label.
    Ending(Name),
    /// Names without a dot.
    PlainNames,
}

#[derive(Clone, Copy, Debug)]
pub enum Rule {
    /// Answer with the record at this place in the table, if it is of the type asked for.
    Answer(usize),
    /// Never forward.
    Local(Span),
    /// Ask a server that is named for these names.
    Forward(Span),
    /// Ask the general forwarders, whatever a wider rule says.
    ForwardAsUsual(Span),
    /// The same, but only about names that have no record of any type.
    ForwardUnlisted(Span),
}

/// Names that the server makes up from addresses.
#[derive(Debug)]
pub struct Generated {
    pub span: Span,
    pub domain: Name,
    pub prefix: String,
    pub addresses: RangeInclusive<IpAddr>,
}

impl Table {
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.iter()
    }

    /// For attaching typos. A record stays under the name with which it was added.
    pub fn record_mut(&mut self, index: usize) -> &mut Record {
        &mut self.records[index]
    }

    pub fn record(&self, index: usize) -> &Record {
        &self.records[index]
    }

    /// Makes room for this many more single names.
    pub fn reserve(&mut self, count: usize) {
        self.records.reserve(count);
        self.by_name.reserve(count);
    }

    /// Whether any question could find a record of this type.
    pub fn serves(&self, record_type: RecordType) -> bool {
        self.types & (1 << record_type as u8) != 0
    }

    pub fn add(&mut self, record: Record) {
        self.by_name.entry(record.owner()).or_default().push(self.records.len());
        self.serve(record);
    }

    fn serve(&mut self, record: Record) {
        self.types |= record.data.record_type().map_or(0, |record_type| 1 << record_type as u8);
        self.records.push(record);
    }

    /// Keeps a record that no question reaches, for the typo that says why.
    pub fn add_unserved(&mut self, record: Record) {
        self.records.push(record);
    }

    /// Adds a record that answers for every name in a scope.
    pub fn add_wildcard(&mut self, scope: CoveredNames, record: Record) {
        self.add_rule(scope, Rule::Answer(self.records.len()));
        self.serve(record);
    }

    pub fn add_rule(&mut self, scope: CoveredNames, rule: Rule) {
        match scope {
            CoveredNames::Domain(domain) => self.by_domain.entry(domain).or_default().push(rule),
            CoveredNames::Ending(ending) => self.by_ending.entry(ending).or_default().push(rule),
            CoveredNames::PlainNames => self.for_plain_names.push(rule),
        }
    }

    /// The records of exactly this name, in the order in which they were added.
    pub fn named<'t>(&'t self, name: &str) -> impl Iterator<Item = &'t Record> + use<'t> {
        self.by_name.get(name).into_iter().flatten().map(|&index| &self.records[index])
    }

    /// The sets of rules that cover a name, the narrowest first.
    pub fn rules_over<'t, 'n>(&'t self, name: &'n str) -> impl Iterator<Item = &'t [Rule]> {
        // Few tables have rules that begin in the middle of a label.
        let shorter = |ending: &&'n str| match self.by_ending.is_empty() {
            true => Some(words::cut(ending, b'.')?.1),
            false => ending.get(ending.chars().next()?.len_utf8()..),
        };
        let endings = std::iter::successors(Some(name), shorter).filter(|ending| !ending.is_empty());
        let for_endings = endings.filter_map(move |ending| {
            let begins_label = name[..name.len() - ending.len()].ends_with('.') || ending.len() == name.len();
            begins_label.then(|| self.by_domain.get(ending)).flatten().or_else(|| self.by_ending.get(ending))
        });
        let for_plain_names = words::cut(name, b'.').is_none().then_some(&self.for_plain_names);
        for_endings.chain(for_plain_names).chain(self.by_domain.get("")).map(Vec::as_slice)
    }
}
