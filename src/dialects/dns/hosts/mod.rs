//! Hosts files. Those that dnsmasq serves are read through here too.

mod repair;

use std::net::IpAddr;

use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::{Defect, Effect, Repair};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::hosts::{self, Address, Entry};
use crate::site::dns::{FlawKind, Part, PrivateHosts, Provenance, Record, RecordData, RecordType, Typo};
use crate::site::{Flaw, Gap, Name};
use crate::source::folders::machine_folder;
use crate::source::{Encoding, File, Span, Spanned, limits, placeholder, words};

pub(super) const KIND: &str = "hosts";
pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    recognise,
    load,
    repair: repair::plan,
    needs_line_feeds: &[KIND],
    template_signs: &["hosts"],
    ..Dialect::DEFAULT
}];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let is_named = head.name.contains("hosts") && !head.name.contains("known_hosts");
    if !is_named && !head.first_line().starts_with(|c: char| c.is_ascii_digit() || matches!(c, ':' | 'f')) {
        return Recognition::No;
    }
    let is_name = |word: &str| {
        let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._*".contains(&byte));
        (is_plain && word.contains(char::is_alphabetic)) || (!word.contains('=') && placeholder::is_marked(word))
    };
    let fits = |line: &str| {
        let line = line.replace('\u{A0}', " ");
        let mut words = words::split(&line).take_while(|word| !word.starts_with('#')).peekable();
        let is_address = |word: &str| word.parse::<IpAddr>().is_ok() || (is_named && placeholder::is_unknown(word));
        words.next().is_some_and(is_address) && words.peek().is_some() && words.all(is_name)
    };
    if head.mostly(if is_named { 50 } else { 80 }, fits) {
        Recognition::Likely
    } else if head.file.unread.is_some() && head.lines.is_empty() && head.name == "hosts" {
        Recognition::ByName
    } else {
        Recognition::No
    }
}

fn load<'a>(files: &[&'a File], _: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| {
        let mut document = Document::new(file, KIND);
        let records = read(file, &mut document.facts.defects, &mut Vec::new());
        let machine = machine_folder(&file.path).map(str::to_owned);
        document.facts.private_hosts.push(PrivateHosts { machine, records });
        Some(document)
    })
}

/// A record for each name, in the order of the file.
pub(super) fn read(file: &File, defects: &mut Vec<Defect>, gaps: &mut Vec<Gap>) -> Vec<Record> {
    let mut found = Vec::new();
    if file.encoding == Encoding::Utf16 {
        found.extend(Defect::of_encoding(file, "a reader of hosts files", Effect::Refused));
    }
    let mut records = Vec::new();
    for entry in hosts::entries(file) {
        let Spanned { value: address, span } = entry.address;
        let (data, flaw) = match address {
            Address::Known(address) => (RecordData::Address(address), None),
            Address::Placeholder => (RecordData::Unknown(RecordType::A), None),
            Address::Malformed => {
                let reason = format!("`{}` is not an address, so the line is passed over", file.slice(span));
                (RecordData::Other, Some(("hosts/invalid-address", reason, "Begin the line with an address.")))
            }
            Address::Last => {
                let reason = "the address comes after the name, so the line is passed over".to_owned();
                (RecordData::Other, Some(("hosts/address-last", reason, "Begin the line with the address.")))
            }
            Address::Spoilt(cause) => {
                let reason = format!("the line holds {cause}, so it is passed over");
                (
                    RecordData::Other,
                    Some(("hosts/lookalike-in-address", reason, "Retype the line, and save the file as plain UTF-8.")),
                )
            }
        };
        if let Some((code, reason, remedy)) = &flaw {
            let defect = Defect::of(code, reason, span, "not read as an address").help(*remedy);
            let is_needless =
                address != Address::Last && file.slice(span).parse().is_ok_and(|it: IpAddr| it.is_loopback());
            let defect = if is_needless { defect.with_effect(Effect::Ignored) } else { defect };
            found.push(Defect { repair: turned_round(file, &entry).map(Box::new), ..defect });
        }
        if address == Address::Placeholder && entry.names.is_empty() {
            gaps.push(left_for_later(span));
        }
        for name in entry.names {
            if placeholder::is_unknown(name.value) {
                gaps.push(left_for_later(name.span));
                continue;
            }
            if words::lookalike(name.value).is_some() {
                let defect =
                    Defect::of("hosts/lookalike-in-name", "a name is not read as it looks", name.span, "in this name");
                found.push(defect.naming_lookalikes(file));
            }
            let record = single_name(name, span.holding(data.clone()), "a hosts file");
            records.push(match &flaw {
                Some((_, reason, remedy)) => mistyped(record, Flaw::new(FlawKind::SkippedLine, reason, *remedy)),
                None => record,
            });
        }
    }
    defects.extend(found.into_iter().take(limits::DEFECTS_PER_FILE));
    records
}

fn turned_round(file: &File, entry: &Entry<'_>) -> Option<Repair> {
    let names =
        entry.names.iter().map(|name| name.span).reduce(Span::to).filter(|_| entry.address.value == Address::Last)?;
    let text = format!("{} {}", file.slice(entry.address.span), file.slice(names));
    Some(Repair::Replace { span: names.to(entry.address.span), text })
}

/// The record of one name in `place`, which has no wildcards.
pub(super) fn single_name(name: Spanned<&str>, data: Spanned<RecordData>, place: &str) -> Record {
    let record = Record {
        name: Name::new(name.value),
        wildcard: false,
        data: data.value,
        span: name.span,
        data_span: data.span,
        provenance: Provenance::Written,
        typo: None,
    };
    let Some(domain) = record.name.strip_prefix("*.") else { return record };
    let address = record.address().map_or("ADDRESS".to_owned(), |address| address.to_string());
    let remedy = format!("Write `address=/{domain}/{address}` in dnsmasq's configuration instead.");
    mistyped(
        record,
        Flaw::new(FlawKind::LiteralWildcard, format!("{place} has no wildcards: `*` is taken literally"), remedy),
    )
}

/// Marks a record whose name is the one that was meant, and that still does not answer for it.
pub(super) fn mistyped(record: Record, flaw: Flaw) -> Record {
    let typo = Typo { part: Part::Owner, meant: record.name.clone(), flaw };
    Record { typo: Some(Box::new(typo)), ..record }
}

pub(super) fn left_for_later(span: Span) -> Gap {
    Gap { span, reason: "a placeholder stands where DNS or DHCP settings may be".to_owned() }
}
