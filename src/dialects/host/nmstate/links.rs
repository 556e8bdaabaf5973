//! The `interfaces` of a document: cards, and the bonds, bridges and VLANs on top of them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::addresses::Family;
use super::keys::is_absent;
use super::link::Link;
use super::reader::{REFUSAL, Reader};
use crate::finding::{Defect, Effect};
use crate::formats::yaml::Node;
use crate::site::machine::{Interface, Port};
use crate::source::{Span, Spanned};

const HIGHEST_VLAN: i64 = 4094;

pub(super) struct Links<'a> {
    links: Vec<Link<'a>>,
    by_name: FxHashMap<&'a str, usize>,
    /// Each member of a bond or a bridge, with the index of that.
    members: Vec<(Spanned<&'a str>, usize)>,
}

impl<'a> Links<'a> {
    /// `routed` names the interfaces by which default routes leave.
    pub fn read(reader: &mut Reader<'_>, config: &'a Node, routed: &FxHashSet<&str>) -> Self {
        let mut all = Self { links: Vec::new(), by_name: FxHashMap::default(), members: Vec::new() };
        for node in config.list_at("interfaces").iter().filter(|node| !is_absent(node)) {
            let link = Link::read(reader, node);
            all.add(reader, link);
        }
        let mut blocks = all.links.iter().flat_map(|link| &link.blocks);
        let has_other = blocks.any(|block| block.enabled != Some(false) && block.asks_for_address());
        for link in &mut all.links {
            let name = link.name.map_or("the interface", |name| name.value);
            for (block, family) in link.blocks.iter_mut().zip(Family::BOTH) {
                block.drop_if_disabled(reader, family, name, has_other);
            }
        }
        all.check_states(reader, routed);
        all.find_members(reader);
        all.check_carriers(reader);
        all.check_members(reader);
        all.links.iter().for_each(|link| all.check_vlan(reader, link));
        all
    }

    pub fn get(&self, name: &str) -> Option<&Link<'a>> {
        self.by_name.get(name).map(|&index| &self.links[index])
    }

    pub fn names(&self) -> impl Iterator<Item = Spanned<&'a str>> {
        self.links.iter().filter_map(|link| link.name)
    }

    pub fn lack(&self, family: Family) -> bool {
        self.links.iter().all(|link| link.block(family).enabled == Some(false))
    }

    pub fn ports(&self) -> Vec<Port> {
        let bonded = self.members.iter().filter(|&&(_, owner)| self.links[owner].kind == Some("bond"));
        let bonded: FxHashMap<&str, Span> = bonded.map(|(name, _)| (name.value, name.span)).collect();
        let parents = self.links.iter().filter_map(Link::parent);
        let used: FxHashSet<&str> =
            self.members.iter().map(|&(name, _)| name).chain(parents).map(|name| name.value).collect();
        let cards = self.links.iter().filter(|link| link.kind == Some("ethernet"));
        let declared = cards.filter_map(|link| {
            Some(Port {
                name: link.name?.map(str::to_owned),
                mac: link.node.get("mac-address").and_then(|mac| mac.parsed().into_known()),
                is_found_by_hardware: link.node.get("identifier").is_some_and(|by| by.raw() != Some("name")),
                is_member: bonded.contains_key(link.name?.value),
                is_idle: link.off.is_none() && !link.is_addressed() && !used.contains(link.name?.value),
            })
        });
        let implied = self
            .members
            .iter()
            .map(|(name, _)| name)
            .filter(|name| bonded.get(name.value) == Some(&name.span) && self.get(name.value).is_none());
        let implied = implied.map(|name| Port {
            name: name.map(str::to_owned),
            mac: None,
            is_found_by_hardware: false,
            is_member: true,
            is_idle: false,
        });
        declared.chain(implied).collect()
    }

    pub fn into_interfaces(self) -> Vec<Interface> {
        let mut members = vec![Vec::new(); self.links.len()];
        self.members.iter().for_each(|&(name, owner)| members[owner].push(name.map(str::to_owned)));
        self.links.into_iter().zip(members).map(|(link, members)| link.into_interface(members)).collect()
    }

    fn add(&mut self, reader: &mut Reader<'_>, link: Link<'a>) {
        let index = self.links.len();
        // An Open vSwitch bridge shares its name with its own interface.
        if let Some(name) = link.name.filter(|_| link.kind != Some("ovs-bridge")) {
            if let Some(earlier) = self.by_name.insert(name.value, index).and_then(|index| self.links[index].name) {
                let message = format!("the interface {} is declared twice", name.value);
                let defect = Defect::of("nmstate/duplicate-interface", message, name.span, "only this entry counts");
                reader.record(
                    defect.label(earlier.span, "this one is dropped").help("Merge the two entries, or correct a name."),
                );
                reader.is_whole = false;
            }
            if let Some(profile) = link.node.get("profile-name").and_then(Node::word) {
                self.by_name.entry(profile.value).or_insert(index);
            }
        }
        self.links.push(link);
    }

    /// A spare interface may be off; the one that the host depends on may not.
    fn check_states(&mut self, reader: &mut Reader<'_>, routed: &FxHashSet<&str>) {
        let has_other = self.links.iter().any(|link| link.off.is_none() && link.is_addressed());
        for link in self.links.iter_mut().filter(|link| link.is_addressed()) {
            let (Some(state), Some(name)) = (link.off, link.name) else { continue };
            let is_routed = routed.contains(name.value);
            if !reader.is_whole || (has_other && !is_routed) {
                continue;
            }
            // An undeclared card may take a lease, and a port that comes up raises its bond.
            let is_proven = is_routed && !has_other && matches!(link.kind, Some("ethernet" | "vlan"));
            let effect = if is_proven { Effect::Misread } else { Effect::Suspect };
            let held = if has_other { "default route" } else { "address" };
            let message = format!("{} has `state: {}`, and holds the host's {held}", name.value, state.value);
            let defect =
                Defect::of("nmstate/needed-interface-down", message, state.span, "the interface is not brought up")
                    .with_effect(effect);
            reader.record(defect.help(format!("The host boots without that {held}. Write `state: up`.")));
            // The rest is judged as it was meant.
            link.off = None;
        }
    }

    /// What an addressed interface rests on must be up as well.
    fn check_carriers(&self, reader: &mut Reader<'_>) {
        let mut needed: Vec<Option<usize>> = vec![None; self.links.len()];
        for (index, link) in self.links.iter().enumerate().filter(|(_, link)| link.off.is_none() && link.is_addressed())
        {
            let parent = link.parent().and_then(|parent| self.by_name.get(parent.value));
            parent.into_iter().chain([&index]).for_each(|&carrier| needed[carrier] = Some(index));
        }
        // Working hosts declare every port as down and leave it to the bond to raise them, so only a lone one is a slip.
        let is_up = |name: &str| self.get(name).is_none_or(|port| port.off.is_none());
        let with_port_up: FxHashSet<usize> =
            self.members.iter().filter(|(name, _)| is_up(name.value)).map(|&(_, owner)| owner).collect();
        let of_bonds = self
            .members
            .iter()
            .filter(|&(_, owner)| self.links[*owner].kind == Some("bond") && with_port_up.contains(owner));
        let ports: Vec<_> =
            of_bonds.filter_map(|&(name, owner)| Some((*self.by_name.get(name.value)?, needed[owner]?))).collect();
        let parents = needed.iter().enumerate().filter_map(|(carrier, user)| Some((carrier, (*user)?)));
        for (carrier, user) in parents.chain(ports).map(|(carrier, user)| (&self.links[carrier], &self.links[user])) {
            let state = carrier.off.filter(|state| state.value == "down" && reader.is_whole);
            let (Some(state), Some(name), Some(user)) = (state, carrier.name, user.name) else { continue };
            let message = format!("{} has `state: down`, and {} rests on it", name.value, user.value);
            let defect =
                Defect::of("nmstate/needed-interface-down", message, state.span, "the interface is not brought up");
            let defect = defect.with_effect(Effect::Suspect).label(user.span, "this holds an address");
            reader.record(defect.help("The host may boot without that link. Write `state: up`."));
        }
    }

    fn find_members(&mut self, reader: &mut Reader<'_>) {
        let mut members = Vec::new();
        for (index, link) in self.links.iter().enumerate() {
            let lists = ["link-aggregation.port", "link-aggregation.ports", "bridge.port", "bridge.ports"];
            let configured = link.node.list_at("link-aggregation.ports-config");
            let listed = lists.into_iter().map(|path| link.node.list_at(path)).find(|list| !list.is_empty());
            let names = listed.unwrap_or(configured).iter().filter_map(|port| port.get("name").unwrap_or(port).word());
            let mut listed = FxHashMap::default();
            for name in names {
                if let Some(earlier) = listed.insert(name.value, name.span) {
                    let message = format!("{} is listed twice as a port", name.value);
                    let defect =
                        Defect::of("nmstate/port-listed-twice", message, name.span, "this was meant for another card");
                    reader.record(
                        defect
                            .label(earlier, "first listed here")
                            .help("The bond would lack a link. Name each card once."),
                    );
                }
                members.push((name, index));
            }
            let owner =
                link.node.get("controller").and_then(Node::word).and_then(|owner| self.by_name.get(owner.value));
            members.extend(link.name.zip(owner.copied()));
        }
        let mut seen = FxHashSet::default();
        members.retain(|&(name, owner)| seen.insert((name.value, owner)));
        self.members = members;
    }

    fn check_members(&self, reader: &mut Reader<'_>) {
        let mut first_seen = FxHashMap::default();
        for &(name, owner) in &self.members {
            let Some(owner) =
                self.links[owner].name.filter(|_| matches!(self.links[owner].kind, Some("bond" | "linux-bridge")))
            else {
                continue;
            };
            if let Some((earlier, other)) =
                first_seen.insert(name.value, (name.span, owner.value)).filter(|(_, other)| *other != owner.value)
            {
                let message = format!("{} is a port of both {other} and {}", name.value, owner.value);
                let defect = Defect::of("nmstate/port-used-twice", message, name.span, "it is taken already")
                    .label(earlier, "first used here");
                reader.record(defect.help(format!("{REFUSAL} Give each its own ports.")));
            }
            let mut blocks = self.get(name.value).into_iter().flat_map(|port| &port.blocks);
            if let Some(span) = blocks.find(|block| block.enabled == Some(true)).and_then(|block| block.span) {
                let message = format!("{} has IP enabled, and is a port of {}", name.value, owner.value);
                let defect = Defect::of("nmstate/port-with-address", message, span, "a port cannot have addresses")
                    .label(name.span, "it is made a port here");
                let help = format!("{REFUSAL} Write `enabled: false` here, and put the addresses on {}.", owner.value);
                reader.record(defect.help(help));
            }
        }
    }

    fn check_vlan(&self, reader: &mut Reader<'_>, link: &Link<'_>) {
        let Some(name) = link.name.filter(|_| link.kind == Some("vlan")) else { return };
        let unborn = "nmstate accepts it, and the interface is never created.";
        let Some(vlan) = link.node.get("vlan") else {
            if reader.keys_fit {
                let message = format!("the VLAN {} has no `vlan` block", name.value);
                let label = "neither parent nor id is given";
                let defect = Defect::of("nmstate/vlan-without-settings", message, name.span, label);
                reader.record(defect.help(format!("{unborn} Add `vlan` with `base-iface` and `id`.")));
            }
            return;
        };
        if let Some((id, span)) = vlan
            .get("id")
            .and_then(|id| Some((id.number()?, id.span)))
            .filter(|(id, _)| !(0..=HIGHEST_VLAN).contains(id))
        {
            let label = format!("ids end at {HIGHEST_VLAN}");
            let defect = Defect::of("nmstate/vlan-id-out-of-range", format!("{id} is not a VLAN id"), span, label);
            reader.record(defect.help(format!("{unborn} Correct the id.")));
        }
        // A card exists without being declared; a bond or a bridge does not.
        let is_virtual = |parent: &str| ["bond", "br", "team"].iter().any(|start| parent.starts_with(start));
        let parent = vlan
            .get("base-iface")
            .and_then(Node::word)
            .filter(|parent| is_virtual(parent.value) && self.get(parent.value).is_none());
        if let Some(parent) = parent.filter(|_| reader.is_whole) {
            let message = format!("the VLAN {} rests on {}, which is not declared", name.value, parent.value);
            let defect =
                Defect::of("nmstate/vlan-parent-undeclared", message, parent.span, "nothing creates this interface");
            reader.record(defect.help(format!("{unborn} Declare {}, or correct the name.", parent.value)));
        }
    }
}
