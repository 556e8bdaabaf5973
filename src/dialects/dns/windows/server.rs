//! From listings to the zones of one server.

use std::net::IpAddr;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::listing::{Export, Extent, Kind, Listing, Written, before_cut, words};
use crate::dialects::dns::bind::{record, typos};
use crate::dialects::dns::exported::{Holdings, cluster_domains, record_data};
use crate::dialects::dns::records::flawed;
use crate::site::dns::{Record, RecordData, RecordType, Typo};
use crate::site::{Flaw, FlawKind, Gap, Name, role_words};
use crate::source::{File, placeholder};

type Listed<'l, 'a> = (&'a File, &'l Listing<'a>);

pub(super) fn holdings(exports: &[Export<'_>], near: &[&Name]) -> Holdings {
    let mut by_zone = IndexMap::<&Name, Vec<Listed<'_, '_>>>::new();
    for (file, listing) in exports.iter().flat_map(|export| export.listings.iter().map(|own| (export.file, own))) {
        listing.zone.iter().for_each(|zone| by_zone.entry(zone).or_default().push((file, listing)));
    }
    let (mut holdings, mut loose) = (Holdings::default(), Vec::new());
    for (origin, listings) in by_zone {
        let mut reader = Reader { origin, near, records: Vec::new(), gap: None };
        listings.iter().for_each(|&(file, listing)| reader.read(file, listing, &mut holdings));
        let (span, extent) = (listings[0].1.span, extent(origin, &listings));
        if extent == Extent::Unstated {
            loose.push(reader);
            continue;
        }
        let zone = holdings.declare(origin, span);
        let lack = if let Extent::Part(reason) = extent { Some(Gap { span, reason: reason.to_owned() }) } else { None };
        holdings.zones[zone].gap = lack.or(reader.gap);
        reader.records.into_iter().for_each(|record| holdings.add_to(zone, record));
    }
    // A list that has one type of record may lack the aliases. One that has several is taken at its word.
    let records = || loose.iter().flat_map(|reader| &reader.records);
    let first = records().next().map(|record| record.data.record_type());
    if records().any(|record| Some(record.data.record_type()) != first) {
        cluster_domains(records(), near).iter().for_each(|(domain, span)| holdings.presume(domain, *span));
        for reader in loose.iter().filter(|reader| reader.origin.ends_with(".arpa")) {
            reader.records.first().into_iter().for_each(|first| holdings.presume(reader.origin, first.span));
        }
    }
    for Reader { records, gap, .. } in loose {
        for record in records {
            gap.iter().for_each(|gap| holdings.hide(&record.name, gap.clone()));
            holdings.add(record);
        }
    }
    holdings
}

/// What some listings show of a zone together.
fn extent(origin: &Name, listings: &[Listed<'_, '_>]) -> Extent {
    let has = |extent| listings.iter().any(|(_, listing)| listing.extent == extent);
    let has_top = |listing: &Listing<'_>| listing.rows.iter().any(|row| matches!(row.kind, Kind::Soa | Kind::Ns));
    let wanted: &[RecordType] =
        if origin.ends_with(".arpa") { &[RecordType::Ptr] } else { &[RecordType::A, RecordType::Cname] };
    let is_part = |(_, listing): &&Listed<'_, '_>| matches!(listing.extent, Extent::Part(_));
    match listings.iter().find(is_part) {
        _ if origin.is_empty() => Extent::Unstated,
        _ if has(Extent::Whole) || wanted.iter().all(|&of| has(Extent::OfType(of))) => Extent::Whole,
        Some((_, listing)) => listing.extent,
        None if listings.iter().any(|(_, listing)| listing.extent == Extent::Unstated && has_top(listing)) => {
            Extent::Whole
        }
        None if has(Extent::Unstated) => Extent::Unstated,
        None => Extent::Part("the command lists only one type of record"),
    }
}

struct Reader<'r> {
    origin: &'r Name,
    near: &'r [&'r Name],
    records: Vec<Record>,
    gap: Option<Gap>,
}

impl Reader<'_> {
    fn read(&mut self, file: &File, listing: &Listing<'_>, holdings: &mut Holdings) {
        let origin = listing.node.as_ref().unwrap_or(self.origin);
        let is_repeat = |row: &Written<'_>| !listing.is_zone_file && typos::lacks_dot(row.name, origin);
        let is_odd = |row: &Written<'_>| is_repeat(row) || before_cut(row.name).is_some();
        let mut plain = FxHashSet::default();
        if listing.rows.iter().any(is_odd) {
            plain.extend(listing.rows.iter().filter(|row| !is_odd(row)).map(|row| owner(row, origin, false)));
        }
        // Some scripts write every name in full. Among relative names, a full one was typed with its zone.
        let is_relative = listing.is_zone_file || 2 * plain.len() > listing.rows.len();
        for row in &listing.rows {
            let span = file.span_of(row.name);
            let data_span = if row.data.is_empty() { span } else { file.span_of(row.data) };
            let mut name = owner(row, origin, listing.is_zone_file);
            if let Some(shown) = before_cut(row.name).map(str::to_ascii_lowercase) {
                // A table may list a record again with the zone after its name.
                let mut splits = shown.match_indices('.').map(|(at, _)| (&shown[..at], &shown[at + 1..]));
                let repeats = splits.any(|(own, rest)| origin.starts_with(rest) && plain.contains(&origin.child(own)));
                let (Kind::Asked(_), false) = (row.kind, repeats) else { continue };
                let Some(whole) = self.completed(&shown, origin) else {
                    let label = Name::new(&shown);
                    if matches!(label.first_label(), "api" | "api-int" | "*") || role_words::role_of(&label).is_some() {
                        self.gap.get_or_insert_with(|| Gap {
                            span,
                            reason: format!("the table cuts `{}` short", row.name),
                        });
                    }
                    continue;
                };
                name = whole;
            } else if (is_repeat(row) && plain.contains(&name)) || !name.is_within(self.origin) {
                continue;
            }
            let data = match row.kind {
                Kind::Asked(of) if before_cut(row.name).is_some() => RecordData::Unknown(of),
                Kind::Asked(of) => data(of, row.data, origin, listing.is_zone_file).unwrap_or(RecordData::Unknown(of)),
                Kind::Ns if name != *self.origin && !self.origin.is_empty() => {
                    holdings.hand_on(name.clone(), span.to(data_span));
                    RecordData::Other
                }
                _ => RecordData::Other,
            };
            let mut record = record(&name, data, span, data_span);
            if is_relative && row.name.len() > origin.len() && typos::lacks_dot(row.name, origin) {
                let reason = format!("the zone's name is added to this one, which makes it {}", origin.child(row.name));
                let flaw = Flaw::new(
                    FlawKind::DoubledEnding,
                    reason,
                    "Create the record again, without the zone in its name.",
                );
                record.typo = Some(Box::new(Typo::of_owner(Name::new(row.name), flaw)));
            }
            if record.data == RecordData::Unknown(RecordType::A) && is_malformed_address(row.data) {
                let reason = format!("`{}` is not an address, so the record gives none", row.data);
                let flaw = Flaw::new(FlawKind::MalformedAddress, reason, "Correct the address.");
                record = flawed(Record { data: RecordData::Other, ..record }, flaw);
            }
            self.records.push(record);
        }
    }

    /// The name in a nearby cluster's domain that begins as a cut one does.
    fn completed(&self, shown: &str, origin: &Name) -> Option<Name> {
        let at = shown.match_indices('.').nth(usize::from(shown.starts_with("*.")))?.0;
        let domain =
            self.near.iter().find(|domain| domain.is_within(origin) && domain.starts_with(&shown[at + 1..]))?;
        Some(domain.child(&shown[..at]))
    }
}

/// Four numbers that are no address. Fewer may have been cut off.
fn is_malformed_address(text: &str) -> bool {
    let parts = text.split('.').map(|part| part.parse::<u32>().ok()).collect::<Option<Vec<_>>>();
    parts.is_some_and(|parts| parts.len() > 4 || (parts.len() == 4 && parts.iter().any(|&part| part > 255)))
}

fn owner(row: &Written<'_>, origin: &Name, is_zone_file: bool) -> Name {
    match row.name {
        "@" | "." | "(same as parent folder)" => origin.clone(),
        name if name.ends_with('.') || (!is_zone_file && typos::lacks_dot(name, origin)) => Name::new(name),
        // The console shows the name of a PTR record as its address.
        name if row.kind == Kind::Asked(RecordType::Ptr) && name.len() > 6 && origin.matches('.').count() != 1 => {
            name.parse::<IpAddr>().map_or_else(|_| origin.child(name), Name::reverse)
        }
        name => origin.child(name),
    }
}

fn data(of: RecordType, text: &str, origin: &Name, is_zone_file: bool) -> Option<RecordData> {
    let name = |word: &str| match word {
        _ if placeholder::is_marked(word) => None,
        "@" => Some(origin.clone()),
        _ if is_zone_file && !word.ends_with('.') => Some(origin.child(word)),
        _ => Some(Name::new(word)),
    };
    match of {
        RecordType::Srv => {
            record_data(of, &words(text).take(5).collect::<Vec<_>>(), name).filter(|_| before_cut(text).is_none())
        }
        _ if text.is_empty() => None,
        _ => record_data(of, &[text], name),
    }
}
