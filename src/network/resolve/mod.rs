//! What the site's name servers would answer.

mod answer;
mod observed;
mod reach;
mod sources;
mod table;
mod zones;

use std::net::IpAddr;

pub use self::answer::{Answer, NO_SERVER, Outcome, Question, Refusal};
use self::observed::Observed;
use crate::site::dns::{NameServer, RecordType};
use crate::site::{Host, Name, Site};
use crate::source::Span;

/// What one server would answer.
pub fn ask<'a>(server: &'a NameServer, question: Question<'_>) -> Answer<'a> {
    let mut answer = sources::answer(server, question);
    if let (Some(gap), Outcome::Absent(_) | Outcome::Forwarded(_)) = (server.gaps.first(), &answer.outcome) {
        answer.outcome = Outcome::Hidden(gap.clone());
    }
    answer
}

/// What keeps a server from answering `client` about `name`, when asked at `server_address`.
pub fn refusal(server: &NameServer, server_address: Option<IpAddr>, client: IpAddr, name: &Name) -> Option<Refusal> {
    reach::refusal(&server.reach, server_address, client, name)
        .or_else(|| server.zones().find_map(|views| zones::refusal(views, client, name)))
}

/// The site's name servers, asked from the nodes' network. What probes saw fills in where they cannot tell.
#[derive(Clone, Debug)]
pub struct Resolver<'a> {
    servers: Vec<&'a NameServer>,
    client: Option<IpAddr>,
    observed: Observed<'a>,
}

impl<'a> Resolver<'a> {
    pub fn new(servers: Vec<&'a NameServer>, client: Option<IpAddr>) -> Self {
        Self { servers, client, observed: Observed::default() }
    }

    pub fn of(site: &Site<'a>) -> Self {
        let statics = site.machines.iter().flat_map(|machine| machine.addresses()).map(|address| address.value.ip());
        let networks = site.cluster().into_iter().flat_map(|cluster| cluster.stated_machine_networks());
        let reserved =
            site.reservations().filter_map(|reservation| reservation.address.as_ref()?.value.as_ref()?.address());
        let client = statics.chain(networks.map(|network| network.value.broadcast())).chain(reserved).next();
        Self { observed: Observed::of(site), ..Self::new(site.name_servers.clone(), client) }
    }

    /// The files alone.
    pub fn declared(&self) -> Self {
        Self::new(self.servers.clone(), self.client)
    }

    pub fn has_servers(&self) -> bool {
        !self.servers.is_empty() || !self.observed.is_empty()
    }

    pub fn lookup(&self, name: &Name, record_type: RecordType) -> Answer<'a> {
        let question = Question { name, record_type, client: self.client };
        let declared = self.servers.iter().map(|server| ask(server, question));
        self.observed.complete(question, declared.fold(Outcome::NoServer.into(), Answer::or))
    }

    /// The addresses of both families, IPv4 first.
    pub fn addresses(&self, name: &Name) -> Answer<'a> {
        let mut ipv4 = self.lookup(name, RecordType::A);
        if self.observed.is_empty() && !self.servers.iter().any(|it| sources::may_serve(it, RecordType::Aaaa)) {
            return ipv4;
        }
        let ipv6 = self.lookup(name, RecordType::Aaaa);
        match (&mut ipv4.outcome, &ipv6.outcome) {
            (Outcome::Found(records), Outcome::Found(more)) => records.extend(more),
            (_, Outcome::Found(_)) => return ipv6,
            _ => {}
        }
        ipv4
    }

    /// A saved answer that a name right below `domain` does not exist, which no wildcard would allow.
    pub fn denial_below(&self, domain: &Name) -> Option<Span> {
        self.servers
            .iter()
            .flat_map(|server| server.zones())
            .find_map(|views| zones::denial_below(&views.saved, domain))
    }

    pub fn pointers(&self, address: IpAddr) -> Answer<'a> {
        self.lookup(&Name::reverse(address), RecordType::Ptr)
    }

    /// The addresses that a host stands for; none if the files cannot tell.
    pub fn addresses_of(&self, host: &Host) -> Vec<IpAddr> {
        match host {
            Host::Address(address) => vec![*address],
            Host::Name(name) => self.addresses(name).addresses().map(|address| address.value).collect(),
        }
    }
}
