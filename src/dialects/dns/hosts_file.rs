//! The records of a hosts file, for its own machine or for a dnsmasq that serves it.

use std::net::IpAddr;

use super::records::{flawed, placeholder_gap, single_name};
use crate::finding::{Defect, Effect, Repair};
use crate::formats::hosts::{self, Address, Entry};
use crate::site::dns::{Record, RecordData, RecordType};
use crate::site::{Flaw, FlawKind, Gap};
use crate::source::{Encoding, File, Span, Spanned, limits, placeholder, words};

pub const KIND: &str = "hosts";

/// A record for each name, in the order of the file.
pub fn read(file: &File, defects: &mut Vec<Defect>, gaps: &mut Vec<Gap>) -> Vec<Record> {
    if file.encoding == Encoding::Utf16 {
        defects.extend(Defect::of_encoding(file, "a reader of hosts files", Effect::Refused));
    }
    records(file, hosts::entries(file), defects, gaps)
}

/// The same for lines that stand in another program's file.
pub fn records<'a>(
    file: &File,
    entries: impl IntoIterator<Item = Entry<'a>>,
    defects: &mut Vec<Defect>,
    gaps: &mut Vec<Gap>,
) -> Vec<Record> {
    let (mut found, mut records) = (Vec::new(), Vec::new());
    for entry in entries {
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
            Address::HiddenCharacter(cause) => {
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
            gaps.push(placeholder_gap(span));
        }
        for name in entry.names {
            if placeholder::is_unknown(name.value) {
                gaps.push(placeholder_gap(name.span));
                continue;
            }
            if words::lookalike(name.value).is_some() {
                let defect =
                    Defect::of("hosts/lookalike-in-name", "a name is not read as it looks", name.span, "in this name");
                found.push(defect.naming_lookalikes(file));
            }
            let record = single_name(name, span.holding(data.clone()), "a hosts file");
            records.push(match &flaw {
                Some((_, reason, remedy)) => flawed(record, Flaw::new(FlawKind::SkippedLine, reason, *remedy)),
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
