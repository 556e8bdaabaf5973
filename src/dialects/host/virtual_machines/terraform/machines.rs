//! One virtual machine, or one node that the variables list.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::values::address;
use crate::dialects::boot::entries::read_network;
use crate::finding::Defect;
use crate::formats::kernel_arguments::{Argument, prefix_length};
use crate::formats::yaml::Node;
use crate::site::boot::role_named_by;
use crate::site::hardware::{CpuModel, Hardware};
use crate::site::machine::{Gateway, Interface, InterfaceKind, Machine, Networking, Resolver, Witness};
use crate::site::{Host, Mac};
use crate::source::{File, Spanned, words};

pub(super) fn read(file: &File, node: &Node, defects: &mut Vec<Defect>) -> Machine {
    let mut machine = Machine::new(Witness::Hypervisor, node.get("name").unwrap_or(node).span);
    machine.label = node.word_at("name").map(|name| name.map(str::to_owned));
    machine.roles.extend(node.word_at("role").and_then(|role| role.map(role_named_by).into_known()));
    machine.macs = node.list_at("macs").iter().filter_map(|node| mac(node, defects)).collect();
    // The reader of the network's definition judges these.
    let lease = node.list_at("leases").iter().find_map(|lease| lease.parsed::<IpAddr>().into_known());
    machine.reached_as = lease.map(|lease| lease.map(Host::Address));
    machine.hardware = Some(hardware(node));

    let lines = node.list_at("kernel-arguments").iter().map(|line| file.slice(line.span).trim_matches('"'));
    let arguments: Vec<_> =
        lines.flat_map(|line| line.split("\\n")).flat_map(words::split).map(Argument::new).collect();
    if arguments.is_empty() {
        add_settings(node, &mut machine, defects);
    } else {
        // Its Ignition file may set more, such as the name servers.
        read_network(file, &arguments, false, &mut machine, defects);
    }
    machine
}

fn mac(node: &Node, defects: &mut Vec<Defect>) -> Option<Spanned<Mac>> {
    let text = node.word()?;
    let mac = text.value.parse::<Mac>().ok();
    if mac.is_none() && text.value.contains(':') {
        let defect = Defect::of(
            "terraform/invalid-mac",
            format!("`{}` is not a MAC", text.value),
            text.span,
            "six bytes are needed",
        );
        defects.push(defect.help("The hypervisor would refuse the machine. Correct the value."));
    }
    text.span.holding(mac.filter(|mac| !mac.is_blank())).into_known()
}

fn add_settings(node: &Node, machine: &mut Machine, defects: &mut Vec<Defect>) {
    let (masks, mut interfaces) = (node.list_at("netmask"), Vec::new());
    let mut has_every_length = true;
    for (index, written) in node.list_at("addresses").iter().enumerate() {
        let (span, text) = (written.span, written.raw().unwrap_or_default());
        let mut interface = Interface::new(span, None, InterfaceKind::Ethernet);
        if matches!(text, "dhcp" | "auto") {
            interface.dhcp = Some(span);
        } else {
            let mask = || masks.get(index).or(masks.first())?.raw();
            let length = text.split_once('/').map(|(_, length)| length).or_else(mask).and_then(prefix_length);
            let own = text.split('/').next().and_then(|own| own.parse().ok()).or(address(written, defects).value);
            let network =
                |own: IpAddr| length.and_then(|length| IpNetwork::new(own, length).ok()).unwrap_or(own.into());
            has_every_length &= length.is_some();
            interface.addresses.push(span.holding(own.map(network)));
        }
        interfaces.push(interface);
    }
    let Some(span) = interfaces.first().map(|interface| interface.span) else { return };
    let gateways =
        node.list_at("gateways").iter().map(|node| Gateway { address: address(node, defects), interface: None });
    let gateways = gateways.filter(|_| has_every_length).collect();
    let servers: Vec<_> = node.list_at("resolvers").iter().map(|node| address(node, defects)).collect();
    machine.networking = Some(Networking { span, interfaces, gateways, void_route: None, complete: false });
    machine.resolver = (!servers.is_empty()).then(|| Resolver { servers, search: Vec::new() });
}

fn hardware(node: &Node) -> Hardware {
    let numbers = |key| node.list_at(key).iter().map(|node| node.parsed::<u64>().into_known());
    let factors: Option<Vec<_>> = numbers("cpu-factors").collect();
    let model = node.list_at("cpu-model").first().and_then(Node::word);
    Hardware {
        cpus: factors.and_then(|all| all.into_iter().reduce(|a, b| a.map(|a| a.saturating_mul(b.value)))),
        memory_bytes: numbers("memory-mib").next().flatten().map(|size| size.map(|mib| mib.saturating_mul(1 << 20))),
        cpu_model: model.map(|name| CpuModel {
            name: name.map(str::to_owned),
            is_default: false,
            added_features: Vec::new(),
            passthrough: "host",
        }),
        ..Hardware::default()
    }
}
