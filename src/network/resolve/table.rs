//! Answers from single names and domain-wide rules.

use std::net::IpAddr;

use super::answer::{Answer, Outcome, Question};
use crate::site::dns::table::{Generated, Rule, Table};
use crate::site::dns::{NameServer, Provenance, Record, RecordData, RecordType};
use crate::site::{Gap, Name};
use crate::source::Span;

/// Only a loop, which the server refuses anyway, is longer.
const LONGEST_CHAIN: usize = 255;

pub(super) fn answer<'a>(server: &'a NameServer, table: &'a Table, question: Question<'_>) -> Answer<'a> {
    let Question { mut name, record_type, .. } = question;
    let zone = table.zones.iter().find(|zone| name.is_within(&zone.value));
    let mut aliases = Vec::new();
    while let Some(alias) = alias_of(table, name, zone.is_some()).filter(|_| aliases.len() < LONGEST_CHAIN) {
        match &alias.data {
            RecordData::Alias(target) if record_type != RecordType::Cname => name = target,
            _ => return Answer { aliases, outcome: found(vec![alias]) },
        }
        aliases.push(alias);
        if table.leaves_aliases {
            return Answer { aliases, outcome: Outcome::Absent(alias.data_span) };
        }
    }
    let records: Vec<&Record> = table.named(name).filter(|record| is_of_type(record, record_type)).collect();
    // An alias ends the search: its target gets neither a rule's address nor a forwarder's.
    let closed_by = aliases.last().map(|alias| alias.data_span).or(zone.map(|zone| zone.span));
    let by_rule = || closed_by.map_or_else(|| by_rules(server, table, name, record_type), Outcome::Absent);
    let outcome = match records[..] {
        [] => generated(table, name, record_type).unwrap_or_else(by_rule),
        // Where a rule gives the same answer, nothing waits for the lease.
        [leased] if leased.provenance == Provenance::Leased => match by_rule() {
            Outcome::Found(lasting) if lasting.iter().all(|record| record.data == leased.data) => found(lasting),
            _ => found(records),
        },
        _ => found(records),
    };
    Answer { aliases, outcome }
}

fn is_of_type(record: &Record, record_type: RecordType) -> bool {
    record.data.record_type() == Some(record_type)
}

/// Outside a zone an alias beats all else. Inside, it yields to other records, and may be a wildcard.
fn alias_of<'a>(table: &'a Table, name: &Name, in_zone: bool) -> Option<&'a Record> {
    let exact = |name: &str| table.named(name).find(|record| is_of_type(record, RecordType::Cname));
    let wildcard = || name.ancestry().skip(1).find_map(|domain| exact(&format!("*.{domain}")));
    if !table.serves(RecordType::Cname) {
        return None;
    } else if !in_zone {
        return exact(name);
    }
    let has_data = table.named(name).any(|record| !is_of_type(record, RecordType::Cname) && record.typo.is_none());
    let is_apex = table.zones.iter().any(|zone| zone.value == *name);
    if has_data || is_apex { None } else { exact(name).or_else(wildcard) }
}

pub(super) fn found(records: Vec<&Record>) -> Outcome<'_> {
    match records.iter().find(|record| matches!(record.data, RecordData::Unknown(_))) {
        Some(record) => hidden(record.data_span, format!("the files do not say where {} leads", record.name)),
        None => Outcome::Found(records),
    }
}

fn hidden<'a>(span: Span, reason: String) -> Outcome<'a> {
    Outcome::Hidden(Gap { span, reason })
}

fn generated<'a>(table: &Table, name: &Name, record_type: RecordType) -> Option<Outcome<'a>> {
    let covers = |generated: &&Generated| match record_type {
        RecordType::Ptr => name.reversed_address().is_some_and(|address| generated.addresses.contains(&address)),
        RecordType::A | RecordType::Aaaa => {
            let is_numeral = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
            name.parent() == Some(&generated.domain)
                && name.first_label().strip_prefix(&generated.prefix).is_some_and(is_numeral)
        }
        RecordType::Srv | RecordType::Cname => false,
    };
    let generated = table.generated.iter().find(covers)?;
    Some(hidden(generated.span, format!("the server makes up names under {}", generated.domain)))
}

fn by_rules<'a>(server: &NameServer, table: &'a Table, name: &Name, record_type: RecordType) -> Outcome<'a> {
    for rules in table.rules_over(name) {
        let (mut records, mut local, mut forwarded) = (Vec::new(), None, None);
        for rule in rules.iter().rev() {
            match *rule {
                Rule::Answer(index) => {
                    records.extend(Some(table.record(index)).filter(|it| is_of_type(it, record_type)))
                }
                Rule::Local(span) => local = Some(Outcome::Absent(span)),
                Rule::Forward(span) => forwarded = forwarded.or(Some(Outcome::Forwarded(span))),
                Rule::ForwardUnlisted(span) if table.named(name).next().is_some() => {
                    local = Some(Outcome::Absent(span))
                }
                Rule::ForwardAsUsual(span) | Rule::ForwardUnlisted(span) => forwarded = Some(as_usual(table, span)),
            }
        }
        // The null address is given only for want of a real one.
        let is_null = |record: &&Record| record.address().is_some_and(|address| address.is_unspecified());
        if !records.iter().all(is_null) {
            records.retain(|record| !is_null(record));
        }
        if !records.is_empty() {
            return found(records);
        }
        // Releases differ on a domain that is both local and forwarded, so it proves no absence.
        if let Some(outcome) = forwarded.or(local) {
            return outcome;
        }
    }
    let kept_back = match record_type {
        RecordType::Ptr => table.keeps_private_addresses.filter(|_| name.reversed_address().is_some_and(is_private)),
        RecordType::A | RecordType::Aaaa => table.keeps_plain_names.filter(|_| !name.contains('.')),
        RecordType::Srv | RecordType::Cname => None,
    };
    kept_back.map_or_else(|| as_usual(table, server.span), Outcome::Absent)
}

fn as_usual<'a>(table: &Table, span: Span) -> Outcome<'a> {
    table.isolated.map_or(Outcome::Forwarded(span), Outcome::Absent)
}

fn is_private(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(v4) => v4.is_private() || v4.is_loopback() || v4.is_link_local() || v4.is_documentation(),
        IpAddr::V6(v6) => {
            v6.is_loopback() || matches!(v6.segments(), [0xFD00..=0xFDFF | 0xFE80..=0xFEBF, ..] | [0x2001, 0xDB8, ..])
        }
    }
}
