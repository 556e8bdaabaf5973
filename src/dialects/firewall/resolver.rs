//! The firewall's Unbound, as `unbound.inc` of each product configures it.

use std::net::IpAddr;

use indexmap::IndexSet;
use ipnetwork::IpNetwork;
use rustc_hash::FxHashSet;

use super::backup::{Backup, Product};
use super::element::Element;
use super::leases;
use super::overrides::{self, Override};
use crate::dialects::dns::records::{implied_pointer, placeholder_gap};
use crate::dialects::dns::unbound::Reader;
use crate::dialects::{Document, Inputs};
use crate::site::dns::RecordData;
use crate::site::{FlawKind, Gap, Name};
use crate::source::{Origin, Spanned, placeholder};

const MODELLED: &str = "OPNsense/unboundplus";

/// The entries of the section that pfSense has, and that OPNsense once had.
fn entries<'a>(backup: Backup<'a>, name: &'static str) -> impl Iterator<Item = Element<'a>> {
    backup.root.at("unbound").into_iter().flat_map(move |section| section.all(name))
}

/// Whether it passes some domain on to this port of the firewall itself.
pub(super) fn forwards_to(backup: Backup<'_>, port: &str) -> bool {
    let mut modelled = backup.root.all("OPNsense/unboundplus/dots/dot").filter(|it| it.says("enabled", "1").is_some());
    modelled.any(|forward| forward.text("port") == port)
        || entries(backup, "domainoverrides").any(|it| it.text("ip").ends_with(&format!("@{port}")))
}

pub(super) fn read<'a>(backup: Backup<'a>, inputs: &Inputs<'a>, document: &mut Document) {
    let Some(general) = backup.resolver() else { return };
    let (root, mut reader) = (backup.root, Reader::new(backup.root.file, document.kind(), inputs));
    (reader.span, reader.is_whole) = (general.span(), true);
    if let Some(domain) = root.get("system/domain") {
        let kind = general.get("system_domain_local_zone_type").or(general.get("local_zone_type"));
        let kind = kind.unwrap_or(domain.span.holding("transparent"));
        reader.local.zone_of_type(kind.span.holding(domain.value), kind.value);
    }
    let listed = root.at("unbound").map(overrides::listed).unwrap_or_default();
    let modelled = root.at(MODELLED).map(overrides::modelled).unwrap_or_default();
    let is_registered = backup.is_on(general, "regdhcpstatic") || leases::are_registered_by_kea(backup);
    let mut leased = leases::names(backup);
    if !is_registered {
        let overridden: FxHashSet<&Name> = listed.iter().chain(&modelled).map(|it| &it.record.name).collect();
        let unregistered = leased.drain(..).filter(|it| !overridden.contains(&it.record.name));
        let reason = "a static lease is in DNS only if the resolver is set to register it (`regdhcpstatic`)";
        let remedy = "Turn that setting on, or add a host override.";
        reader
            .local
            .unserved
            .extend(unregistered.map(|it| it.dropped(FlawKind::SkippedLine, reason.to_owned(), remedy).record));
    }
    let mut named = FxHashSet::default();
    let ordered =
        if backup.product == Product::PfSense { [leased, listed, modelled] } else { [listed, modelled, leased] };
    for Override { mut record, may_give_pointer, is_starred } in ordered.into_iter().flatten() {
        let domain = record.name.strip_prefix("*.").map(Name::new).filter(|_| backup.product == Product::OpnSense);
        if placeholder::is_unknown(&record.name) {
            reader.gaps.push(placeholder_gap(record.span));
            continue;
        } else if record.data == RecordData::Other {
            reader.local.unserved.push(record);
            continue;
        } else if domain.is_some() && !is_starred {
            record = overrides::literal_star(record);
        } else if let Some(domain) = domain {
            reader.local.zone_of_type(record.span.holding(&domain), "redirect");
            record.name = domain;
        } else if record.address().is_some_and(|address| may_give_pointer && named.insert(address)) {
            reader.local.records.extend(implied_pointer(&record));
        }
        reader.local.records.push(record);
    }
    let forwarded = entries(backup, "domainoverrides").chain(root.all("OPNsense/unboundplus/dots/dot"));
    let forwarded: Vec<_> = forwarded.chain(root.all("OPNsense/unboundplus/domains/domain")).collect();
    for domain in forwarded.iter().filter_map(|it| it.get("domain")).filter(|it| it.value.contains(".arpa")) {
        reader.local.zone_of_type(domain, "typetransparent");
    }
    clients(backup, general, &mut reader);
    match backup.custom_options(root.at("unbound")) {
        Some(Spanned { value: Some(text), span }) => {
            // They follow the forward zones, and so stand in the last of them.
            let is_after_zone =
                backup.product == Product::PfSense && (!forwarded.is_empty() || backup.is_on(general, "forwarding"));
            let file = backup.sources.derive(text, Origin::embedded(span));
            document.include(file, document.kind());
            reader.read(file, Some(if is_after_zone { "forward-zone" } else { "server" }));
        }
        Some(Spanned { span, .. }) => {
            reader.gaps.push(Gap { span, reason: "the custom options are not base64".to_owned() })
        }
        None => {}
    }
    let mut facts = reader.finish().facts;
    for server in &mut facts.name_servers {
        server.addresses = backup.addresses();
        let remedy = "Select the nodes' interface among those that the resolver listens on, with port 53.";
        server.reach.listeners.iter_mut().for_each(|listener| listener.remedy = remedy.to_owned());
    }
    document.facts.name_servers.extend(facts.name_servers);
    document.facts.defects.extend(facts.defects);
}

fn clients<'a>(backup: Backup<'a>, general: Element<'a>, reader: &mut Reader<'a, '_>) {
    let (root, clients) = (backup.root, &mut reader.clients);
    clients.port = general.get("port").map(|port| port.map(|port| port.parse().ok()));
    clients.remedy =
        Some(|client| format!("Add the network of {client} to an access list of the resolver that allows."));
    let active = general.get("active_interface").unwrap_or(general.span().holding("all"));
    for name in active.value.split(',').collect::<IndexSet<_>>() {
        clients.is_automatic |= name != "lo0" && root.at("interfaces").and_then(|all| all.at(name)).is_none();
        let own = [false, true].into_iter().filter_map(|is_ipv6| backup.address_of(name, is_ipv6)).map(|it| it.value);
        // An interface may stand for its virtual addresses too.
        let aliases = root.all("virtualip/vip").filter(|vip| vip.text("interface") == name);
        let own =
            own.chain(aliases.filter_map(|vip| vip.text("subnet").parse().ok())).chain([IpAddr::from([127, 0, 0, 1])]);
        clients.interfaces.extend(own.map(|address| active.span.holding(address.to_string())));
    }

    let mut add = |network: Spanned<&str>, action: &str| match network.value.parse::<IpNetwork>() {
        Ok(parsed) => clients.controls.push((network.span.holding(parsed), !matches!(action, "deny" | "refuse"))),
        Err(_) => clients.is_vague = true,
    };
    // pfSense admits every network that it knows to be inside, which the backup does not show in full.
    let default = root.get("OPNsense/unboundplus/acls/default_action").unwrap_or(general.span().holding("allow"));
    if !backup.is_on(general, "disable_auto_added_access_control") {
        ["0.0.0.0/0", "::/0"].into_iter().for_each(|network| add(default.span.holding(network), default.value));
        let interfaces =
            root.at("interfaces").into_iter().flat_map(Element::children).filter(|_| general.name() == "unbound");
        for network in interfaces.filter_map(|interface| backup.network_of(interface.name())) {
            add(general.span().holding(&network.to_string()), "allow");
        }
    }
    for (list, row) in entries(backup, "acls").flat_map(|list| list.all("row").map(move |row| (list, row))) {
        let network = format!("{}/{}", row.text("acl_network"), row.text("mask"));
        add(row.place_of("acl_network").holding(&network), list.text("aclaction"));
    }
    for list in root.all("OPNsense/unboundplus/acls/acl").filter(|list| list.says("enabled", "1").is_some()) {
        let networks = list.text("networks").split(',');
        networks.for_each(|network| add(list.place_of("networks").holding(network), list.text("action")));
    }
}
