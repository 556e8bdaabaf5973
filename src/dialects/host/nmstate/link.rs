//! One entry of `interfaces`, and what nmstate refuses in it alone.

use super::addresses::{Block, Family};
use super::keys::SCHEMA;
use super::reader::Reader;
use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::site::Mac;
use crate::site::machine::{Interface, InterfaceKind};
use crate::source::{Spanned, spelling};

const LONGEST_NAME: usize = 15;
const LOWEST_IPV6_MTU: u32 = 1280;

pub(super) struct Link<'a> {
    pub node: &'a Node,
    pub name: Option<Spanned<&'a str>>,
    /// None if a placeholder decides.
    pub kind: Option<&'a str>,
    pub blocks: [Block; 2],
    /// The `state` that keeps it from coming up.
    pub off: Option<Spanned<&'a str>>,
}

impl<'a> Link<'a> {
    pub fn read(reader: &mut Reader<'_>, node: &'a Node) -> Self {
        for path in ["802.1x/private-key-password", "802.1x/password", "macsec/mka-cak", "libreswan/psk"] {
            path.split('/').try_fold(node, Node::get).inspect(|secret| reader.file.mark_secret(secret.span));
        }
        let name = node.get("name").and_then(Node::word);
        reader.is_whole &= name.is_some();
        let kind = node.get("type").map_or(Some("ethernet"), |kind| Some(kind.word()?.value));
        let blocks = Family::BOTH.map(|family| Block::read(reader, node, family));
        let off = node.get("state").and_then(Node::word).filter(|state| matches!(state.value, "down" | "ignore"));
        let mut link = Self { node, name, kind, blocks, off };
        link.check_kind(reader);
        link.check_hardware(reader);
        link.check_bond(reader);
        link
    }

    pub fn block(&self, family: Family) -> &Block {
        &self.blocks[family as usize]
    }

    pub fn parent(&self) -> Option<Spanned<&'a str>> {
        self.node.word_at("vlan.base-iface")
    }

    pub fn is_addressed(&self) -> bool {
        self.kind != Some("loopback") && self.blocks.iter().any(Block::asks_for_address)
    }

    fn mtu(&self) -> Option<Spanned<u32>> {
        let mtu = self.node.get("mtu")?;
        Some(mtu.span.holding(mtu.number()?.try_into().ok()?))
    }

    fn check_kind(&mut self, reader: &mut Reader<'_>) {
        let Some(kind) = self.kind else { return };
        let span = self.node.get("type").map_or_else(|| self.node.head(), |kind| kind.span);
        let blocks = [("link-aggregation", "bond"), ("vlan", "vlan"), ("bridge", "linux-bridge")];
        let is_foreign = |&(key, owner): &(&str, &str)| {
            self.node.get(key).is_some() && kind != owner && (key, kind) != ("bridge", "ovs-bridge")
        };
        let kinds = SCHEMA.examples("interface", "type");
        if let Some((key, owner)) = blocks.into_iter().find(is_foreign) {
            let message = format!("an interface of type `{kind}` takes no `{key}`");
            let label = format!("`{key}` needs `type: {owner}`");
            let advice = format!("Write `type: {owner}`, or remove `{key}`.");
            reader.refuse("nmstate/settings-of-other-type", message, span, &label, &advice);
            self.kind = None;
        } else if !kinds.clone().any(|known| known == kind) {
            let label = spelling::nearest(kind, kinds)
                .map_or_else(|| "unknown type".to_owned(), |meant| format!("did you mean `{meant}`?"));
            let message = format!("nmstate has no interface type `{kind}`");
            let defect = Defect::of("nmstate/unknown-interface-type", message, span, label);
            let help = "It takes the interface for an Ethernet card, or passes over it. Correct the type.";
            reader.record(defect.help(help));
            self.kind = None;
        }
    }

    fn check_hardware(&self, reader: &mut Reader<'_>) {
        let is_created = matches!(self.kind, Some("bond" | "vlan" | "linux-bridge"));
        if let Some(name) = self.name.filter(|name| is_created && name.value.len() > LONGEST_NAME) {
            let message = format!("the interface name {} is longer than {LONGEST_NAME} bytes", name.value);
            let defect = Defect::of("nmstate/name-too-long", message, name.span, "Linux takes no such name");
            let help = "nmstate accepts it, and NetworkManager cannot create the interface. Shorten the name.";
            reader.record(defect.help(help));
        }
        let mac = self.node.get("mac-address").and_then(Node::word).filter(|_| self.kind != Some("infiniband"));
        if let Some(mac) = mac.filter(|mac| !mac.value.is_empty() && mac.value.parse::<Mac>().is_err()) {
            let message = format!("`{}` is not a MAC address", mac.value);
            let defect = Defect::of("nmstate/invalid-mac", message, mac.span, "six bytes are expected");
            let help = "nmstate copies it into the connection, where NetworkManager cannot use it. Correct it.";
            reader.record(defect.help(help));
        }
        if let Some(mtu) =
            self.mtu().filter(|mtu| mtu.value < LOWEST_IPV6_MTU && self.block(Family::V6).enabled == Some(true))
        {
            let advice = format!("Raise it to {LOWEST_IPV6_MTU} or more.");
            let message = format!("an MTU of {} is too small for IPv6", mtu.value);
            let label = "the interface has IPv6 enabled";
            reader.refuse("nmstate/mtu-too-small-for-ipv6", message, mtu.span, label, &advice);
        }
    }

    fn check_bond(&self, reader: &mut Reader<'_>) {
        let Some(name) = self.name.filter(|_| self.kind == Some("bond")) else { return };
        let Some(bond) = self.node.get("link-aggregation") else {
            if reader.keys_fit {
                let advice = "Add `link-aggregation` with `mode` and `port`.";
                let message = format!("the bond {} has no mode", name.value);
                reader.refuse("nmstate/bond-without-mode", message, name.span, "`link-aggregation` is missing", advice);
            }
            return;
        };
        let positive = |path| bond.at(path).filter(|node| node.number().is_some_and(|interval| interval > 0));
        if let (Some(_), Some(arp)) = (positive("options.miimon"), positive("options.arp_interval")) {
            let message = format!("the bond {} sets both `miimon` and `arp_interval`", name.value);
            let label = "a bond has one link monitor";
            reader.refuse("nmstate/bond-with-two-monitors", message, arp.span, label, "Remove one of the two.");
        }
        let is = |path, values: [&str; 2]| bond.text_at(path).is_some_and(|text| values.contains(&text.value));
        if is("mode", ["active-backup", "1"])
            && is("options.fail_over_mac", ["active", "1"])
            && let Some(mac) = self.node.get("mac-address")
        {
            let message = format!("the bond {} has a `mac-address` and `fail_over_mac: active`", name.value);
            let label = "the bond takes the MAC of its active port";
            reader.refuse("nmstate/bond-mac-conflict", message, mac.span, label, "Remove one of the two.");
        }
    }

    pub fn into_interface(self, ports: Vec<Spanned<String>>) -> Interface {
        let mode = self.node.word_at("link-aggregation.mode").map(|mode| mode.map(InterfaceKind::bond_mode));
        let id = self.node.at("vlan.id").and_then(|id| Some(id.span.holding(id.number()?.try_into().ok()?)));
        let kind = match (self.kind, self.node.at("vlan.base-iface").and_then(Node::word)) {
            (Some("ethernet"), _) => InterfaceKind::Ethernet,
            (Some("bond" | "linux-bridge" | "ovs-bridge"), _) => InterfaceKind::Aggregate { ports, mode },
            (Some("vlan"), Some(parent)) => InterfaceKind::Vlan { parent: parent.map(str::to_owned), id },
            _ => InterfaceKind::Other,
        };
        let is_up = self.off.is_none() && self.kind != Some("loopback");
        let mtu = self.mtu();
        let [v4, v6] = if is_up { self.blocks } else { Default::default() };
        Interface {
            span: self.name.map_or_else(|| self.node.head(), |name| name.span),
            name: self.name.map(|name| name.value.to_owned()),
            kind,
            dhcp: v4.dhcp.or(v6.dhcp),
            addresses: [v4.addresses, v6.addresses].concat(),
            prefix_lengths: [v4.prefix_lengths, v6.prefix_lengths].concat(),
            mtu,
        }
    }
}
