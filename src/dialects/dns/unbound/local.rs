//! Local zones and local data, which Unbound looks at before anything else.

use std::net::{IpAddr, Ipv4Addr};

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::refusals::{invalid, refused};
use crate::dialects::dns::bind::borrowed;
use crate::dialects::dns::records::{flawed, placeholder_gap};
use crate::finding::Defect;
use crate::formats::programs::Entry;
use crate::formats::unbound::{PROGRAM, Word, ZONE_TYPES};
use crate::site::dns::table::{CoveredNames, Rule, Table};
use crate::site::dns::{Part, Record, RecordData, RecordType, Typo};
use crate::site::{Flaw, FlawKind, Gap, Name};
use crate::source::{File, Span, Spanned, placeholder, words};

#[derive(Default)]
pub struct Local {
    pub records: Vec<Record>,
    /// Those that a firewall leaves out of the configuration, each with the reason.
    pub unserved: Vec<Record>,
    pub(super) gaps: Vec<Gap>,
    pub(super) unblocks_lan_zones: bool,
    /// With their types. Of two with one name, the last counts.
    zones: IndexMap<Name, Spanned<Entry>>,
    /// Those that lose their default zone.
    freed: Vec<Name>,
    /// How many of `zones` are written, and not there by default.
    written: usize,
}

impl Local {
    pub(super) fn zone(&mut self, name: Word<'_>, kind: Entry, span: Span) {
        if placeholder::is_unknown(name.value) {
            self.gaps.push(placeholder_gap(name.span));
        } else if kind.word == "nodefault" {
            self.freed.push(Name::new(name.value));
        } else if kind.takes() != "none" {
            self.zones.insert(Name::new(name.value), span.holding(kind));
        }
    }

    /// For a firewall's form, which names the type as Unbound does.
    pub fn zone_of_type(&mut self, name: Word<'_>, kind: &str) {
        ZONE_TYPES.get(kind).into_iter().for_each(|kind| self.zone(name, kind, name.span));
    }

    pub(super) fn data(&mut self, text: Word<'_>, file: &File) -> Result<(), Defect> {
        let advice = "Write `local-data: \"NAME A ADDRESS\"`, with one record between the quotes.";
        let read = borrowed::record(text.value.trim_start())
            .map_err(|(word, message)| refused("unbound/invalid-record", message, file.span_of(word), advice))?;
        match read {
            Some(read) => {
                let (span, data_span) = (file.span_of(read.owner), file.span_of(read.written));
                let record = Record::written(Name::new(read.owner), read.data, span, data_span);
                self.records.push(Record { typo: unreversed(&record).map(Box::new), ..record });
            }
            None => self.gaps.push(placeholder_gap(text.span)),
        }
        Ok(())
    }

    /// `ADDRESS [TTL] NAME`.
    pub(super) fn pointer(&mut self, text: Word<'_>, file: &File) -> Result<(), Defect> {
        let words: Vec<&str> = words::split(text.value).take_while(|word| !word.starts_with(';')).collect();
        match (words.first().map(|first| first.parse::<IpAddr>()), &words[..]) {
            (Some(Ok(address)), &[first, .., name]) => {
                let data = match placeholder::is_unknown(name) {
                    true => RecordData::Unknown(RecordType::Ptr),
                    false => RecordData::Pointer(Name::new(name)),
                };
                let (span, data_span) = (file.span_of(first), file.span_of(name));
                self.records.push(Record::written(Name::reverse(address), data, span, data_span));
            }
            _ if words.iter().any(|word| placeholder::is_unknown(word)) => self.gaps.push(placeholder_gap(text.span)),
            _ => return Err(invalid(text, "an address followed by a name")),
        }
        Ok(())
    }

    /// A list of blocked domains has only zones, or records that lead nowhere.
    pub(super) fn has_records(&self) -> bool {
        let is_sink = |address: IpAddr| address.is_unspecified() || address.is_loopback();
        self.records.iter().any(|record| record.data != RecordData::Other && !record.address().is_some_and(is_sink))
    }

    pub(super) fn add_defaults(&mut self, is_whole: bool, span: Span) {
        self.written = self.zones.len();
        let Some(kind) = ZONE_TYPES.get("static").filter(|_| is_whole) else { return };
        for entry in PROGRAM.entries("default-zones").filter(|it| !(it.takes_value() && self.unblocks_lan_zones)) {
            let name = Name::new(entry.word);
            if !self.freed.contains(&name) {
                self.zones.entry(name).or_insert(span.holding(kind));
            }
        }
    }

    /// The closest zone of a name, with its place among the zones.
    fn zone_of(&self, name: &Name) -> Option<(usize, &Name, &Spanned<Entry>)> {
        name.ancestry().chain([""]).find_map(|domain| self.zones.get_full(domain))
    }

    /// The zone that keeps questions about a name from going further, and its line unless it is there by default.
    pub(super) fn barrier(&self, name: &Name) -> Option<(&Name, Option<Span>)> {
        let (index, zone, kind) = self.zone_of(name)?;
        kind.value.takes().ends_with("closed").then_some((zone, (index < self.written).then_some(kind.span)))
    }

    /// With the records that keep Unbound from starting.
    pub(super) fn into_table(mut self, head: Span) -> (Table, Vec<Defect>) {
        let (mut table, mut refusals) = (Table::default(), IndexMap::new());
        table.leaves_aliases = true;
        let mut seen = FxHashSet::default();
        for record in std::mem::take(&mut self.records) {
            let is_new =
                record.data == RecordData::Other || seen.insert((record.name.clone(), record.data.to_string()));
            let zone = self.zone_of(&record.name);
            match zone.map(|(_, zone, kind)| (zone, kind.value.takes(), kind)) {
                Some((zone, "redirect", kind)) if *zone != record.name => {
                    // One zone is one cause, however many records lie in it.
                    refusals.entry(kind.span).or_insert_with(|| below_redirect(&record, zone, kind.span));
                }
                _ if !is_new => {}
                Some((zone, "redirect", _)) if !zone.starts_with("*.") => redirect(&mut table, record),
                Some((zone, shape, kind)) if shape.starts_with("always-") => {
                    let reason = format!("zone {zone} is `{}`, so its data is never served", kind.value.word);
                    let flaw = Flaw::new(FlawKind::WrongZone, reason, "Make the zone `static` or `transparent`.");
                    table.add_unserved(flawed(Record { data: RecordData::Other, ..record }, flaw));
                }
                _ => table.add(marked(record)),
            }
        }
        self.unserved.into_iter().for_each(|record| table.add_unserved(record));
        if !self.zones.contains_key("") {
            table.add_rule(CoveredNames::Domain(Name::default()), Rule::ForwardUnlisted(head));
        }
        for (name, Spanned { value: kind, span }) in self.zones {
            let rule = match kind.takes() {
                "transparent" => Rule::ForwardUnlisted(span),
                "open" | "always-open" => Rule::ForwardAsUsual(span),
                _ => Rule::Local(span),
            };
            table.add_rule(CoveredNames::Domain(name), rule);
        }
        (table, refusals.into_values().collect())
    }
}

fn redirect(table: &mut Table, record: Record) {
    // Here alone an alias is followed, and then to the forwarders.
    let data = match record.data {
        RecordData::Alias(_) => [RecordType::A, RecordType::Aaaa].map(RecordData::Unknown).to_vec(),
        _ => vec![record.data.clone()],
    };
    for data in data {
        table
            .add_wildcard(CoveredNames::Domain(record.name.clone()), Record { wildcard: true, data, ..record.clone() });
    }
}

fn below_redirect(record: &Record, zone: &Name, declared: Span) -> Defect {
    let message = format!("{} lies below the top of the redirect zone {zone}", record.name);
    let advice = match record.name.first_label() {
        "*" => format!("Write {zone} without the `*.`, since a redirect zone answers for every name under it."),
        _ => format!("Remove the record, or give it a zone of its own: `local-zone: \"{}.\" static`.", record.name),
    };
    refused("unbound/data-below-redirect", message, record.span, &advice)
        .label(declared, "this makes it a redirect zone")
}

/// A PTR under a private address as it is, with or without `.in-addr.arpa`.
fn unreversed(record: &Record) -> Option<Typo> {
    let written: Ipv4Addr = record.name.trim_end_matches(".in-addr.arpa").parse().ok()?;
    let is_served = matches!(record.name.reversed_address(), Some(IpAddr::V4(served)) if served.is_private());
    (matches!(record.data, RecordData::Pointer(_)) && written.is_private() && !is_served).then(|| {
        let remedy = format!("Write `local-data-ptr: \"{written} {}\"`.", record.data);
        let flaw = Flaw::new(FlawKind::UnreversedAddress, "this is not the address's reverse name", remedy);
        Typo::of_owner(Name::reverse(written.into()), flaw)
    })
}

/// Notes what does not work as it does in a zone file.
fn marked(record: Record) -> Record {
    if record.typo.is_some() {
        record
    } else if let Some(domain) = record.name.strip_prefix("*.") {
        let address = record.address().map_or("ADDRESS".to_owned(), |address| address.to_string());
        let remedy = format!("Write `local-zone: \"{domain}.\" redirect` and `local-data: \"{domain}. A {address}\"`.");
        flawed(record, Flaw::new(FlawKind::LiteralWildcard, "Unbound takes the `*` of a name literally", remedy))
    } else if let RecordData::Alias(target) = &record.data {
        let reason = format!("Unbound sends a CNAME in `local-data` alone, without the address of {target}");
        let flaw = Flaw::new(FlawKind::UnfollowedAlias, reason, format!("Give {} an A record instead.", record.name));
        Record { typo: Some(Box::new(Typo { part: Part::Target, meant: target.clone(), flaw })), ..record }
    } else {
        record
    }
}
