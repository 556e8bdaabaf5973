//! A name server of which only exported lists of records are known. They need not be whole zones.

#[cfg(test)]
mod tests;

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bind::server::{name_server, serving};
use super::bind::typos;
use crate::dialects::repair::Plan;
use crate::finding::Repair;
use crate::site::dns::zones::{Basis, SavedAnswers, Zone};
use crate::site::dns::{NameServer, Part, Record, RecordData, RecordType};
use crate::site::{Gap, Name};
use crate::source::{File, Span};

#[derive(Default)]
pub(super) struct Holdings {
    pub zones: Vec<Zone>,
    by_origin: FxHashMap<Name, usize>,
    /// The records outside every zone, which prove nothing about any other name.
    loose: SavedAnswers,
    /// Domains that are left to other servers.
    handed_on: Vec<(Name, Span)>,
}

impl Holdings {
    /// Gives the zone's index.
    pub fn declare(&mut self, origin: &Name, span: Span) -> usize {
        *self.by_origin.entry(origin.clone()).or_insert_with(|| {
            self.zones.push(Zone::new(origin.clone(), span));
            self.zones.len() - 1
        })
    }

    /// Takes the list to be whole for a domain that lies in none of its zones.
    pub fn presume(&mut self, origin: &Name, span: Span) {
        if self.zone_of(origin).is_none() {
            self.declare(origin, span);
        }
    }

    pub fn zone_of(&self, name: &Name) -> Option<usize> {
        name.ancestry().find_map(|domain| self.by_origin.get(domain).copied())
    }

    pub fn hand_on(&mut self, domain: Name, span: Span) {
        self.handed_on.push((domain, span));
    }

    /// Something that we do not read may answer for this name.
    pub fn hide(&mut self, name: &Name, gap: Gap) {
        if let Some(zone) = self.zone_of(name) {
            self.zones[zone].gap.get_or_insert(gap);
        }
    }

    pub fn add(&mut self, record: Record) {
        if record.wildcard && record.name.first_label() == "apps" {
            self.presume(&record.name, record.span);
        }
        match self.zone_of(&record.name) {
            Some(zone) => self.add_to(zone, record),
            None => {
                if record.typo_in(Part::Owner).is_none() {
                    self.loose.by_name.entry(record.owner()).or_default().push(self.loose.records.len());
                }
                self.loose.records.push(record);
            }
        }
    }

    /// A record with a flaw in its name is kept, and never answers.
    pub fn add_to(&mut self, zone: usize, record: Record) {
        match record.typo_in(Part::Owner) {
            Some(_) => self.zones[zone].records.push(record),
            None => self.zones[zone].insert(&record.owner(), record),
        }
    }

    pub fn into_server(mut self, program: &'static str, span: Span) -> Option<NameServer> {
        for (domain, span) in std::mem::take(&mut self.handed_on) {
            if let Some(zone) = self.zone_of(&domain).filter(|&zone| self.zones[zone].origin != domain) {
                self.zones[zone].delegate(&domain, span);
            }
        }
        // A list of zones says nothing of what they hold.
        self.zones.retain(|zone| !zone.records.is_empty());
        self.zones.iter_mut().for_each(typos::note_within_zone);
        let is_empty = self.zones.is_empty() && self.loose.records.is_empty();
        let mut views = serving(Basis::SavedAnswers, self.zones, None);
        views.saved = self.loose;
        (!is_empty).then(|| name_server(program, span, views))
    }
}

/// The domains with two of a cluster's three names, or with one if a cluster nearby has that domain.
pub(super) fn cluster_domains<'r>(records: impl Iterator<Item = &'r Record>, near: &[&Name]) -> Vec<(Name, Span)> {
    let mut found = IndexMap::<&str, (Span, FxHashSet<&str>)>::new();
    for record in records.filter(|record| record.name.starts_with("ap")) {
        if let Some((label @ ("api" | "api-int" | "apps"), domain)) = record.name.split_once('.') {
            found.entry(domain).or_insert((record.span, FxHashSet::default())).1.insert(label);
        }
    }
    let near: FxHashSet<&str> = near.iter().map(|domain| &***domain).collect();
    found.retain(|domain, (_, labels)| labels.len() > 1 || near.contains(domain));
    found.into_iter().map(|(domain, (span, _))| (Name::new(domain), span)).collect()
}

/// The exports in one folder are parts of one server, but for those that repeat what an earlier one holds.
pub(super) fn servers<T, K: Eq + Hash>(exports: Vec<T>, keys: impl Fn(&T) -> Vec<K>) -> Vec<Vec<T>> {
    let (mut servers, mut taken, is_alone) = (vec![Vec::new()], FxHashSet::default(), exports.len() == 1);
    for export in exports {
        let own = if is_alone { Vec::new() } else { keys(&export) };
        if own.iter().any(|key| taken.contains(key)) {
            servers.push(vec![export]);
        } else {
            taken.extend(own);
            servers[0].push(export);
        }
    }
    servers.retain(|parts| !parts.is_empty());
    servers
}

/// From the data's words: an address, a name, or the four parts of an SRV record. None if they are not that.
pub(super) fn record_data(of: RecordType, words: &[&str], name: impl Fn(&str) -> Option<Name>) -> Option<RecordData> {
    Some(match (of, words) {
        (RecordType::A, [word]) => RecordData::Address(std::net::IpAddr::V4(word.parse().ok()?)),
        (RecordType::Aaaa, [word]) => RecordData::Address(std::net::IpAddr::V6(word.parse().ok()?)),
        (RecordType::Cname, [word]) => RecordData::Alias(name(word)?),
        (RecordType::Ptr, [word]) => RecordData::Pointer(name(word)?),
        (RecordType::Srv, [priority, weight, port, target]) => RecordData::Service {
            priority: priority.parse().ok()?,
            weight: weight.parse().ok()?,
            port: port.parse().ok()?,
            target: name(target)?,
        },
        _ => return None,
    })
}

/// To edit an export changes nothing on the server, so its repairs are only advice.
pub(super) fn advice(instruction: &str, lines: Vec<String>) -> Plan {
    Plan { instruction: instruction.to_owned(), lines, edits: Vec::new() }
}

/// For a repair that is the same text in every dialect.
pub(super) fn change_on_server(repair: &Repair, file: &File) -> Option<Plan> {
    Some(advice("On the server, change it to:", Plan::in_any_dialect(repair, file)?.lines))
}
