//! A node that is set up unlike the others of its subnet.

use std::net::IpAddr;

use ipnetwork::IpNetwork;
use rustc_hash::FxHashMap;

use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Hostname, Install, Node};
use crate::rules::grouped::grouped;
use crate::rules::peers::{Compared, Peer, Statement, Suspect};
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::{BootEntry, Download};
use crate::site::cluster::Role;
use crate::site::machine::{Interface, InterfaceKind, Machine};
use crate::site::{Name, address_text, subnet};
use crate::source::{Span, Spanned, sorted};

pub const RULE: Rule = Rule {
    id: "address/unlike-peers",
    severity: Severity::Warning,
    summary: "One node's gateway, prefix length, name servers, VLAN, bond or boot source differs from that of the \
        other nodes.",
    explanation: "Nodes of one subnet are nearly always set up alike. If only one node has a value, while at least two \
        thirds of them agree on another, it is probably a typing error. A value that two nodes share is assumed to be \
        deliberate, and arbiters and nodes of other subnets are not compared. Boot servers and domains may differ on \
        purpose, so they are reported only when they differ by one character. A control plane node whose network \
        differs by one character is reported too, unless some file gives that network a gateway or a DHCP subnet.",
    follows_from: &[
        "address/unusable-gateway",
        "address/outside-machine-network",
        "address/held-by-nobody",
        "address/dns-mismatch",
        "address/unusable-reservation",
        "lb/unknown-member",
        "boot/unresolved-host",
        "boot/port-taken",
        "boot/wrong-image",
        "dns/wrong-server",
    ],
    check: Check::Site(check),
};

/// A node, with the boot entries that are for it.
struct Booted<'i, 'a> {
    node: &'i Node<'a>,
    entries: Vec<&'a BootEntry>,
}

type Reading = fn(&Booted<'_, '_>) -> Vec<Statement>;

const COMPARED: &[Compared<Reading>] = &[
    Compared {
        what: "gateway",
        suspect: Suspect::Any,
        symptom: "With a wrong gateway the node reaches nothing beyond its subnet.",
        of: |own| own.each_machine(Machine::gateways, own.node.gateways()),
    },
    Compared {
        what: "prefix length",
        suspect: Suspect::Any,
        symptom: "The node would disagree with its neighbours about which addresses are on the link.",
        of: |own| own.each_link(|_, interface, address| Some(text(interface.prefix_length_of(address)?))),
    },
    Compared {
        what: "name server",
        suspect: Suspect::Any,
        symptom: "A server that lacks the cluster's names makes lookups fail with `no such host`.",
        of: |own| own.each_machine(Machine::name_servers, own.node.name_servers()),
    },
    Compared {
        what: "VLAN id",
        suspect: Suspect::Any,
        symptom: "On another VLAN the node reaches neither its gateway nor the other nodes.",
        of: |own| own.each_link(|_, interface, _| interface.vlan_id().map(text)),
    },
    Compared {
        what: "bond mode",
        suspect: Suspect::Any,
        symptom: "A bond in a mode that its switch ports do not expect drops packets.",
        of: |own| {
            own.each_link(|machine, interface, _| match &machine.parent_of(interface).unwrap_or(interface).kind {
                InterfaceKind::Aggregate { mode, .. } => mode.clone(),
                _ => None,
            })
        },
    },
    Compared {
        what: "Ignition server",
        suspect: Suspect::Slip,
        symptom: "The first boot would retry the download for ever.",
        of: |own| own.each_entry(|download| download.file.ends_with(".ign")),
    },
    Compared {
        what: "image server",
        suspect: Suspect::Slip,
        symptom: "The first boot would retry the download for ever.",
        of: |own| own.each_entry(|download| !download.file.ends_with(".ign")),
    },
    Compared {
        what: "boot image",
        suspect: Suspect::Any,
        symptom: "The node would be installed from another build than the rest.",
        of: |own| {
            let images = own.entries.iter().filter_map(|entry| entry.images.first());
            images.filter(|image| !image.value.build.is_empty()).map(|image| vec![text(image.as_ref())]).collect()
        },
    },
    Compared {
        what: "search domain",
        suspect: Suspect::Slip,
        symptom: "Short names would not resolve on this node.",
        of: |own| vec![own.node.search_domains().map(|domain| text(domain.as_ref())).collect()],
    },
    Compared {
        what: "domain",
        suspect: Suspect::Slip,
        symptom: "The node would register under a name that does not resolve.",
        of: |own| match &own.node.hostname {
            Hostname::Known { name, .. } => {
                vec![Name::new(&name.value).parent().map(|own| text(name.span.holding(own))).into_iter().collect()]
            }
            Hostname::Missing | Hostname::Unknown => Vec::new(),
        },
    },
];

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let entries = grouped(install.site.boot_entries.iter().filter_map(|&entry| Some((entry.machine?, entry))));
    let nodes = install.present_nodes().filter(|node| !node.is(Role::Arbiter));
    let subnets = Subnets::of(install);
    for nodes in grouped(nodes.map(|node| (subnets.holding(node), node))).into_values().filter(|nodes| nodes.len() > 2)
    {
        let entries_of = |machine: &&Machine| entries.get::<Span>(&machine.span).into_iter().flatten().copied();
        let booted = |node| Booted { node, entries: node.machines.iter().flat_map(entries_of).collect() };
        let nodes: Vec<Booted<'_, '_>> = nodes.into_iter().map(booted).collect();
        let mut peers = Vec::new();
        for compared in COMPARED {
            peers.clear();
            peers.extend(nodes.iter().map(|own| Peer { name: &own.node.name, statements: (compared.of)(own) }));
            let odd = compared.odd_ones(&peers, "other nodes of its subnet").into_iter();
            findings.extend(odd.map(|(index, finding)| finding.about([Subject::Node(peers[index].name.to_owned())])));
        }
    }
    findings.extend(on_lone_networks(install));
    Ok(())
}

const NETWORK: Compared<()> = Compared {
    what: "network",
    suspect: Suspect::Slip,
    symptom: "No file gives that network a gateway or a DHCP subnet, so the node would not reach the others.",
    of: (),
};

/// One variable may give every file the same mistyped address, and then only the other nodes' addresses disagree.
fn on_lone_networks(install: &Install<'_>) -> Vec<Finding> {
    let networks: Vec<_> = install.cluster.into_iter().flat_map(|cluster| cluster.stated_machine_networks()).collect();
    let nodes = install.present_nodes().filter(|node| !node.is(Role::Arbiter));
    let nodes: Vec<_> =
        nodes.filter_map(|node| Some((node, node.address.filter(|own| own.value.is_ipv4())?))).collect();
    let is_provided = |&(node, own): &(&Node<'_>, Spanned<IpAddr>)| {
        let mut links = node.machines.iter().flat_map(|machine| machine.addresses());
        networks.iter().any(|network| network.value.contains(own.value))
            || install.site.dhcp_servers.iter().any(|server| server.subnet_of(own.value).is_some())
            || links.any(|link| {
                link.value.ip() == own.value && node.gateways().iter().any(|gateway| link.value.contains(gateway.value))
            })
    };
    // Workers often lie in a network that these files say nothing of.
    let is_suspect =
        |own: &(&Node<'_>, Spanned<IpAddr>)| !own.0.is(Role::Worker) && !own.0.is(Role::Infra) && !is_provided(own);
    if !nodes.iter().any(is_suspect) {
        return Vec::new();
    }
    let network = |own: Spanned<IpAddr>| subnet(own.value, 24).map(|network| text(own.span.holding(network)));
    let peers: Vec<_> = nodes
        .iter()
        .map(|&(node, own)| Peer { name: &node.name, statements: vec![Vec::from_iter(network(own))] })
        .collect();
    let odd = NETWORK.odd_ones(&peers, "other nodes").into_iter();
    odd.filter(|&(index, _)| is_suspect(&nodes[index])).map(|(_, finding)| finding).collect()
}

fn text(value: Spanned<impl ToString>) -> Spanned<String> {
    value.map(|value| value.to_string())
}

impl Booted<'_, '_> {
    /// What each of its files says, or else what it is told by DHCP.
    fn each_machine(&self, of: fn(&Machine) -> Vec<Spanned<IpAddr>>, told: Vec<Spanned<IpAddr>>) -> Vec<Statement> {
        let lists = self.node.machines.iter().map(|machine| of(machine)).chain([told]);
        lists.map(|list| list.into_iter().map(|address| address.map(address_text)).collect()).collect()
    }

    /// What each of its files says of each interface that holds one of its addresses in the subnet.
    fn each_link(&self, of: fn(&Machine, &Interface, IpAddr) -> Option<Spanned<String>>) -> Vec<Statement> {
        let Some(main) = self.node.address else { return Vec::new() };
        let of_machine = |machine: &&Machine| {
            let holder = machine.interfaces().iter().find(|interface| interface.prefix_length_of(main.value).is_some());
            let addresses =
                holder.into_iter().flat_map(|interface| interface.addresses.iter().filter_map(|own| own.value));
            addresses.filter_map(|address| of(machine, holder?, address.ip())).collect()
        };
        self.node.machines.iter().map(of_machine).collect()
    }

    fn each_entry(&self, is_wanted: fn(&Download) -> bool) -> Vec<Statement> {
        let server = |own: &Download| {
            own.span.holding(own.port.map_or(own.host.to_string(), |port| format!("{}:{port}", own.host)))
        };
        let downloads = self.entries.iter().flat_map(|entry| &entry.downloads).filter(|download| is_wanted(download));
        downloads.map(|download| vec![server(download)]).collect()
    }
}

/// How many nodes say that they lie in each network.
struct Subnets {
    stated: FxHashMap<IpNetwork, usize>,
    prefixes: Vec<u8>,
}

impl Subnets {
    fn of(install: &Install<'_>) -> Self {
        let mut stated = FxHashMap::default();
        for node in &install.nodes {
            let statics = node.machines.iter().flat_map(|machine| machine.addresses()).map(|own| own.value);
            let leased = node.reservation.and_then(|(server, _)| server.subnet_of(node.address?.value)?.network);
            let own = statics.chain(leased).find(|own| node.address.is_some_and(|address| own.contains(address.value)));
            own.and_then(|own| subnet(own.ip(), own.prefix()))
                .into_iter()
                .for_each(|own| *stated.entry(own).or_default() += 1);
        }
        let prefixes: Vec<u8> = sorted(stated.keys().map(|network: &IpNetwork| network.prefix()));
        Self { stated, prefixes }
    }

    /// The one that most nodes state, so that a wrong prefix length does not part a node from its peers.
    fn holding(&self, node: &Node<'_>) -> Option<IpNetwork> {
        let address = node.address?.value;
        let around = self.prefixes.iter().filter_map(|&prefix| subnet(address, prefix));
        around.filter(|own| self.stated.contains_key(own)).max_by_key(|own| self.stated[own])
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const CP2: &str = "pxelinux.cfg/01-52-54-00-28-00-12";

    fn booted(old: &str, new: &str) -> Lab {
        Lab::example("upi-static").replace(CP2, old, new)
    }

    fn bonded(old: &str, new: &str) -> Lab {
        Lab::example("disconnected").replace("agent-config.yaml", old, new)
    }

    #[test]
    fn one_gateway_or_netmask_among_many_is_shown_with_two_witnesses() {
        let finding =
            booted("::10.40.0.1:", "::10.40.0.7:").warns(RULE.id, &["cp2 has the gateway 10.40.0.7", "5 other"]);
        assert_eq!((finding.labels[0].path.as_str(), finding.labels.len()), (CP2, 3));
        booted("255.255.255.0", "255.255.0.0").warns(RULE.id, &["prefix length 16"]);
        booted(":8080/master", ":8088/master").warns(RULE.id, &["Ignition server", "8088"]);
        Lab::example("upi-static").is_quiet(RULE.id);
    }

    #[test]
    fn a_master_alone_in_a_network_that_nothing_provides_is_a_slip() {
        let bare = Lab::dnsmasq().drop_lines("dnsmasq.conf", "dhcp-").remove("install-config.yaml");
        let moved = |old, new| bare.clone().replace_all("haproxy.cfg", old, new).replace("cluster.hosts", old, new);
        moved("10.10.0.11", "10.1.0.11").warns(RULE.id, &["master1 has the network 10.1.0.0/24"]);
        moved("10.10.0.21", "10.10.1.21").is_quiet(RULE.id);
        moved("10.10.0.11", "172.16.0.11").is_quiet(RULE.id);
    }

    #[test]
    fn the_label_is_on_the_setting_itself() {
        let marked = |lab: Lab| {
            let excerpt = lab.warns(RULE.id, &[]).labels.remove(0).excerpt;
            excerpt.line[excerpt.marked].to_owned()
        };
        assert_eq!(marked(bonded("10.70.0.12, prefix-length: 24", "10.70.0.12, prefix-length: 25")), "25");
        assert_eq!(marked(bonded("id: 70}", "id: 7}")), "7");
    }

    #[test]
    fn a_second_subnet_a_pair_and_a_server_of_its_own_are_meant() {
        let elsewhere = booted("10.40.0.12::10.40.0.1:", "10.40.1.12::10.40.1.1:");
        elsewhere.is_quiet(RULE.id);
        let pair = booted("::10.40.0.1:", "::10.40.0.7:");
        pair.replace("pxelinux.cfg/01-52-54-00-28-00-13", "::10.40.0.1:", "::10.40.0.7:").is_quiet(RULE.id);
        booted("bastion.rack.example.test:8080/master", "files.example.test/master").is_quiet(RULE.id);
    }
}
