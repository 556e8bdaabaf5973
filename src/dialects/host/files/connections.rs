//! What ifcfg files and keyfiles have in common, and the networking that they add up to.

use std::net::IpAddr;
use std::str::FromStr;

use super::{Folder, Part, ifcfg, keyfile};
use crate::finding::{Defect, Effect};
use crate::site::machine::{Gateway, Interface, InterfaceKind, Machine, Networking, Resolver};
use crate::site::system::{Connection, System};
use crate::site::{Mac, Name};
use crate::source::{File, Maybe, Span, Spanned, limits, placeholder};

/// NetworkManager's for Ethernet.
const USUAL_METRIC: u32 = 100;

/// The settings of one interface.
pub(super) struct Profile {
    pub interface: Interface,
    pub mac: Option<Spanned<Mac>>,
    /// The bond or bridge that it is a port of.
    pub controller: Option<Spanned<String>>,
    pub gateways: Vec<Maybe<IpAddr>>,
    pub never_default: bool,
    pub metric: Option<u32>,
    pub resolver: Resolver,
    pub unmanaged: Option<Span>,
    pub refuses_name_servers: Option<Span>,
    /// Nothing in the file was beyond us.
    pub is_whole: bool,
}

impl Profile {
    pub fn new(span: Span, name: Option<String>, kind: InterfaceKind) -> Self {
        Self {
            interface: Interface { span, name, kind, addresses: Vec::new(), dhcp: None, mtu: None },
            mac: None,
            controller: None,
            gateways: Vec::new(),
            never_default: false,
            metric: None,
            resolver: Resolver::default(),
            unmanaged: None,
            refuses_name_servers: None,
            is_whole: true,
        }
    }

    pub fn add_search(&mut self, list: Spanned<&str>) {
        let domains = list.value.split([' ', ';', ',']).filter(|domain| !domain.is_empty() && !domain.starts_with('~'));
        let known = domains.filter(|domain| !placeholder::is_unknown(domain));
        self.resolver.search.extend(known.map(|domain| list.span.holding(Name::new(domain))));
    }

    fn connection(&self) -> Connection {
        let Interface { span, name, addresses, dhcp, .. } = &self.interface;
        let gateway = self.gateways.iter().find(|gateway| gateway.value.is_none_or(|address| address.is_ipv4()));
        let route = gateway.map(|gateway| gateway.span).or(*dhcp).filter(|_| !self.never_default);
        Connection {
            span: *span,
            name: name.clone().unwrap_or_else(|| "an unnamed interface".to_owned()),
            addresses: addresses.iter().filter_map(|own| Some(own.into_known()?.map(|network| network.ip()))).collect(),
            may_have_more_addresses: !self.is_whole
                || dhcp.is_some()
                || addresses.iter().any(|own| own.value.is_none()),
            dhcp: *dhcp,
            default_route: route.map(|span| span.holding(self.metric.unwrap_or(USUAL_METRIC))),
            unmanaged: self.unmanaged,
            refuses_name_servers: self.refuses_name_servers,
            lacks_name_servers: self.is_whole && self.resolver.servers.is_empty(),
        }
    }
}

/// Reads the values of one file, and records those that are malformed.
pub(super) struct Values<'f> {
    pub file: &'f File,
    pub defects: &'f mut Vec<Defect>,
}

impl Values<'_> {
    /// `what` has its article: "an address".
    pub fn parse<T: FromStr>(&mut self, text: Maybe<&str>, what: &str) -> Maybe<T> {
        let written = text.value.filter(|text| !placeholder::is_unknown(text));
        let value = written.and_then(|text| text.parse().ok());
        if let Some(written) = written.filter(|_| value.is_none()) {
            self.report(Effect::Refused, format!("`{written}` is not {what}"), text.span);
        }
        text.span.holding(value)
    }

    pub fn report(&mut self, effect: Effect, message: String, span: Span) {
        if self.defects.len() < limits::DEFECTS_PER_FILE {
            let defect = Defect::new(effect, message, span, "this cannot be read");
            let help = "The interface would come up without the setting, or not at all. Correct the line.";
            self.defects.push(defect.help(help).naming_lookalikes(self.file));
        }
    }
}

pub(super) fn read(folder: &Folder<'_>, machine: &mut Machine, system: &mut System, defects: &mut Vec<Defect>) {
    let mut profiles: Vec<Profile> =
        folder.all(Part::Ifcfg).filter_map(|file| ifcfg::read(&mut Values { file, defects })).collect();
    folder.all(Part::Routing).for_each(|file| ifcfg::add_routing(&mut Values { file, defects }, &mut profiles));
    profiles.extend(folder.all(Part::Keyfile).filter_map(|file| keyfile::read(&mut Values { file, defects })));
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
        if let (InterfaceKind::Aggregate { ports }, Some(name)) = (&mut interface.kind, &interface.name) {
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
