//! The DNS objects of an export, and the view that the nodes are likeliest to get.

use std::net::IpAddr;

use ipnetwork::IpNetwork;
use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{Field, Kind, Object};
use crate::dialects::dns::bind::record;
use crate::dialects::dns::exported::{Holdings, cluster_domains, record_data};
use crate::finding::Defect;
use crate::site::dns::{Provenance, Record, RecordData, RecordType, Typo};
use crate::site::{Flaw, FlawKind, Gap, Name};
use crate::source::{SortOn, Span, Spanned, placeholder};

#[derive(Default)]
pub(super) struct Names<'a> {
    pub entries: Vec<Entry<'a>>,
    zones: Vec<ListedZone<'a>>,
    hosts: FxHashMap<(Name, &'a str), Host>,
    /// The shared records that may be one of a cluster's names.
    shared: Vec<Span>,
    /// Each with its host's name and view.
    host_addresses: Vec<(Spanned<Name>, &'a str, Spanned<IpAddr>)>,
}

pub(super) struct Entry<'a> {
    pub record: Record,
    view: &'a str,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Served,
    Disabled,
    NotForDns,
}

struct Host {
    state: State,
    addresses: Vec<IpAddr>,
}

struct ListedZone<'a> {
    kind: Kind,
    origin: Spanned<Name>,
    view: &'a str,
    is_disabled: bool,
}

impl<'a> Names<'a> {
    pub fn read(&mut self, object: &Object<'_, 'a>, defects: &mut Vec<Defect>) {
        let (file, view) = (object.file, object.view(Field::View));
        let state = if object.is(Field::Disabled, "true") { State::Disabled } else { State::Served };
        let mut address = || object.address(object.get(Field::Address)?, defects);
        let owner = match object.kind {
            Kind::Pointer => address().map(|own| own.map(Name::reverse)).or_else(|| object.name(Field::Fqdn)),
            Kind::Shared => {
                let name = object
                    .name(Field::Label)
                    .filter(|name| name.value.starts_with(['*', 'a']) && name.value.contains("ap"));
                return self.shared.extend(name.map(|name| name.span));
            }
            _ => object.name(Field::Fqdn),
        };
        let Some(owner) = owner else { return };
        let (of, fields): (_, &[Field]) = match object.kind {
            Kind::A => (RecordType::A, &[Field::Address]),
            Kind::Aaaa => (RecordType::Aaaa, &[Field::Address]),
            Kind::Alias => (RecordType::Cname, &[Field::Target]),
            Kind::Pointer => (RecordType::Ptr, &[Field::Target]),
            Kind::Service => (RecordType::Srv, &[Field::Priority, Field::Weight, Field::Port, Field::Target]),
            Kind::Host => return self.read_host(object, owner, state, defects),
            Kind::HostAddress => return self.host_addresses.extend(address().map(|own| (owner, view, own))),
            Kind::Zone | Kind::OtherZone | Kind::Unread => {
                let (kind, is_disabled) = (object.kind, state == State::Disabled);
                let origins = object.list(Field::Fqdn).map(|text| file.span_of(text).holding(zone_name(text)));
                return self.zones.extend(origins.map(|origin| ListedZone { kind, origin, view, is_disabled }));
            }
            Kind::Shared | Kind::Network | Kind::Range | Kind::FixedAddress => return,
        };
        let words: Vec<&str> = fields.iter().filter_map(|&field| object.get(field)).collect();
        let Some(&last) = words.last() else { return };
        let name = |text: &str| (!placeholder::is_marked(text)).then(|| Name::new(text));
        let data = record_data(of, &words, name).or_else(|| match of {
            RecordType::A => object.refuse(last, "an IPv4 address", defects),
            RecordType::Aaaa => object.refuse(last, "an IPv6 address", defects),
            _ => None,
        });
        let record = record(&owner.value, data.unwrap_or(RecordData::Unknown(of)), owner.span, file.span_of(last));
        if let Some(address) = record.address().filter(|_| object.is(Field::CreatePtr, "true")) {
            self.add_pointer(&owner, record.data_span.holding(address), view, state);
        }
        self.entries.push(Entry { record, view, state });
    }

    fn read_host(&mut self, object: &Object<'_, 'a>, name: Spanned<Name>, state: State, defects: &mut Vec<Defect>) {
        let view = object.view(Field::View);
        let state = if object.is(Field::ForDns, "false") { State::NotForDns } else { state };
        let mut addresses = Vec::new();
        for text in object.list(Field::Addresses).chain(object.list(Field::Ipv6Addresses)) {
            let Some(address) = object.address(text, defects) else {
                let record =
                    record(&name.value, RecordData::Unknown(RecordType::A), name.span, object.file.span_of(text));
                self.entries.push(Entry { record, view, state });
                continue;
            };
            self.add_host_address(&name, address, view, state);
            addresses.push(address.value);
        }
        for alias in object.list(Field::Aliases) {
            let data = RecordData::Alias(name.value.clone());
            let record = record(&Name::new(alias), data, object.file.span_of(alias), name.span);
            self.entries.push(Entry { record, view, state });
        }
        self.hosts.insert((name.value, view), Host { state, addresses });
    }

    fn add_host_address(&mut self, name: &Spanned<Name>, address: Spanned<IpAddr>, view: &'a str, state: State) {
        let record = record(&name.value, RecordData::Address(address.value), name.span, address.span);
        self.entries.push(Entry { record, view, state });
        self.add_pointer(name, address, view, state);
    }

    fn add_pointer(&mut self, name: &Spanned<Name>, address: Spanned<IpAddr>, view: &'a str, state: State) {
        if !name.value.starts_with('*') && state == State::Served {
            let data = RecordData::Pointer(name.value.clone());
            let written = Record::written(Name::reverse(address.value), data, address.span, name.span);
            self.entries.push(Entry { record: Record { provenance: Provenance::Implied, ..written }, view, state });
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.zones.extend(other.zones);
        self.shared.extend(other.shared);
        self.hosts.extend(other.hosts);
        self.host_addresses.extend(other.host_addresses);
    }

    /// None if no `hostrecord` row has this name.
    pub fn is_host_disabled(&self, name: &Name, view: &'a str) -> Option<bool> {
        self.hosts.get(&(name.clone(), view)).map(|host| host.state == State::Disabled)
    }

    /// The records as the nodes get them. `near` has the domains of the clusters that are declared nearby.
    pub fn into_holdings(mut self, near: &[&Name]) -> (Holdings, Vec<(IpAddr, Name)>) {
        for (name, view, address) in std::mem::take(&mut self.host_addresses) {
            let host = self.hosts.get(&(name.value.clone(), view));
            if let Some(host) = host.filter(|host| !host.addresses.iter().take(64).any(|own| *own == address.value)) {
                self.add_host_address(&name, address, view, host.state);
            }
        }
        let clusters = cluster_domains(self.entries.iter().map(|entry| &entry.record), near);
        let domains: FxHashMap<&str, &Name> = clusters.iter().map(|(domain, _)| (&**domain, domain)).collect();
        let cluster_of = |name: &Name| name.ancestry().find_map(|domain| domains.get(domain).copied());
        let owners: Vec<Option<&Name>> = self.entries.iter().map(|entry| cluster_of(&entry.record.name)).collect();
        let served = || self.entries.iter().zip(&owners).filter(|(entry, _)| entry.state == State::Served);
        let views = likeliest_views(
            served().filter(|(_, own)| own.is_some() || domains.is_empty()).map(|(it, own)| (*own, it.view)),
        );
        let used: FxHashSet<&str> = views.values().copied().collect();
        let is_seen = |view: &str, cluster: Option<&Name>| match cluster.and_then(|own| views.get(&Some(own))) {
            Some(own) => *own == view,
            None => used.is_empty() || used.contains(view),
        };

        let mut holdings = Holdings::default();
        let zones = || self.zones.iter().filter(|zone| is_seen(zone.view, None));
        for zone in zones().filter(|zone| zone.kind == Kind::Zone) {
            holdings.declare(&zone.origin.value, zone.origin.span);
        }
        let closed = zones().filter(|zone| zone.kind == Kind::Zone && zone.is_disabled);
        let closed: FxHashSet<usize> = closed.filter_map(|zone| holdings.zone_of(&zone.origin.value)).collect();
        clusters.iter().for_each(|(domain, span)| holdings.presume(domain, *span));
        for ((domain, _), &span) in clusters.iter().zip(self.shared.iter().cycle()) {
            holdings.hide(domain, Gap { span, reason: "shared records are not read".to_owned() });
        }
        // Whoever exports a cluster's PTR records exports all of them.
        for Entry { record, .. } in served().map(|(entry, _)| entry) {
            if let (RecordData::Pointer(target), Provenance::Written) = (&record.data, record.provenance)
                && let Some(network) = record.name.parent().filter(|_| cluster_of(target).is_some())
            {
                holdings.presume(&Name::new(network), record.span);
            }
        }
        for zone in self.zones.iter().filter(|zone| !zone.is_disabled) {
            let Spanned { value: name, span } = &zone.origin;
            match zone.kind {
                Kind::OtherZone if is_seen(zone.view, None) => holdings.hand_on(name.clone(), *span),
                Kind::Unread => holdings.hide(
                    name,
                    Gap { span: *span, reason: format!("Infoblox answers for {name} in a way that is not read") },
                ),
                _ => {}
            }
        }

        let own_served = served().filter(|(entry, own)| own.is_some() && is_seen(entry.view, **own));
        let answered: FxHashSet<Name> = own_served.map(|(entry, _)| entry.record.owner()).collect();
        let mut cluster_addresses = Vec::new();
        for (Entry { mut record, view, state }, cluster) in self.entries.into_iter().zip(owners) {
            let is_closed = !closed.is_empty() && holdings.zone_of(&record.name).is_some_and(|it| closed.contains(&it));
            let flaw = match state {
                State::Disabled => Some(void("the record is disabled", "Enable it.")),
                State::NotForDns => {
                    Some(void("the host is not configured for DNS", "Set `configure_for_dns` to True."))
                }
                State::Served if is_closed => Some(void("its zone is disabled", "Enable the zone.")),
                State::Served if is_seen(view, cluster) => None,
                State::Served => {
                    let own = views.get(&cluster).copied().unwrap_or_default();
                    let reason = format!("this is in the view {view}, and the cluster's other names are in {own}");
                    Some(Flaw::new(FlawKind::WrongZone, reason, format!("Add the record to the view {own}.")))
                }
            };
            cluster_addresses.extend(record.address().zip(cluster.cloned()));
            match flaw {
                None => holdings.add(record),
                // It stays only to explain why one of a cluster's names is missing.
                Some(flaw) if cluster.is_some() && (is_closed || !answered.contains(&record.owner())) => {
                    record.typo = Some(Box::new(Typo::of_owner(record.owner(), flaw)));
                    holdings.add(record);
                }
                Some(_) => {}
            }
        }
        (holdings, cluster_addresses)
    }
}

fn void(reason: &str, remedy: &str) -> Flaw {
    Flaw::new(FlawKind::SkippedLine, reason, remedy)
}

/// For each cluster, the view that holds the most of what is its own. Of two equal ones, an internal one wins.
pub(super) fn likeliest_views<'n, 'a>(
    votes: impl Iterator<Item = (Option<&'n Name>, &'a str)>,
) -> FxHashMap<Option<&'n Name>, &'a str> {
    let mut counts = FxHashMap::<_, usize>::default();
    votes.for_each(|vote| *counts.entry(vote).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    let is_inside = |view: &str| ["intern", "inside", "priv"].iter().any(|word| view.to_lowercase().contains(word));
    counts.sort_on(|&((_, view), count)| (count, is_inside(view), view == "default", view));
    counts.into_iter().map(|(vote, _)| vote).collect()
}

/// A reverse zone is written as its network.
fn zone_name(text: &str) -> Name {
    let reverse = |network: IpNetwork| {
        let (bits, label) = if network.is_ipv4() { (32, 8) } else { (128, 4) };
        let left_out = usize::from(bits - network.prefix()) / label;
        Name::reverse(network.ip()).ancestry().nth(left_out).map(Name::new)
    };
    text.parse().ok().and_then(reverse).unwrap_or_else(|| Name::new(text))
}
