//! The same connection on the real network.

use std::net::SocketAddr;

use super::{Destination, Hop, Kind, Status, Trace, Tracer};
use crate::infer::Install;
use crate::probe::network::{Plan, Talk, Target};
use crate::site::Host;
use crate::site::dns::Record;
use crate::site::observed::{Contact, Failure, Lookup, Party};

impl Trace {
    /// The probes for the site at `index`: the destination, and each member that the files lead to.
    pub fn plan(&self, index: usize, install: &Install<'_>, destination: &Destination) -> Plan {
        let mut plan = Plan::default();
        if index != self.index {
            return plan;
        }
        let talk = Talk { tls: Tracer { install, destination }.speaks_tls(), requests: Vec::new() };
        let host = install.span.holding(destination.host.clone());
        let target = Target::new(install, Party::Destination, host, destination.port, talk);
        let at = |address, port| Target { declared: vec![address], port, follows_dns: false, ..target.clone() };
        let service = install.services.iter().position(|service| service.port == destination.port);
        for member in members(&self.hops) {
            plan.visit(Target { party: Party::Member(service.unwrap_or_default()), ..at(member.ip(), member.port()) });
        }
        plan.visit(destination.address.map_or_else(|| target.clone(), |address| at(address, destination.port)));
        plan
    }
}

fn members(hops: &[Hop]) -> Vec<SocketAddr> {
    hops.iter().flat_map(|hop| hop.member().into_iter().chain(members(&hop.next))).collect()
}

impl Hop {
    fn member(&self) -> Option<SocketAddr> {
        self.subject.parse().ok().filter(|_| self.kind == Kind::Member && self.status != Status::Stops)
    }
}

impl Tracer<'_, '_> {
    /// Empty without `--live`.
    pub(super) fn live_hops(&self) -> Vec<Hop> {
        let site = &self.install.site;
        let Some(visit) = site.visits().find(|visit| visit.party == Party::Destination) else { return Vec::new() };
        let record = |lookup: &Lookup| {
            let hop = self.hop(Kind::Record, &lookup.name.value, None).remark(format!("from {}", lookup.server));
            match &lookup.reply {
                Ok(records) => {
                    let addresses = records.iter().filter_map(Record::address);
                    let address_hop = |address| match visit.contacts.iter().find(|it| it.address == address) {
                        Some(contact) => self.contact(contact),
                        None => self.hop(Kind::Address, address, None).ends(Status::Stops, "it is no one machine's"),
                    };
                    hop.then(addresses.map(address_hop).collect())
                }
                Err(why) => hop.ends(Status::Stops, why.to_string()),
            }
        };
        let mut hops: Vec<Hop> = site.lookups().map(record).collect();
        if hops.is_empty() {
            hops.extend(visit.contacts.iter().map(|contact| self.contact(contact)));
        }
        if let (Host::Name(name), true) = (&self.destination.host, hops.is_empty()) {
            hops.push(self.hop(Kind::Record, name, None).ends(Status::Unknown, "only a full name is asked for"));
        }
        hops
    }

    fn contact(&self, contact: &Contact) -> Hop {
        let port = self.destination.port;
        let is_service = self.install.services.iter().any(|service| service.port == port);
        let status = match (&contact.session, contact.cut_short()) {
            (Err(_), _) => Status::Stops,
            (_, None) => Status::Passes,
            _ if contact.is_answered() => Status::Passes,
            // That other ports speak TLS is only a guess.
            (_, Some(Failure::NotTls)) if !is_service => Status::Passes,
            (_, Some(Failure::NotTls | Failure::Closed | Failure::TimedOut)) if is_service => Status::Stops,
            _ => Status::Unknown,
        };
        self.hop(Kind::Address, SocketAddr::new(contact.address, port), None).ends(status, contact.to_string())
    }

    pub(super) fn remark_on_members(&self, hops: &mut [Hop]) {
        for hop in hops {
            if let Some(member) = hop.member() {
                let visits = self.install.site.visits().filter(|visit| visit.port == member.port());
                let contact = visits.flat_map(|visit| &visit.contacts).find(|it| it.address == member.ip());
                hop.remarks.extend(contact.map(|contact| format!("live: {contact}")));
            }
            self.remark_on_members(&mut hop.next);
        }
    }
}
