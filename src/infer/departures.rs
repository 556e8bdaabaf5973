//! Where a node's own files, or its lease, differ from the address plan.

use std::net::IpAddr;

use super::Node;
use crate::site::Mac;
use crate::site::cluster::Role;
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

impl Node<'_> {
    /// In anything but its MAC.
    pub fn departures(&self) -> Vec<Departure> {
        let Some(row) = self.plan.first() else { return Vec::new() };
        let length = row.prefix_length.zip(row.addresses.first()).and_then(|(planned, address)| {
            let mut interfaces = self.machines.iter().flat_map(|machine| machine.interfaces());
            let actual = interfaces.find_map(|interface| interface.prefix_length_of(address.value))?;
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
