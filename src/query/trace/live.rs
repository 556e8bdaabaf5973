//! The same connection on the real network.

use std::net::SocketAddr;

use super::{Destination, Hop, Kind, Status, Trace, Tracer};
use crate::infer::Install;
use crate::network::verify::{self, Rejection};
use crate::policy::live::POLICY;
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
        let tracer = Tracer { install, destination };
        let own = tracer.service().and_then(|service| POLICY.requests_for(service.need).into_iter().next());
        let talk =
            Talk { tls: tracer.speaks_tls(), requests: vec![own.unwrap_or_else(|| POLICY.trace_request.clone())] };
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
        let is_service = self.service().is_some();
        let status = match (&contact.session, contact.cut_short()) {
            (Err(_), _) => Status::Stops,
            _ if self.turns_away(contact) => Status::Stops,
            (_, None) => Status::Passes,
            _ if contact.is_answered() => Status::Passes,
            // That other ports speak TLS is only a guess.
            (_, Some(Failure::NotTls)) if !is_service => Status::Passes,
            (_, Some(Failure::NotTls | Failure::Closed | Failure::TimedOut)) if is_service => Status::Stops,
            _ => Status::Unknown,
        };
        self.hop(Kind::Address, SocketAddr::new(contact.address, port), None)
            .ends(status, contact.to_string())
            .remark(self.rejection(contact).map(|rejection| format!("the certificate {rejection}")))
    }

    /// A client tries the next address only if it cannot connect, so one that answers wrongly spoils them all.
    pub(super) fn is_turned_away(&self) -> bool {
        let visits = self.install.site.visits().filter(|visit| visit.party == Party::Destination);
        visits.flat_map(|visit| &visit.contacts).any(|contact| self.turns_away(contact))
    }

    fn turns_away(&self, contact: &Contact) -> bool {
        contact.is_failing() || self.rejection(contact).is_some()
    }

    /// An address in place of the name asks for no certificate in particular.
    fn rejection<'c>(&'c self, contact: &'c Contact) -> Option<Rejection<'c>> {
        let host = &self.destination.host;
        let is_by_address =
            host.name().is_none() || self.service().is_some_and(|service| self.install.is_reached_by_address(service));
        verify::rejection(contact.leaf()?, (!is_by_address).then_some(host), self.install.now)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Lab;
    use crate::testing::certificates::leaf;

    const API: &str = "api.lab.example.test";

    fn traced(host: &str, port: u16, network: &str, served: &str) -> Trace {
        let destination = Destination { host: Host::new(host), port, address: None };
        let follow = |lab: &Lab| lab.workspace(|workspace| Trace::of(workspace, &destination)).unwrap();
        let (declared, planned) = (follow(&Lab::dnsmasq()), destination.clone());
        follow(&Lab::dnsmasq().live_by(
            move |install| declared.plan(0, install, &planned),
            network,
            &[("served", served)],
        ))
    }

    #[test]
    fn a_certificate_for_another_name_or_time_stops_it() {
        let serving = |host, pem: String| traced(host, 6443, "10.10.0.2:6443 -> certificate served", &pem);
        let other = || leaf(&["other.test"]).self_signed().pem();
        let trace = serving(API, other());
        assert_eq!(trace.status, Status::Stops);
        assert_eq!(trace.live[0].next[0].remarks[1], format!("the certificate is for other.test, not {API}"));
        assert_eq!(serving(API, leaf(&[API]).valid_hours(-48, -24).self_signed().pem()).status, Status::Stops);
        assert_eq!(serving(API, leaf(&[API]).self_signed().pem()).status, Status::Passes);
        assert_eq!(serving("10.10.0.2", other()).status, Status::Passes);
    }

    #[test]
    fn a_server_error_stops_it_and_a_demand_for_a_login_does_not() {
        for port in [80, 443, 8443] {
            let giving =
                |code| traced("a.apps.lab.example.test", port, &format!("10.10.0.2:{port} -> GET / gives {code}"), "");
            assert_eq!(
                [503, 403, 200].map(|code| giving(code).status),
                [Status::Stops, Status::Passes, Status::Passes]
            );
        }
    }

    #[test]
    fn a_client_passes_over_a_closed_address_but_not_over_a_wrong_answer() {
        let second =
            |answer| traced(API, 6443, &format!("{API} -> 10.10.0.2 10.10.0.3\n10.10.0.3 -> {answer}"), "").status;
        assert_eq!(second("connection refused"), Status::Passes);
        assert_eq!(second("GET /readyz gives 503"), Status::Stops);
    }
}
