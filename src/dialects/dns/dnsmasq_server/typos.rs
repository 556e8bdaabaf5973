//! Records that dnsmasq accepts and that do not say what their author meant.

use std::net::{IpAddr, Ipv4Addr};

use super::dns::Dns;
use crate::finding::Repair;
use crate::site::dns::table::{Rule, Table};
use crate::site::dns::{Part, Provenance, Record, RecordData, Typo};
use crate::site::{Flaw, FlawKind, Name};
use crate::source::Span;

pub fn mark(dns: &mut Dns, clusters: &[&Name]) {
    let typo_of = |record: &Record| {
        unreversed(&dns.table, record)
            .or_else(|| doubled_ending(record, clusters))
            .or_else(|| unfollowed_alias(&dns.table, record))
            .or_else(|| unqualified(dns, record, clusters))
    };
    let written =
        dns.table.records().enumerate().filter(|(_, it)| it.typo.is_none() && it.provenance == Provenance::Written);
    let typos: Vec<(usize, Typo)> = written.filter_map(|(index, record)| Some((index, typo_of(record)?))).collect();
    for (index, typo) in typos {
        dns.table.record_mut(index).typo = Some(Box::new(typo));
    }
}

fn rewritten(kind: FlawKind, part: Part, span: Span, meant: Name, reason: String) -> Typo {
    let repair = Some(Repair::Replace { span, text: meant.to_string() });
    Typo { part, flaw: Flaw::new(kind, reason, format!("Write `{meant}`.")).repair(repair), meant }
}

/// The address records that the domain-wide rules hold for a name.
fn by_rule<'t>(table: &'t Table, name: &'t str) -> impl Iterator<Item = &'t Record> {
    let answer = |rule: &Rule| if let Rule::Answer(index) = *rule { Some(table.record(index)) } else { None };
    table.rules_over(name).flatten().filter_map(answer)
}

fn unreversed(table: &Table, record: &Record) -> Option<Typo> {
    let RecordData::Pointer(target) = &record.data else { return None };
    let (meant, reason) = match record.name.strip_suffix(".in-addr.arpa") {
        None => {
            let written: IpAddr = record.name.parse().ok()?;
            (written, "`ptr-record` takes the reverse name, not the address".to_owned())
        }
        Some(octets) => {
            let written: Ipv4Addr = octets.parse().ok()?;
            let served = Ipv4Addr::from_bits(written.to_bits().swap_bytes());
            let leads_to = |address: Ipv4Addr| {
                table.named(target).chain(by_rule(table, target)).any(|it| it.address() == Some(address.into()))
            };
            if leads_to(served) || !(leads_to(written) || (written.is_private() && !served.is_private())) {
                return None;
            }
            (written.into(), format!("the octets are not reversed, so this answers for {served}"))
        }
    };
    Some(rewritten(FlawKind::UnreversedAddress, Part::Owner, record.span, Name::reverse(meant), reason))
}

/// `api.lab.example.com.com`, where the cluster is `lab.example.com`.
fn doubled_ending(record: &Record, clusters: &[&Name]) -> Option<Typo> {
    let in_part = |part: Part, name: &Name, span: Span| {
        let mut endings = clusters.iter().flat_map(|cluster| cluster.ancestry().map(move |ending| (cluster, ending)));
        endings.find_map(|(cluster, ending)| {
            let meant = name.strip_suffix(ending)?.strip_suffix('.').filter(|rest| rest.ends_with(&***cluster))?;
            let reason = format!("the name ends in `.{ending}` twice");
            let mut typo = rewritten(FlawKind::DoubledEnding, part, span.part(0..name.len()), Name::new(meant), reason);
            // The name may be put together from parts, of which the span holds only one.
            typo.flaw.repair.take_if(|_| record.wildcard || span.range().len() < name.len());
            if record.wildcard {
                typo.meant = if typo.meant.first_label() == "apps" { typo.meant.child("*") } else { typo.meant };
            }
            Some(typo)
        })
    };
    in_part(Part::Owner, &record.name, record.span)
        .or_else(|| in_part(Part::Target, record.target()?, record.data_span))
}

fn unfollowed_alias(table: &Table, record: &Record) -> Option<Typo> {
    let RecordData::Alias(target) = &record.data else { return None };
    if table.named(target).any(|other| other.data != RecordData::Other) {
        return None;
    }
    let flaw = match by_rule(table, target).find_map(Record::address) {
        Some(address) => Flaw::new(
            FlawKind::UnfollowedAlias,
            format!("`cname` is not followed to {target}, which only `address=` gives"),
            format!("Write `host-record={},{address}` instead.", record.name),
        ),
        None => Flaw::new(
            FlawKind::UnfollowedAlias,
            format!("`cname` is followed only to dnsmasq's own hosts, and {target} is not one"),
            format!("Give {target} a `host-record`, or write one for {} instead.", record.name),
        ),
    };
    Some(Typo { part: Part::Target, meant: target.clone(), flaw })
}

/// A name that lacks the server's domain, with which it would be one of a cluster's.
fn unqualified(dns: &Dns, record: &Record, clusters: &[&Name]) -> Option<Typo> {
    let address = record.address().filter(|address| !address.is_loopback() && !record.wildcard)?;
    let domain = dns.domain_of(Some(address))?.value.as_ref().filter(|domain| !record.name.is_within(domain))?;
    let is_plain = !record.name.contains('.');
    let meant = domain.child(&record.name);
    let is_the_clusters = clusters.iter().any(|cluster| meant.parent() == Some(cluster));
    if !is_the_clusters || dns.table.named(&meant).chain(by_rule(&dns.table, &meant)).next().is_some() {
        return None;
    }
    let reason = if is_plain {
        format!("{domain} is appended only in hosts files, and only with `expand-hosts`")
    } else {
        format!("{domain} is never appended to a name that holds a dot")
    };
    Some(rewritten(FlawKind::MissingDomain, Part::Owner, record.span, meant, reason))
}
