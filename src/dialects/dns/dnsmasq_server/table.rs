//! The records that dnsmasq derives once it has read everything.

use std::mem::take;
use std::net::IpAddr;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::dns::Dns;
use crate::dialects::dns::records::placeholder_gap;
use crate::finding::Defect;
use crate::site::dns::table::Table;
use crate::site::dns::{Provenance, Record, RecordData, RecordType, Typo};
use crate::site::{Flaw, FlawKind, Name};
use crate::source::Spanned;

/// Aliases that are given twice, or that lead back to themselves.
pub fn alias_clashes(dns: &Dns) -> Vec<Defect> {
    let mut defects = Vec::new();
    let mut by_name = FxHashMap::<&Name, &Record>::default();
    for alias in &dns.aliases {
        if let Some(first) = by_name.insert(&alias.name, alias) {
            let message = format!("{} is an alias twice", alias.name);
            let defect = Defect::of("dnsmasq/duplicate-cname", message, alias.span, "again here");
            let help = "dnsmasq would stop with `duplicate CNAME`. Keep one of the two.";
            defects.push(defect.label(first.span, "first here").help(help));
        }
    }
    let mut reached_from = FxHashMap::<&Name, usize>::default();
    for (start, alias) in dns.aliases.iter().enumerate() {
        for step in std::iter::successors(Some(alias), |alias| by_name.get(alias.target()?).copied()) {
            let Some(earlier) = reached_from.insert(&step.name, start) else { continue };
            if earlier == start {
                let message = format!("the alias {} leads back to itself", step.name);
                let defect = Defect::of("dnsmasq/cname-loop", message, step.span, "a loop");
                defects.push(defect.help("dnsmasq would stop with `CNAME loop`. Point it at a `host-record`."));
            }
            break;
        }
    }
    defects
}

/// Puts into the table everything that depends on `domain`, or on the order of the sources.
pub fn add_hosts(dns: &mut Dns) {
    let mut hosts = take(&mut dns.host_records);
    for record in take(&mut dns.hosts) {
        if dns.expands_hosts && !record.name.contains('.') {
            hosts.extend(qualified(dns, &record));
        }
        hosts.push(record);
    }
    // Most bring a pointer.
    dns.table.reserve(2 * hosts.len());
    let mut seen = FxHashSet::with_capacity_and_hasher(hosts.len(), FxBuildHasher);
    for record in hosts {
        let address = record.address();
        if address.is_none_or(|address| seen.insert((record.name.clone(), address))) {
            let pointer = pointer(&dns.table, &record, Provenance::Implied);
            dns.table.add(record);
            pointer.into_iter().for_each(|pointer| dns.table.add(pointer));
        }
    }
    for service in take(&mut dns.services) {
        let is_bare = service.name.split('.').count() == 2;
        let qualified = is_bare.then(|| qualified(dns, &service)).flatten();
        dns.table.add(qualified.unwrap_or(service));
    }
    for alias in take(&mut dns.aliases) {
        let in_zone = |domain: &Name| dns.table.zones.iter().any(|zone| domain.is_within(&zone.value));
        match alias.name.strip_prefix("*.").map(Name::new).filter(in_zone) {
            Some(name) => dns.table.add(Record { name, wildcard: true, typo: None, ..alias }),
            None => dns.table.add(alias),
        }
    }
}

/// Adds the names that a client has while it holds its lease. Those of hosts files come first.
pub fn add_lease(dns: &mut Dns, written: Spanned<&str>, address: Spanned<IpAddr>) {
    let written = written.map(Name::new);
    let (name, data) = (Name::new(written.value.first_label()), RecordData::Address(address.value));
    let plain = Record { provenance: Provenance::Leased, ..Record::written(name, data, written.span, address.span) };
    let mut records: Vec<Record> = qualified(dns, &plain).into_iter().chain([plain]).collect();
    if let Some(domain) = written.value.parent().filter(|_| records[0].name != written.value) {
        let reason = format!("dnsmasq drops {domain} from a leased name, since `domain=` does not name it");
        let remedy = format!("Write `domain={domain}`, or give the name a `host-record`.");
        let flaw = Flaw::new(FlawKind::DroppedDomain, reason, remedy);
        let is_served = dns.table.named(&written.value).next().is_some();
        records[0].typo = (!is_served).then(|| Box::new(Typo::of_owner(written.value.clone(), flaw)));
    }
    let family = Some(RecordType::of_address(address.value));
    for record in records {
        let is_taken = |other: &Record| other.data.record_type() == family || other.target().is_some();
        if !dns.table.named(&record.name).any(is_taken) {
            let pointer = pointer(&dns.table, &record, Provenance::Leased);
            dns.table.add(record);
            pointer.into_iter().for_each(|pointer| dns.table.add(pointer));
        }
    }
}

/// The record under the server's domain, if it has one that we know.
fn qualified(dns: &mut Dns, record: &Record) -> Option<Record> {
    let domain = dns.domain_of(record.address())?.clone();
    let Some(suffix) = domain.value else {
        dns.gaps.push(placeholder_gap(domain.span));
        return None;
    };
    let typo = record.typo.clone().map(|typo| Box::new(Typo { meant: suffix.child(&typo.meant), ..*typo }));
    Some(Record { name: suffix.child(&record.name), typo, ..record.clone() })
}

/// The PTR that an address record brings, unless the address already has one.
fn pointer(table: &Table, record: &Record, provenance: Provenance) -> Option<Record> {
    let name = Name::reverse(record.address()?);
    let is_free = table.named(&name).all(|other| other.data.record_type() != Some(RecordType::Ptr));
    let data = RecordData::Pointer(record.name.clone());
    is_free.then(|| Record { provenance, ..Record::written(name, data, record.data_span, record.span) })
}
