//! Records as hosts files, dnsmasq and libvirt write them: one name at a time.

use std::net::IpAddr;

use crate::site::dns::{Record, RecordData, RecordType, Typo};
use crate::site::{Flaw, FlawKind, Gap, Name};
use crate::source::{Span, Spanned};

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
    Record { typo: Some(Box::new(Typo::of_owner(record.name.clone(), flaw))), ..record }
}

pub fn address_data(address: Option<IpAddr>) -> RecordData {
    address.map_or(RecordData::Unknown(RecordType::A), RecordData::Address)
}

pub fn placeholder_gap(span: Span) -> Gap {
    Gap { span, reason: "a placeholder stands where DNS or DHCP settings may be".to_owned() }
}
