//! Where a node's own files, or its lease, differ from the address plan.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use super::{Hostname, Install, Node};
use crate::site::cluster::Role;
use crate::site::{Mac, Name, role_words};
use crate::source::Spanned;

#[derive(Debug)]
pub struct Departure {
    /// Such as "address" or "gateway".
    pub what: &'static str,
    pub planned: Spanned<String>,
    pub actual: Spanned<String>,
}

impl Departure {
    fn new<T: ToString>(what: &'static str, planned: Spanned<T>, actual: Spanned<T>) -> Self {
        Self { what, planned: planned.map(|it| it.to_string()), actual: actual.map(|it| it.to_string()) }
    }

    /// Lists agree if, in each address family that both have, they share an entry.
    fn between(what: &'static str, planned: &[Spanned<IpAddr>], actual: &[Spanned<IpAddr>]) -> Option<Self> {
        planned.iter().find_map(|&first| {
            let mut of_family = actual.iter().filter(|own| own.value.is_ipv4() == first.value.is_ipv4());
            let other = *of_family.clone().next()?;
            let is_planned = |own: &Spanned<IpAddr>| planned.iter().any(|planned| planned.value == own.value);
            (!of_family.any(is_planned)).then(|| Self::new(what, first, other))
        })
    }
}

impl<'a> Install<'a> {
    /// The nodes that the other files call by another name than the plan does. A plan in which most names differ
    /// has names of its own, such as those of an asset register.
    pub fn name_departures(&self) -> Vec<(&Node<'a>, Departure)> {
        let mut by_address = FxHashMap::<IpAddr, Vec<Spanned<&Name>>>::default();
        for record in self.site.records().take_while(|_| !self.plan.is_empty()) {
            let is_of_machine =
                !record.wildcard && !self.is_service_name(&record.name) && !role_words::is_numbered(&record.name);
            if let Some(address) = record.address().filter(|_| is_of_machine) {
                by_address.entry(address).or_default().push(record.span.holding(&record.name));
            }
        }
        let (mut departed, mut agreeing) = (Vec::new(), 0);
        for node in self.present_nodes() {
            let Some(planned) = node.planned_name() else { continue };
            let planned = planned.span.holding(planned.value.first_label().to_owned());
            let in_dns = node.assigned.iter().filter_map(|own| by_address.get(&own.value)).flatten();
            let mut names: Vec<_> = in_dns.map(|name| name.map(|name| name.first_label().to_owned())).collect();
            if let Hostname::Known { name, .. } = &node.hostname {
                names.push(name.span.holding(Name::new(&name.value).first_label().to_owned()));
            }
            if names.iter().any(|name| name.value == planned.value) {
                agreeing += 1;
            } else if let Some(actual) = names.into_iter().next() {
                departed.push((node, Departure { what: "name", planned, actual }));
            }
        }
        if departed.len() > agreeing { Vec::new() } else { departed }
    }
}

impl Node<'_> {
    /// In anything but its name and its MAC.
    pub fn departures(&self) -> Vec<Departure> {
        let Some(row) = self.plan.first() else { return Vec::new() };
        let length = row.prefix_length.zip(row.addresses.first()).and_then(|(planned, address)| {
            let mut interfaces = self.machines.iter().flat_map(|machine| machine.interfaces());
            let leased = || {
                let subnet = self.reservation?.0.subnet_of(address.value).filter(|subnet| !subnet.prefix_assumed)?;
                Some(subnet.span.holding(subnet.network?.prefix()))
            };
            let actual = interfaces.find_map(|interface| interface.prefix_length_of(address.value)).or_else(leased)?;
            (actual.value != planned.value).then(|| Departure::new("prefix length", planned, actual))
        });
        let role = self.planned_role().and_then(|planned| {
            let actual = self.role_source.span.holding(self.role());
            let differs = (planned.value == Role::ControlPlane) != (actual.value == Role::ControlPlane);
            differs.then(|| Departure::new("role", planned, actual))
        });
        let addresses: Vec<_> = self.plan.iter().flat_map(|row| row.addresses.iter().copied()).collect();
        let departures = [
            Departure::between("address", &addresses, &self.assigned),
            Departure::between("gateway", row.gateway.as_slice(), &self.gateways()),
            Departure::between("name server", &row.name_servers, &self.name_servers()),
            length,
            role,
        ];
        departures.into_iter().flatten().collect()
    }

    /// Set if a file knows the node only by MACs that the plan does not give it.
    pub fn mac_departure(&self) -> Option<Departure> {
        let planned = || self.plan.iter().flat_map(|row| &row.macs);
        let first = *planned().next()?;
        let reserved = self.reservation.and_then(|(_, own)| own.macs.iter().map(|mac| mac.into_known()).collect());
        let mut lists = self.machines.iter().map(|machine| machine.macs.clone()).chain(reserved);
        lists.find_map(|macs: Vec<Spanned<Mac>>| {
            let own = *macs.iter().find(|mac| !mac.value.is_blank())?;
            let is_planned = macs.iter().any(|mac| planned().any(|planned| planned.value == mac.value));
            (!is_planned).then(|| Departure::new("MAC", first, own))
        })
    }
}
