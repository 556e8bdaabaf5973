//! Records as hosts files, dnsmasq and libvirt write them: one name at a time.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use crate::dialects::repair::{Plan, newline_at};
use crate::site::dns::{Provenance, Record, RecordData, RecordType, Typo};
use crate::site::{Flaw, FlawKind, Gap, Name};
use crate::source::{File, Span, Spanned};

/// The record of one name in `place`, which has no wildcards.
pub fn single_name(name: Spanned<&str>, data: Spanned<RecordData>, place: &str) -> Record {
    let record = Record::written(Name::new(name.value), data.value, name.span, data.span);
    let Some(domain) = record.name.strip_prefix("*.") else { return record };
    let address = record.address().map_or("ADDRESS".to_owned(), |address| address.to_string());
    let remedy = format!("Write `address=/{domain}/{address}` in dnsmasq's configuration instead.");
    flawed(
        record,
        Flaw::new(FlawKind::LiteralWildcard, format!("{place} has no wildcards: `*` is taken literally"), remedy),
    )
}

/// Marks a record whose name is the one that was meant, and that still does not answer for it.
pub fn flawed(record: Record, flaw: Flaw) -> Record {
    Record { typo: Some(Box::new(Typo::of_owner(record.owner(), flaw))), ..record }
}

/// The PTR that a server makes of an address record.
pub fn implied_pointer(record: &Record) -> Option<Record> {
    let data = RecordData::Pointer(record.name.clone());
    let pointer = Record::written(Name::reverse(record.address()?), data, record.data_span, record.span);
    Some(Record { provenance: Provenance::Implied, ..pointer })
}

pub fn address_data(address: Option<IpAddr>) -> RecordData {
    address.map_or(RecordData::Unknown(RecordType::A), RecordData::Address)
}

pub fn placeholder_gap(span: Span) -> Gap {
    Gap { span, reason: "a placeholder stands where DNS or DHCP settings may be".to_owned() }
}

/// Replaces the advice on each `*` that is taken literally, by one that is given its domain and address.
pub fn advise_on_wildcards(records: &mut [Record], remedy: fn(&str, IpAddr) -> String) {
    for record in records {
        if let (Some(address), Some(domain), Some(typo)) =
            (record.address(), record.name.strip_prefix("*."), &mut record.typo)
        {
            typo.flaw.remedy = remedy(domain, address);
        }
    }
}

/// A prefix that ends inside a label takes a zone for each value of that label.
pub fn reverse_zones(network: IpNetwork) -> impl Iterator<Item = Name> {
    let (label_bits, labels) = if network.is_ipv4() { (8, 4) } else { (4, 32) };
    let kept = network.prefix().div_ceil(label_bits);
    let dropped = labels - kept;
    (0..1_u32 << (kept * label_bits - network.prefix())).filter_map(move |step| {
        let offset = u128::from(step).unbounded_shl(u32::from(dropped * label_bits));
        let address = match network.network() {
            IpAddr::V4(first) => IpAddr::V4((first.to_bits() | offset as u32).into()),
            IpAddr::V6(first) => IpAddr::V6((first.to_bits() | offset).into()),
        };
        Name::reverse(address).ancestry().nth(dropped.into()).map(Name::new)
    })
}

/// As [`Plan::add_line`], for several.
pub fn add_lines(instruction: String, file: &File, after: Span, like: Span, lines: Vec<String>) -> Plan {
    let model = file.line_at(like.start()).text;
    let joint = [newline_at(file, after.end()), &model[..model.len() - model.trim_start().len()]].concat();
    let text = lines.join(&joint);
    Plan { lines, ..Plan::add_line(instruction, file, after, like, text) }
}
