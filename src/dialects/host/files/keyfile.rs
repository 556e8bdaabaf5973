//! NetworkManager's keyfiles.

use super::profile::{Profile, Values};
use crate::finding::{Defect, Effect};
use crate::formats::ini;
use crate::site::machine::InterfaceKind;
use crate::source::{Spanned, placeholder, words};

/// None if the connection stays down at boot, or is none of the machine's own links.
pub(super) fn read(values: &mut Values<'_>) -> Option<Profile> {
    let file = values.file;
    let ini = ini::read(file);
    let is_secret = |key: &str| ["psk", "password", "secret", "key", "pin"].iter().any(|word| key.contains(word));
    for entry in ini.entries.iter().filter(|entry| is_secret(entry.key) || is_secret(entry.section)) {
        file.mark_secret(entry.value.span);
    }
    let is = |section, key, value: &str| ini.get(section, key).filter(|own| own.value == value).map(|own| own.span);
    let connection = |key| ini.get("connection", key);
    let owned = |value: Spanned<&str>| value.map(str::to_owned);
    let Some(kind) = connection("type") else {
        // A pasted character in the heading hides the whole section.
        let stray = *ini.strays.first().filter(|&&stray| words::lookalike(file.slice(stray)).is_some())?;
        if file.slice(stray).contains("[connection]") {
            values.report(
                "networkmanager/malformed-line",
                "the heading `[connection]` cannot be read".to_owned(),
                stray,
            );
        }
        return None;
    };
    if is("connection", "autoconnect", "false").is_some() || matches!(kind.value, "loopback" | "vpn") {
        return None;
    }
    values.defects.extend(Defect::of_encoding(file, "NetworkManager", Effect::Refused));
    if let Some(&stray) = ini.strays.iter().find(|&&stray| !placeholder::is_marked(file.slice(stray))) {
        file.mark_secret(stray);
        values.report(
            "networkmanager/malformed-line",
            "a line is neither a `[section]` nor `key=value`".to_owned(),
            stray,
        );
    }

    let name = connection("interface-name");
    let interface_kind = match (kind.value, ini.get("vlan", "parent")) {
        ("ethernet" | "802-3-ethernet", _) => InterfaceKind::Ethernet,
        ("bond" | "bridge" | "team", _) => {
            let mode = ini.get("bond", "mode").map(|mode| mode.span.holding(InterfaceKind::bond_mode(mode.value)));
            InterfaceKind::Aggregate { ports: Vec::new(), mode }
        }
        ("vlan", Some(parent)) => {
            let id = ini.get("vlan", "id").and_then(|id| Some(id.span.holding(id.value.parse().ok()?)));
            InterfaceKind::Vlan { parent: owned(parent), id }
        }
        _ => InterfaceKind::Other,
    };
    let mut profile = Profile::new(name.unwrap_or(kind).span, name.map(|name| name.value.to_owned()), interface_kind);
    let ethernet = |key| ini.get("ethernet", key).or(ini.get("802-3-ethernet", key));
    profile.is_whole = ini.strays.is_empty();
    profile.interface.mtu =
        ethernet("mtu").and_then(|mtu| mtu.map(|mtu| mtu.parse().ok().filter(|&mtu| mtu > 0)).into_known());
    profile.mac = ethernet("mac-address").and_then(|mac| mac.map(|mac| mac.parse().ok()).into_known());
    profile.controller = connection("master").or(connection("controller")).map(owned);
    if profile.controller.is_some() {
        return Some(profile);
    }
    let is_static = ini.entries.iter().any(|entry| entry.section == "ipv4" && entry.key.starts_with("address"));
    profile.interface.dhcp = match ini.get("ipv4", "method") {
        Some(method) => (method.value == "auto").then_some(method.span),
        None => (!is_static).then_some(kind.span),
    };
    profile.never_default = is("ipv4", "never-default", "true").is_some();
    profile.refuses_name_servers = is("ipv4", "ignore-auto-dns", "true").filter(|_| profile.interface.dhcp.is_some());
    profile.metric = ini.get("ipv4", "route-metric").and_then(|metric| metric.value.parse().ok());

    for entry in ini.entries.iter().filter(|entry| matches!(entry.section, "ipv4" | "ipv6")) {
        let items = entry.value.value.split([',', ';']).map(str::trim_ascii).filter(|item| !item.is_empty());
        let items: Vec<&str> = items.collect();
        let written = |item| file.span_of(item).holding(Some(item));
        match (entry.key.trim_end_matches(|c: char| c.is_ascii_digit()), &items[..]) {
            ("address" | "addresses", &[address, ref rest @ ..]) => {
                let usual = if entry.section == "ipv4" { 24 } else { 64 };
                // Old files separate the prefix with a semicolon.
                let (prefix, rest) = match rest.first().and_then(|prefix| prefix.parse::<u8>().ok()) {
                    Some(prefix) => (prefix, &rest[1..]),
                    None => (usual, rest),
                };
                let whole = if address.contains('/') { address.to_owned() } else { format!("{address}/{prefix}") };
                profile
                    .interface
                    .addresses
                    .push(values.parse(file.span_of(address).holding(Some(whole.as_str())), "an address"));
                match rest.first().copied() {
                    None | Some("0.0.0.0" | "::") => {}
                    Some(further) if further.contains('/') => profile.is_whole = false,
                    Some(gateway) => profile.gateways.push(values.parse(written(gateway), "an address")),
                }
            }
            ("gateway", &[gateway]) | ("route", &["0.0.0.0/0" | "::/0", gateway, ..]) => {
                profile.gateways.push(values.parse(written(gateway), "an address"));
            }
            // A server may be a URL, or carry the name of its certificate.
            ("dns", servers) => profile.resolver.servers.extend(
                servers.iter().map(|&server| written(server).map(|server| server?.split('#').next()?.parse().ok())),
            ),
            ("dns-search", _) => profile.add_search(entry.value),
            _ => {}
        }
    }
    Some(profile)
}
