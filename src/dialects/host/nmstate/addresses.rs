//! The `ipv4` and `ipv6` blocks of an interface.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::reader::Reader;
use crate::finding::{Defect, Effect};
use crate::formats::yaml::Node;
use crate::source::{Maybe, Span, Spanned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    V4,
    V6,
}

/// What an interface does about one family.
#[derive(Debug, Default)]
pub(super) struct Block {
    /// None if a placeholder decides.
    pub enabled: Option<bool>,
    pub span: Option<Span>,
    pub addresses: Vec<Maybe<IpNetwork>>,
    pub prefix_lengths: Vec<Spanned<IpNetwork>>,
    pub dhcp: Option<Span>,
    /// The `enabled: false`, if it is written out.
    switch: Option<Span>,
}

impl Family {
    pub const BOTH: [Self; 2] = [Self::V4, Self::V6];

    pub fn of(address: IpAddr) -> Self {
        if address.is_ipv4() { Self::V4 } else { Self::V6 }
    }

    pub fn key(self) -> &'static str {
        if self == Self::V4 { "ipv4" } else { "ipv6" }
    }
}

impl Block {
    pub fn read(reader: &mut Reader<'_>, interface: &Node, family: Family) -> Self {
        let Some(entry) = interface.entry(family.key()) else {
            return Self { enabled: Some(false), ..Self::default() };
        };
        let block = &entry.value;
        let is_opaque = block.entries().is_empty() && block.is_unknown();
        let enabled = block.get("enabled").map_or((!is_opaque).then_some(false), Node::flag);
        let automatic = ["dhcp", "autoconf"].into_iter().filter_map(|key| block.get(key));
        reader.is_whole &= enabled.is_some() && automatic.clone().all(|node| node.flag().is_some());
        if let Some(stray) = block.entry("dhcp-client-id").filter(|_| family == Family::V6) {
            let message = "nmstate takes no `dhcp-client-id` under `ipv6`";
            let label = "this is for DHCPv4";
            reader.refuse("nmstate/client-id-under-ipv6", message, stray.key.span, label, "Write `dhcp-duid`.");
        }
        if let Some(stray) = block.entry("dhcp-duid").filter(|_| family == Family::V4) {
            let message = "`dhcp-duid` does not belong under `ipv4`";
            let defect = Defect::of("nmstate/duid-under-ipv4", message, stray.key.span, "this is for DHCPv6");
            let help = "nmstate refuses it or passes over it, depending on its version. Write `dhcp-client-id`.";
            reader.record(defect.help(help));
        }
        let (mut addresses, mut prefix_lengths) = (Vec::new(), Vec::new());
        for entry in block.list_at("address") {
            let Some(address) = address(reader, entry, family) else { continue };
            prefix_lengths.extend(entry.get("prefix-length").zip(address.value).map(|(at, own)| at.span.holding(own)));
            addresses.push(address);
        }
        Self {
            enabled,
            span: Some(entry.key.span),
            addresses,
            prefix_lengths,
            dhcp: automatic.into_iter().find(|node| node.flag() == Some(true)).map(|node| node.span),
            switch: block.get("enabled").map(|node| node.span),
        }
    }

    pub fn asks_for_address(&self) -> bool {
        self.dhcp.is_some() || !self.addresses.is_empty()
    }

    /// Drops what a block that is not enabled asks for. `has_other` says whether the host gets an
    /// address in some other way.
    pub fn drop_if_disabled(&mut self, reader: &mut Reader<'_>, family: Family, interface: &str, has_other: bool) {
        let Some(span) = self.span.filter(|_| self.enabled == Some(false) && self.asks_for_address()) else { return };
        let effect = match (self.switch, has_other) {
            (_, false) => Effect::Misread,
            (None, true) if self.addresses.is_empty() => Effect::Suspect,
            (None, true) => Effect::Misread,
            (Some(_), true) => Effect::Ignored,
        };
        let (lost, what) = match self.addresses.first() {
            Some(address) => (address.span, "address"),
            None => (self.dhcp.unwrap_or(span), "DHCP setting"),
        };
        // A key that was refused may be the missing one.
        if reader.keys_fit || self.switch.is_some() {
            let message =
                format!("`{}` of {interface} lacks `enabled: true`, so nmstate drops its {what}", family.key());
            let defect = Defect::of(
                "nmstate/family-not-enabled",
                message,
                self.switch.unwrap_or(span),
                "this family is disabled",
            )
            .with_effect(effect);
            let help = "nmstate says nothing, and the interface comes up without the address. Write `enabled: true` in the block.";
            reader.record(defect.label(lost, "this has no effect").help(help));
        }
        self.dhcp = None;
        self.prefix_lengths.clear();
        if effect == Effect::Misread {
            // Whatever hangs on the address can be judged only once the block is mended.
            self.addresses.iter_mut().for_each(|address| address.value = None);
            self.enabled = None;
        } else {
            self.addresses.clear();
        }
    }
}

/// None for an address that does not stay on the interface, or by which no node is known.
fn address(reader: &mut Reader<'_>, entry: &Node, family: Family) -> Option<Maybe<IpNetwork>> {
    let Some(ip) = entry.get("ip") else { return Some(entry.span.holding(None)) };
    let lifetime = ["valid-life-time", "valid-left", "valid-lft"].into_iter().find_map(|key| entry.get(key));
    let network = network(reader, ip, entry.get("prefix-length"), family);
    let is_link_local = matches!(network, Some(IpNetwork::V6(network)) if network.ip().is_unicast_link_local());
    (!is_link_local && lifetime.is_none_or(|time| time.raw() == Some("forever"))).then_some(ip.span.holding(network))
}

fn network(reader: &mut Reader<'_>, ip: &Node, length: Option<&Node>, family: Family) -> Option<IpNetwork> {
    let text = ip.word()?.value;
    let Ok(address) = text.parse::<IpAddr>() else {
        let advice = match text.split_once('/') {
            Some((address, length)) => format!("Write `ip: {address}` and `prefix-length: {length}`."),
            None => "Correct the address.".to_owned(),
        };
        let message = format!("`{text}` is not a plain IP address, as nmstate needs for `ip`");
        reader.refuse("nmstate/invalid-address", message, ip.span, "invalid IP address syntax", &advice);
        return None;
    };
    if Family::of(address) != family {
        let advice = format!("Move it under `{}`.", Family::of(address).key());
        let message = format!("{address} stands under `{}`", family.key());
        reader.refuse("nmstate/address-of-other-family", message, ip.span, "this is of the other family", &advice);
        return None;
    }
    let (span, length) = (length?.span, length?.number()?);
    let network = u8::try_from(length).ok().and_then(|length| IpNetwork::new(address, length).ok());
    if network.is_none() {
        let advice = format!("Write a length of at most {}.", if family == Family::V4 { 32 } else { 128 });
        let message = format!("{length} is no `prefix-length` for `{}`", family.key());
        reader.refuse("nmstate/invalid-prefix-length", message, span, "out of range", &advice);
    }
    network
}
