//! The `ifcfg-*` and `route-*` files of network-scripts, which NetworkManager reads too.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::profile::{Profile, Values};
use super::settings::Settings;
use crate::finding::{Defect, Effect};
use crate::formats::shell::Syntax;
use crate::site::machine::InterfaceKind;
use crate::source::{File, Maybe, Span, placeholder};

/// None if the interface stays down at boot.
pub(super) fn read(values: &mut Values<'_>) -> Option<Profile> {
    let file = values.file;
    let settings = Settings::read(file, Syntax::Script);
    if turned_off(&settings, "ONBOOT").is_some() {
        return None;
    }
    values.defects.extend(settings.over_limit.clone().or(Defect::of_encoding(file, "a shell", Effect::Suspect)));
    let is_stray = |text: &str| {
        text.split_once('=').is_some_and(|(name, value)| {
            let is_name =
                name.trim().bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
            is_name
                && (name.ends_with(char::is_whitespace)
                    || value.starts_with(' ')
                    || value.matches('"').count() % 2 == 1)
        })
    };
    if let Some(line) = file.lines().find(|line| !settings.is_whole && is_stray(line.text)) {
        values.report(
            "ifcfg/malformed-assignment",
            "a space beside `=`, or an open quote, spoils a setting".to_owned(),
            line.span,
        );
    }

    let device = settings.known("DEVICE");
    let span = device.as_ref().map_or(file.first_line(), |device| device.span);
    let name = device.map_or_else(|| file.name().trim_start_matches("ifcfg-").to_owned(), |device| device.value);
    let mut profile = Profile::new(span, Some(name.clone()), kind(&settings, &name, span));
    profile.is_whole = settings.is_whole && settings.get("BOOTPROTO").is_none_or(|method| method.value.is_some());
    let method = settings.known("BOOTPROTO");
    profile.interface.dhcp = method
        .filter(|method| matches!(&*method.value.to_ascii_lowercase(), "dhcp" | "bootp"))
        .map(|method| method.span);
    for number in numbered(&settings, "IPADDR") {
        profile.interface.addresses.extend(address(values, &settings, number));
    }
    for number in numbered(&settings, "GATEWAY") {
        profile.gateways.extend(settings.get(&format!("GATEWAY{number}")).map(|text| values.parse(text, "an address")));
    }
    for number in numbered(&settings, "DNS").filter(|number| !number.is_empty()) {
        profile
            .resolver
            .servers
            .extend(settings.get(&format!("DNS{number}")).map(|text| values.parse(text, "one address")));
    }
    if let Some(text) = settings.get("IPV6ADDR") {
        let with_prefix =
            text.value.map(|text| if text.contains('/') { text.to_owned() } else { format!("{text}/64") });
        profile.interface.addresses.push(values.parse(text.span.holding(with_prefix.as_deref()), "an address"));
    }
    if let Some(text) = settings.get("IPV6_DEFAULTGW") {
        profile.gateways.push(values.parse(text.map(|text| text?.split('%').next()), "an address"));
    }
    if let Some(list) = settings.get("DOMAIN").and_then(Maybe::into_known) {
        profile.add_search(list);
    }
    profile.interface.mtu = settings.get("MTU").and_then(|text| text.map(|text| text?.parse().ok()).into_known());
    profile.mac =
        settings.get("MACADDR").or(settings.get("HWADDR")).and_then(|text| values.parse(text, "a MAC").into_known());
    profile.controller = ["MASTER", "BRIDGE", "TEAM_MASTER"].iter().find_map(|name| settings.known(name));
    profile.metric = ["IPV4_ROUTE_METRIC", "METRIC"].iter().find_map(|name| settings.known(name)?.value.parse().ok());
    profile.never_default = turned_off(&settings, "DEFROUTE").is_some();
    profile.unmanaged = turned_off(&settings, "NM_CONTROLLED");
    profile.refuses_name_servers = turned_off(&settings, "PEERDNS");
    let has_no_address = profile.interface.addresses.is_empty() && profile.interface.dhcp.is_none();
    if let Some(gateway) =
        profile.gateways.first().filter(|_| has_no_address && profile.is_whole && profile.controller.is_none())
    {
        let message = format!("{name} has a gateway and no address");
        let defect = Defect::of("ifcfg/gateway-without-address", message, gateway.span, "this gateway is out of reach");
        values
            .defects
            .push(defect.help("The interface would come up without IPv4. Add `IPADDR=`, or set `BOOTPROTO=dhcp`."));
    }
    Some(profile)
}

/// For a machine none of whose interfaces comes up.
pub(super) fn stays_down(file: &File) -> Option<Defect> {
    let span = turned_off(&Settings::read(file, Syntax::Script), "ONBOOT")?;
    let defect =
        Defect::of("ifcfg/nothing-on-boot", "no interface of this host comes up at boot", span, "ONBOOT is off");
    Some(defect.help("After a reboot the host would have no network. Set `ONBOOT=yes`."))
}

/// Applies a `route-<interface>` file, or `/etc/sysconfig/network`.
pub(super) fn add_routing(values: &mut Values<'_>, profiles: &mut [Profile]) {
    let file = values.file;
    let is_named = |profile: &Profile, name: &str| profile.interface.name.as_deref() == Some(name);
    let settings = Settings::read(file, Syntax::Environment);
    if let Some(name) = file.name().strip_prefix("route-") {
        let Some(profile) = profiles.iter_mut().find(|profile| is_named(profile, name)) else { return };
        let commands =
            file.text.lines().filter_map(|line| match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
                ["default" | "0.0.0.0/0", "via", gateway, ..] if !line.contains(" table ") => {
                    Some(file.span_of(gateway).holding(Some(gateway)))
                }
                _ => None,
            });
        let is_default =
            |number: &&str| settings.known(&format!("ADDRESS{number}")).is_some_and(|own| own.value == "0.0.0.0");
        let listed = numbered(&settings, "ADDRESS")
            .filter(is_default)
            .filter_map(|number| settings.get(&format!("GATEWAY{number}")));
        for gateway in commands.chain(listed) {
            profile.gateways.push(values.parse(gateway, "an address"));
            profile.never_default = false;
        }
        return;
    }
    let device = settings.known("GATEWAYDEV");
    let gateway: Option<Maybe<IpAddr>> = settings.get("GATEWAY").map(|text| values.parse(text, "an address"));
    for profile in profiles {
        profile.never_default |= device.as_ref().is_some_and(|device| !is_named(profile, &device.value));
        let is_neighbour = |gateway: &Maybe<IpAddr>| {
            let mut subnets = profile.interface.addresses.iter();
            subnets.any(|own| own.value.zip(gateway.value).is_none_or(|(own, gateway)| own.contains(gateway)))
        };
        if let Some(gateway) = gateway.filter(|gateway| profile.gateways.is_empty() && is_neighbour(gateway)) {
            profile.gateways.push(gateway);
        }
    }
}

fn turned_off(settings: &Settings, name: &str) -> Option<Span> {
    let value = settings.known(name)?;
    matches!(&*value.value.to_ascii_lowercase(), "no" | "n" | "false" | "f" | "0").then_some(value.span)
}

/// What follows `stem` in the variables that are named after it: nothing, or a number.
fn numbered<'s>(settings: &'s Settings, stem: &'s str) -> impl Iterator<Item = &'s str> {
    let endings = settings.values.keys().filter_map(move |name| name.strip_prefix(stem));
    endings.filter(|ending| ending.bytes().all(|byte| byte.is_ascii_digit()))
}

fn address(values: &mut Values<'_>, settings: &Settings, number: &str) -> Option<Maybe<IpNetwork>> {
    let get = |stem: &str| settings.get(&format!("{stem}{number}"));
    let text = get("IPADDR")?;
    // `ip address add` takes a prefix here, though NetworkManager does not.
    if text.value.is_some_and(|text| text.contains('/')) {
        return Some(values.parse(text, "an address"));
    }
    let Some(address) = values.parse::<IpAddr>(text, "an address").value else { return Some(text.span.holding(None)) };
    let network = match get("PREFIX").or(get("NETMASK")) {
        Some(size) => {
            let written =
                size.value.filter(|size| !placeholder::is_unknown(size)).map(|size| format!("{address}/{size}"));
            values.parse(size.span.holding(written.as_deref()), "an address with a valid prefix or netmask").value
        }
        None => {
            let by_class = match address {
                IpAddr::V4(address) if address.octets()[0] < 128 => 8,
                IpAddr::V4(address) if address.octets()[0] < 192 => 16,
                _ => 24,
            };
            IpNetwork::new(address, by_class).ok()
        }
    };
    Some(text.span.holding(network))
}

fn kind(settings: &Settings, name: &str, span: Span) -> InterfaceKind {
    let stated = settings.known("TYPE").map(|kind| kind.value.to_ascii_lowercase());
    let by_name = || name.rsplit_once('.').map(|(parent, _)| span.holding(parent.to_owned()));
    match (stated.as_deref(), settings.known("PHYSDEV").or_else(by_name)) {
        (Some("bond" | "bridge" | "team"), _) => InterfaceKind::AGGREGATE,
        (_, Some(parent)) => {
            let stated = settings.known("VLAN_ID").and_then(|id| Some(id.span.holding(id.value.parse().ok()?)));
            InterfaceKind::Vlan { parent, id: stated.or(InterfaceKind::id_in(name).map(|id| span.holding(id))) }
        }
        _ if settings.get("BONDING_OPTS").is_some() => InterfaceKind::AGGREGATE,
        (None | Some("ethernet"), _) if !name.contains(':') => InterfaceKind::Ethernet,
        _ => InterfaceKind::Other,
    }
}
