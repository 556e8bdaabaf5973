//! Host overrides: the names that either of a firewall's name servers is told to answer for.

use rustc_hash::FxHashMap;

use super::backup::{Backup, Product};
use super::element::Element;
use crate::dialects::dns::records::{address_data, flawed};
use crate::dialects::dns::{dnsmasq_server, unbound};
use crate::dialects::repair::Plan;
use crate::finding::NewRecord;
use crate::site::dhcp::SilencedNames;
use crate::site::dns::{Record, RecordData};
use crate::site::{Flaw, FlawKind, Name};
use crate::source::{File, SortOn, Span, Spanned, placeholder};

pub(super) struct Override {
    /// One that is switched off has no data, and a typo that says so.
    pub record: Record,
    pub may_give_pointer: bool,
    /// A `*` at its start is the whole host, which OPNsense takes for a wildcard.
    pub is_starred: bool,
}

impl Override {
    pub fn new(name: Spanned<Name>, address: Spanned<&str>, may_give_pointer: bool) -> Self {
        let data = address_data(address.value.trim().parse().ok());
        let record = Record::written(name.value, data, name.span, address.span);
        let is_unknown = record.address().is_some() || placeholder::is_unknown(address.value);
        let this = Self { record, may_give_pointer, is_starred: false };
        let reason = format!("`{}` is not an address, so the entry gives none", address.value);
        if is_unknown { this } else { this.dropped(FlawKind::MalformedAddress, reason, "Correct the address.") }
    }

    pub fn dropped(self, kind: FlawKind, reason: String, remedy: &str) -> Self {
        let record = flawed(Record { data: RecordData::Other, ..self.record }, Flaw::new(kind, reason, remedy));
        Self { record, ..self }
    }
}

/// The name that two settings give. One that an alias leaves empty may be that of its `parent`.
fn name_of(item: Element<'_>, host: &str, parent: Option<Element<'_>>) -> Option<Spanned<Name>> {
    let part = |path| item.get(path).or_else(|| Some(item.place_of(path).holding(parent?.get(path)?.value)));
    match (part(host), part("domain")) {
        (Some(host), Some(domain)) => {
            Some(host.span.to(domain.span).holding(Name::new(domain.value).child(host.value)))
        }
        (host, domain) => host.or(domain).map(|name| name.map(Name::new)),
    }
}

/// The `hosts` of a section, as pfSense, older versions of OPNsense, and the dnsmasq of newer ones keep them.
pub(super) fn listed(section: Element<'_>) -> Vec<Override> {
    let mut all = Vec::new();
    for host in section.all("hosts").filter(|host| matches!(host.text("rr"), "" | "A" | "AAAA")) {
        let Some(addresses) = host.get("ip") else { continue };
        let aliases = host.all("aliases/item").filter_map(|alias| name_of(alias, "host", None));
        let complete = host
            .get("aliases")
            .into_iter()
            .flat_map(|it| it.value.split(',').map(move |name| it.span.holding(Name::new(name))));
        for name in name_of(host, "host", None).into_iter().chain(aliases).chain(complete) {
            let each = addresses.value.split(',').take(MOST_ADDRESSES).map(|address| addresses.span.holding(address));
            let is_starred = !host.text("host").starts_with("*.");
            all.extend(each.map(|address| Override { is_starred, ..Override::new(name.clone(), address, true) }));
        }
    }
    all
}

/// Each alias has all of them, so that a long list would multiply a small file.
const MOST_ADDRESSES: usize = 64;

/// Those of OPNsense's `unboundplus`.
pub(super) fn modelled(section: Element<'_>) -> Vec<Override> {
    let mut aliases = FxHashMap::<&str, Vec<Element<'_>>>::default();
    section.all("aliases/alias").for_each(|alias| aliases.entry(alias.text("host")).or_default().push(alias));
    let mut all = Vec::new();
    let hosts = section.at("hosts").into_iter().flat_map(|hosts| hosts.all("host"));
    for host in hosts.filter(|host| matches!(host.text("rr"), "" | "A" | "AAAA")) {
        let Some(address) = host.get("server") else { continue };
        let own = aliases.remove(host.uuid()).into_iter().flatten().map(|alias| (alias, Some(host)));
        for (item, parent) in std::iter::once((host, None)).chain(own) {
            let Some(name) = name_of(item, "hostname", parent) else { continue };
            let may_give_pointer = parent.is_none() && host.says("addptr", "0").is_none();
            let off = item.says("enabled", "0").or(host.says("enabled", "0"));
            let entry = Override::new(off.unwrap_or(name.span).holding(name.value), address, may_give_pointer);
            let entry = Override { is_starred: !item.text("hostname").starts_with("*."), ..entry };
            let reason = format!("the override for {} is switched off here", entry.record.name);
            all.push(if off.is_some() { entry.dropped(FlawKind::SkippedLine, reason, "Enable it.") } else { entry });
        }
    }
    let mut orphans: Vec<Element<'_>> = aliases.into_values().flatten().collect();
    orphans.sort_on(|alias| alias.span());
    for (alias, name) in orphans.into_iter().filter_map(|alias| Some((alias, name_of(alias, "hostname", None)?))) {
        let place = alias.place_of("host");
        let entry = Override::new(place.holding(name.value), place.holding(""), false);
        let reason = format!("the alias {} belongs to no host override with an address", entry.record.name);
        all.push(entry.dropped(FlawKind::SkippedLine, reason, "Choose its host override again."));
    }
    all
}

/// The overrides of a firewall on which neither name server is enabled.
pub(super) fn silenced(backup: Backup<'_>) -> Option<SilencedNames> {
    backup.resolver().or(backup.forwarder()).is_none().then_some(())?;
    let sections = [("OPNsense/unboundplus", "general/enabled"), ("unbound", "enable"), ("dnsmasq", "enable")];
    sections.into_iter().find_map(|(path, switch)| {
        let section = backup.root.at(path)?;
        let all = if switch == "enable" { listed(section) } else { modelled(section) };
        let names: Vec<_> = all.into_iter().map(|it| it.record.span.holding(it.record.name)).collect();
        (!names.is_empty()).then(|| SilencedNames { setting: section.place_of(switch), names })
    })
}

/// The names of static leases, which a name server may be told to register. `domain` is that of each one's network.
pub(super) fn of_lease(
    backup: Backup<'_>,
    name: Spanned<&str>,
    domain: Option<Spanned<&str>>,
    address: Spanned<&str>,
) -> Override {
    let domain = domain.map_or(backup.root.text("system/domain"), |domain| domain.value);
    Override::new(name.map(|name| Name::new(domain).child(name)), address, true)
}

/// In OPNsense, marks an override whose host is more than the `*`.
pub(super) fn literal_star(record: Record) -> Record {
    let remedy = format!("Write `*` as the host, and {} as the domain.", record.name.parent().unwrap_or_default());
    flawed(record, Flaw::new(FlawKind::LiteralWildcard, "only a host that is `*` alone is a wildcard", remedy))
}

/// What to enter in the firewall's forms.
pub(super) fn add(file: &File, product: Option<Product>, beside: Span, record: &NewRecord) -> Plan {
    let before = &file.text[file.clamp(0..beside.end())];
    let is_forwarder = before.rfind("<dnsmasq") > before.rfind("</dnsmasq");
    let entry = |host: &str, domain: &str, address| vec![format!("host {host}, domain {domain}, address {address}")];
    let (what, lines) = match record {
        NewRecord::Address { name, address } | NewRecord::Pointer { address, name } => {
            let (host, domain) = name.split_once('.').unwrap_or((name, ""));
            ("a host override", entry(host, domain, address))
        }
        NewRecord::Wildcard { domain, address } if product == Some(Product::OpnSense) => {
            ("a host override", entry("*", domain, address))
        }
        _ if is_forwarder => ("to the custom options of the DNS forwarder", vec![dnsmasq_server::setting_for(record)]),
        _ => (
            "to the custom options of the DNS resolver",
            [vec!["server:".to_owned()], unbound::lines_for(record)].concat(),
        ),
    };
    Plan { instruction: format!("Add {what}:"), lines, edits: Vec::new() }
}
