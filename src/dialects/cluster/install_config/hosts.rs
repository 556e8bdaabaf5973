//! The machines that the baremetal and vsphere platforms list.

use crate::dialects::host::nmstate;
use crate::site::cluster::{Endpoint, Role};
use crate::site::install_config::{Field, InstallConfig};
use crate::site::machine::{Gateway, Interface, InterfaceKind, Machine, Networking, Resolver, Witness};
use crate::site::{Facts, Mac};
use crate::source::{File, Spanned};

pub(super) fn read(file: &File, config: &InstallConfig, facts: &mut Facts) {
    let listed = |path| config.at(path).items().filter(|host| !host.is_unknown());
    for host in listed("platform.baremetal.hosts") {
        let mut machine = server(host);
        if let Some(network) = host.at("networkConfig").node.filter(|node| !node.entries().is_empty()) {
            nmstate::read(file, network, &mut machine, &mut facts.defects);
        }
        facts.machines.push(machine);
    }
    facts.machines.extend(listed("platform.vsphere.hosts").map(virtual_machine));
}

fn role(host: Field<'_>) -> Option<Spanned<Role>> {
    let role = host.at("role").spanned()?;
    Some(role.span.holding(match role.value {
        "bootstrap" => Role::Bootstrap,
        "master" | "control-plane" => Role::ControlPlane,
        "arbiter" => Role::Arbiter,
        "worker" | "compute" => Role::Worker,
        _ => return None,
    }))
}

fn server(host: Field<'_>) -> Machine {
    let mac = host.at("bootMACAddress");
    let known_mac = mac.text().and_then(|text| text.parse::<Mac>().ok()).filter(|mac| !mac.is_blank());
    Machine {
        label: host.at("name").owned().into_known(),
        roles: role(host).into_iter().collect(),
        macs: known_mac.map(|known| mac.span().holding(known)).into_iter().collect(),
        bmc: host
            .at("bmc.address")
            .owned()
            .into_known()
            .map(|address| Endpoint::of_bmc(address.as_ref().map(String::as_str), false).host),
        ..Machine::new(Witness::Installer, host.at("name").span())
    }
}

fn virtual_machine(host: Field<'_>) -> Machine {
    let device = host.at("networkDevice");
    let (addresses, gateway, servers) = (device.at("ipAddrs"), device.at("gateway"), device.at("nameservers"));
    let interface = Interface {
        addresses: addresses.items().map(Field::network).collect(),
        ..Interface::new(device.key, None, InterfaceKind::Ethernet)
    };
    let gateways = gateway.is_set().then(|| Gateway { address: gateway.address(), interface: None });
    let complete = addresses.is_set() && addresses.is_whole() && servers.is_whole();
    Machine {
        // The installer hands the guest the name of its VM.
        hostname: Some(device.key.holding(None)),
        roles: role(host).into_iter().collect(),
        networking: Some(Networking {
            span: device.key,
            interfaces: vec![interface],
            gateways: gateways.into_iter().collect(),
            void_route: None,
            complete,
        }),
        resolver: Some(Resolver { servers: servers.items().map(Field::address).collect(), search: Vec::new() }),
        ..Machine::new(Witness::Installer, host.at("role").span())
    }
}
