//! Records that load, and do not say what their author meant.

use std::net::IpAddr;

use super::rdata::is_reverse;
use crate::finding::Repair;
use crate::site::dns::zones::{View, Views, Zone};
use crate::site::dns::{Part, Record, RecordData, Typo};
use crate::site::{Flaw, FlawKind, Name};
use crate::source::{Span, Spanned};

/// Endings that show a name to be complete, whatever the zone.
const TOP_DOMAINS: [&str; 10] = ["com", "net", "org", "io", "edu", "gov", "arpa", "local", "example", "internal"];

fn undotted(part: Part, written: Spanned<&str>, meant: Name, read_as: &Name) -> Typo {
    let text = format!("{}.", written.value);
    let reason = format!("`{}` has no final dot, so the name is read as {read_as}", written.value);
    let remedy = format!("Write `{text}` with the final dot.");
    Typo {
        part,
        meant,
        flaw: Flaw::new(FlawKind::MissingFinalDot, reason, remedy).repair(Repair::Replace { span: written.span, text }),
    }
}

/// Whether a relative name already ends in the zone's own.
pub fn lacks_dot(written: &str, origin: &Name) -> bool {
    let Some(at) = written.len().checked_sub(origin.len()).filter(|_| !origin.is_empty()) else { return false };
    let (before, ending) = written.as_bytes().split_at(at);
    ending.eq_ignore_ascii_case(origin.as_bytes()) && matches!(before.last(), None | Some(b'.'))
}

pub(super) fn of_owner(
    written: Spanned<&str>,
    name: &Name,
    origin: &Name,
    undotted_origin: Option<Spanned<&str>>,
) -> Option<Typo> {
    if written.value.ends_with('.') {
        None
    } else if lacks_dot(written.value, origin) || written.value.ends_with(".in-addr.arpa") {
        Some(undotted(Part::Owner, written, Name::new(written.value), name))
    } else {
        let directive = undotted_origin?;
        let domain = Name::new(directive.value);
        let meant = if written.value == "@" { domain } else { domain.child(written.value) };
        Some(undotted(Part::Owner, directive, meant, name))
    }
}

/// `IN A ...` at the start of a line.
pub(super) fn of_unindented(written: Spanned<&str>, previous: Name) -> Option<Typo> {
    written.value.eq_ignore_ascii_case("IN").then(|| {
        let reason = "the line is not indented, so `IN` is taken for its name".to_owned();
        Typo::of_owner(
            previous,
            Flaw::new(FlawKind::NotIndented, reason, "Begin the line with its name, or with white space."),
        )
    })
}

pub(super) fn of_target(written: Spanned<&str>, name: &Name, origin: &Name) -> Option<Typo> {
    let text = written.value;
    if text.trim_end_matches('.').parse::<IpAddr>().is_ok() {
        let reason = format!("a name is expected here, so the address is read as the name {name}");
        return Some(Typo {
            part: Part::Target,
            meant: Name::new(text),
            flaw: Flaw::new(FlawKind::AddressForName, reason, "Use an A record for an address."),
        });
    }
    let last_label = text.rsplit_once('.').map(|(_, last)| last);
    let is_complete = match last_label {
        Some("") => false,
        // Classless reverse zones point at names such as `5.0-25`.
        Some(last) if is_reverse(origin) => last.starts_with(|c: char| c.is_ascii_alphabetic()),
        Some(last) => TOP_DOMAINS.contains(&last) || origin.rsplit('.').next() == Some(last) || lacks_dot(text, origin),
        None => false,
    };
    is_complete.then(|| undotted(Part::Target, written, Name::new(text), name))
}

/// Makes the repair of a generated record that of its pattern.
pub(super) fn in_pattern(mut typo: Typo, patterns: [Spanned<&str>; 2]) -> Typo {
    if let Some(Repair::Replace { span, .. }) = typo.flaw.repair
        && let Some(pattern) = patterns.iter().find(|pattern| pattern.span == span)
    {
        let text = match pattern.value.strip_suffix('"') {
            Some(quoted) => format!("{quoted}.\""),
            None => format!("{}.", pattern.value),
        };
        typo.flaw.remedy = format!("Write `{text}` with the final dot.");
        typo.flaw.repair = Some(Repair::Replace { span, text });
    }
    typo
}

/// A record that named drops, because its name lies outside the zone.
pub(super) fn of_outsider(owner: &Name, record: &Record, origin: &Name) -> Typo {
    let last_label = owner.rsplit('.').next().unwrap_or_default();
    let is_relative = !TOP_DOMAINS.contains(&last_label)
        && origin.rsplit('.').next() != Some(last_label)
        && is_reverse(origin) == matches!(record.data, RecordData::Pointer(_));
    if is_relative {
        let reason = format!("the final dot puts `{owner}.` outside zone {origin}, so the record is dropped");
        Typo::of_owner(
            origin.child(owner),
            Flaw::new(FlawKind::ExtraFinalDot, reason, format!("Write `{owner}` without the final dot.")),
        )
    } else {
        let reason = format!("{owner} lies outside zone {origin}, so the record is dropped");
        Typo::of_owner(
            owner.clone(),
            Flaw::new(FlawKind::WrongZone, reason, "Move it to the zone that holds the name."),
        )
    }
}

/// Withdraws the typos of targets that exist after all, and notes the records that a delegation hides.
pub fn note_within_zone(zone: &mut Zone) {
    for index in 0..zone.records.len() {
        let record = &zone.records[index];
        if record.typo_in(Part::Target).is_some() && record.target().is_some_and(|name| zone.node(name).is_some()) {
            zone.records[index].typo = None;
        } else if record.typo.is_none()
            && record.data != RecordData::Other
            && zone.delegation_of(&record.name).is_some()
        {
            let reason = "an NS record hands this name to another server, so the record is not served".to_owned();
            let remedy = "Put the record on that server, or remove the delegation.".to_owned();
            zone.records[index].typo =
                Some(Box::new(Typo::of_owner(record.owner(), Flaw::new(FlawKind::Delegated, reason, remedy))));
        }
    }
}

fn flipped(labels: &str) -> String {
    labels.rsplit('.').collect::<Vec<_>>().join(".")
}

/// Notes a reverse zone whose name, written at `declared`, is a private network the right way round.
pub(super) fn note_unreversed_name(zone: &mut Zone, declared: Span) {
    zone.declared = Some(declared);
    let Some(octets) = zone.origin.strip_suffix(".in-addr.arpa") else { return };
    let is_private = |name: &Name| matches!(name.reversed_address(), Some(IpAddr::V4(address)) if address.is_private());
    let right = Name::new(&format!("{}.in-addr.arpa", flipped(octets)));
    for record in zone.records.iter_mut().filter(|record| !is_private(&record.name)) {
        let Some(relative) = record.name.strip_suffix(&*zone.origin) else { continue };
        let meant = Name::new(&format!("{relative}{right}"));
        if is_private(&meant) {
            record.typo = Some(Box::new(unreversed(meant, &zone.origin, &right, Some(declared))));
        }
    }
}

fn unreversed(meant: Name, origin: &Name, right: &Name, declared: Option<Span>) -> Typo {
    let reason = format!("the octets in the name of the reverse zone {origin} are not reversed");
    let repair = declared.map(|span| Repair::Replace { span, text: right.to_string() });
    Typo::of_owner(
        meant,
        Flaw::new(FlawKind::UnreversedAddress, reason, format!("Name the zone {right}.")).repair(repair),
    )
}

/// Notes the records that a more specific zone hides, and the PTRs whose targets show them to be misnamed.
pub(super) fn note_across_zones(views: &mut Views) {
    let mut found = Vec::new();
    for (index, zone) in views.zones.iter().enumerate() {
        let serves_it = |view: &&_| is_served(view, zone, index);
        let Some(view) = views.views.iter().find(serves_it) else { continue };
        let zone_for = |name: &Name| view.zone_for(name).map(|served| &views.zones[served.zone]);
        let records = zone.records.iter().enumerate().filter(|(_, record)| record.typo.is_none());
        for (position, record) in records.filter(|(_, record)| record.data != RecordData::Other) {
            let typo = match (zone_for(&record.name), &record.data) {
                (Some(nearer), _) if nearer.origin != zone.origin => Some(shadowed(record, &nearer.origin)),
                (_, RecordData::Pointer(target)) => zone_for(target).and_then(|forward| {
                    let addresses = forward.records_of(forward.node(target)?).filter_map(Record::address);
                    let is_unserved = |address: &IpAddr| zone_for(&Name::reverse(*address)).is_none();
                    let is_right = addresses.clone().any(|address| Some(address) == record.name.reversed_address());
                    misnamed_pointer(record, &zone.origin, addresses.clone()).or_else(|| {
                        addresses
                            .filter(|_| !is_right)
                            .filter(is_unserved)
                            .find_map(|own| in_other_network(record, zone, own))
                    })
                }),
                _ => None,
            };
            found.extend(typo.map(|typo| (index, position, typo)));
        }
    }
    for (zone, record, typo) in found {
        views.zones[zone].records[record].typo = Some(Box::new(typo));
    }
}

fn is_served(view: &View, zone: &Zone, index: usize) -> bool {
    view.zones.get(&zone.origin).is_some_and(|served| served.zone == index)
}

fn shadowed(record: &Record, nearer: &Name) -> Typo {
    let reason = format!("only the more specific zone {nearer} is asked for this name");
    Typo::of_owner(record.owner(), Flaw::new(FlawKind::WrongZone, reason, format!("Move the record to zone {nearer}.")))
}

/// The record would be the PTR of this address, if its zone were named after the address's network.
fn in_other_network(record: &Record, zone: &Zone, address: IpAddr) -> Option<Typo> {
    let (relative, meant) = (record.name.strip_suffix(&*zone.origin)?, Name::reverse(address));
    let right = meant.strip_prefix(relative).filter(|_| relative.ends_with('.'))?.to_owned();
    let reason = format!("the reverse zone {} is for another network than {address}", zone.origin);
    let remedy = format!("Name the zone {right}.");
    // The zone may be right for a second network, and the one that is wanted missing.
    let repair = Repair::Replace { span: zone.declared?, text: right }.inferred([], false);
    Some(Typo::of_owner(meant, Flaw::new(FlawKind::WrongZone, reason, remedy).repair(repair)))
}

fn misnamed_pointer(
    record: &Record,
    origin: &Name,
    mut addresses: impl Iterator<Item = IpAddr> + Clone,
) -> Option<Typo> {
    let own = record.name.reversed_address();
    if addresses.clone().any(|address| Some(address) == own) {
        return None;
    }
    let relative = record.name.strip_suffix(&**origin)?.strip_suffix('.')?;
    let right = Name::new(&format!("{}.in-addr.arpa", flipped(origin.strip_suffix(".in-addr.arpa")?)));
    addresses.find_map(|address| {
        let meant = Name::reverse(address);
        if meant == right.child(relative) {
            return Some(unreversed(meant, origin, &right, None));
        }
        let wanted = meant.strip_suffix(&**origin)?.strip_suffix('.')?.to_owned();
        let is_meant =
            [address.to_string(), flipped(&address.to_string()), flipped(&wanted)].contains(&relative.into());
        let reason = format!("`{relative}` in this zone is {}, which is not the name of {address}", record.name);
        is_meant
            .then(|| Typo::of_owner(meant, Flaw::new(FlawKind::MisnamedPointer, reason, format!("Write `{wanted}`."))))
    })
}
