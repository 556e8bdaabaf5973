//! BIND's notation, as Unbound and CoreDNS read it.

use super::rdata;
use super::server::{ZONE, serving};
use super::typos;
use super::zone::{self, ZoneOptions};
use crate::dialects::{Document, Inputs};
use crate::finding::Defect;
use crate::formats::zone::{Fields, entries, is_stand_in};
use crate::site::dns::zones::{Basis, Zone};
use crate::site::dns::{Data, RecordData};
use crate::site::{Gap, Name};
use crate::source::{File, Span};

/// What no reader of zone files takes. The rest of what named refuses is its own strictness.
const REFUSED_BY_ALL: [&str; 4] =
    ["zone/invalid-address", "zone/pasted-character", "zone/unknown-type", "file/over-limit"];

/// One record whose names are complete, with or without a final dot.
pub struct Single<'t> {
    pub owner: &'t str,
    pub data: RecordData,
    /// The first word of the data.
    pub written: &'t str,
}

/// None for a placeholder in place of the record. An error is the faulty word, and a message.
pub fn record(text: &str) -> Result<Option<Single<'_>>, (&str, String)> {
    let words = entries(text).next().map(|entry| entry.words).unwrap_or_default();
    let fields = match Fields::of(&words, true) {
        Ok(fields) => fields,
        Err(_) if words.iter().any(|word| is_stand_in(word)) => return Ok(None),
        Err(Some(word)) => return Err((word, format!("`{word}` is not a type of record"))),
        Err(None) => return Err((text, "the record lacks its type and its data".to_owned())),
    };
    let root = Name::default();
    let read = || {
        let owner = rdata::name(words[0], Some(&root))?;
        let is_asked_for = matches!(fields.record_type, "A" | "AAAA" | "CNAME" | "PTR" | "SRV");
        let data = if is_asked_for { rdata::parse(&fields, Some(&root))?.data } else { RecordData::Other };
        Ok(owner.map(|_| Single { owner: words[0], data, written: fields.data.first().unwrap_or(&words[0]) }))
    };
    read().map_err(|bad: rdata::BadData<'_>| (bad.word, bad.message))
}

/// The zone in a file, which becomes part of `document`. `consequence` says what a bad line leads to.
pub fn zone<'a>(
    file: &'a File,
    origin: &Name,
    consequence: &str,
    inputs: &Inputs<'a>,
    document: &mut Document,
) -> Zone {
    let options =
        ZoneOptions { must_be_whole: false, checks_names: false, is_loaded: false, ..ZoneOptions::new(inputs) };
    let read = zone::read(file, origin, &options);
    let mut is_new = false;
    read.files.iter().for_each(|file| is_new |= document.include(file, ZONE));
    let help = format!("{consequence} Correct the line.");
    let refused = read.defects.into_iter().filter(|defect| is_new && REFUSED_BY_ALL.contains(&defect.code));
    let reword = |defect: Defect| if defect.code.starts_with("zone/") { defect.help(&help) } else { defect };
    document.facts.defects.extend(refused.map(reword));
    read.zone
}

pub fn unseen_zone(origin: Name, span: Span, reason: String) -> Zone {
    let mut zone = Zone::new(origin, span);
    zone.gap = Some(Gap { span, reason });
    zone
}

pub fn source(zones: Vec<Zone>) -> Data {
    let mut views = serving(Basis::Configuration, zones, None);
    typos::note_across_zones(&mut views);
    Data::Zones(views)
}
