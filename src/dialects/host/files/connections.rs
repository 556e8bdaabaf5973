//! The networking that a machine's ifcfg files and keyfiles add up to.

use super::folder::{Folder, Part};
use super::profile::{Profile, Values};
use super::{ifcfg, keyfile};
use crate::finding::Defect;
use crate::site::machine::{Gateway, InterfaceKind, Machine, Networking, Resolver};
use crate::site::system::System;

pub(super) fn read(folder: &Folder<'_>, machine: &mut Machine, system: &mut System, defects: &mut Vec<Defect>) {
    const IFCFG: &str = "ifcfg/invalid-value";
    const KEYFILE: &str = "networkmanager/invalid-value";
    let mut profiles: Vec<Profile> = folder
        .all(Part::Ifcfg)
        .filter_map(|file| ifcfg::read(&mut Values { file, defects, invalid_code: IFCFG }))
        .collect();
    folder
        .all(Part::Routing)
        .for_each(|file| ifcfg::add_routing(&mut Values { file, defects, invalid_code: IFCFG }, &mut profiles));
    profiles.extend(
        folder
            .all(Part::Keyfile)
            .filter_map(|file| keyfile::read(&mut Values { file, defects, invalid_code: KEYFILE })),
    );
    if profiles.is_empty() {
        defects.extend(folder.all(Part::Ifcfg).find_map(ifcfg::stays_down));
    }
    system.connections = profiles.iter().filter(|own| own.controller.is_none()).map(Profile::connection).collect();
    let Some(main) = profiles.iter().min_by_key(|own| own.interface.addresses.is_empty()) else { return };

    let complete = profiles.iter().all(|profile| profile.is_whole);
    let mut networking = Networking {
        span: main.interface.span,
        interfaces: Vec::new(),
        gateways: Vec::new(),
        void_route: None,
        complete,
    };
    let mut resolver = Resolver::default();
    for profile in &profiles {
        let mut interface = profile.interface.clone();
        if let (InterfaceKind::Aggregate { ports, .. }, Some(name)) = (&mut interface.kind, &interface.name) {
            ports.extend(profiles.iter().filter_map(|port| {
                let controller = port.controller.as_ref().filter(|controller| controller.value == *name)?;
                Some(controller.span.holding(port.interface.name.clone()?))
            }));
        }
        let name = interface.name.clone().map(|name| interface.span.holding(name));
        let gateways = profile.gateways.iter().filter(|_| !profile.never_default);
        networking.gateways.extend(gateways.map(|&address| Gateway { address, interface: name.clone() }));
        networking.interfaces.push(interface);
        resolver.servers.extend(&profile.resolver.servers);
        resolver.search.extend_from_slice(&profile.resolver.search);
        machine.macs.extend(profile.mac);
    }
    machine.networking = Some(networking);
    machine.resolver = Some(resolver);
}
