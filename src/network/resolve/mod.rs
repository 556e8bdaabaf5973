//! What the site's name servers would answer.

mod observed;
mod table;
mod zones;

use std::net::IpAddr;

use self::observed::Observed;
use crate::site::dns::{Data, NameServer, Record, RecordType};
use crate::site::{Gap, Host, Name, Site};
use crate::source::{Span, Spanned};

#[derive(Clone, Copy, Debug)]
pub struct Question<'q> {
    pub name: &'q Name,
    pub record_type: RecordType,
    /// Who asks, which decides the view.
    pub client: Option<IpAddr>,
}

#[derive(Clone, Debug)]
pub struct Answer<'a> {
    /// The CNAMEs that were followed, in order.
    pub aliases: Vec<&'a Record>,
    pub outcome: Outcome<'a>,
}

#[derive(Clone, Debug)]
pub enum Outcome<'a> {
    /// Never empty; every record is of the type that was asked for, and its data is known.
    Found(Vec<&'a Record>),
    /// The server itself says that there is none, because of the zone or setting at this place.
    Absent(Span),
    /// The server passes the question on; the place is that of the setting, or of the server.
    Forwarded(Span),
    /// The answer may lie in something that we could not see.
    Hidden(Gap),
    /// No name server is among the files.
    NoServer,
}

/// A setting that keeps a server from answering a client.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub span: Span,
    /// A clause that names the setting: "`allow-query` admits only 10.2.0.0/24".
    pub reason: String,
    /// A sentence on what to write instead.
    pub remedy: String,
    /// The server does not refuse the question, but passes it on instead of using its own records.
    pub is_forwarded: bool,
}

impl<'a> From<Outcome<'a>> for Answer<'a> {
    fn from(outcome: Outcome<'a>) -> Self {
        Self { aliases: Vec::new(), outcome }
    }
}

impl<'a> Answer<'a> {
    pub fn records(&self) -> &[&'a Record] {
        if let Outcome::Found(records) = &self.outcome { records } else { &[] }
    }

    pub fn is_found(&self) -> bool {
        matches!(self.outcome, Outcome::Found(_))
    }

    /// The place that proves that there is no such record.
    pub fn absence(&self) -> Option<Span> {
        if let Outcome::Absent(span) = self.outcome { Some(span) } else { None }
    }

    /// Each address, with the place where it is written.
    pub fn addresses(&self) -> impl Iterator<Item = Spanned<IpAddr>> + '_ {
        self.records().iter().filter_map(|record| Some(record.data_span.holding(record.address()?)))
    }

    /// Why the answer is unknown, as a clause.
    pub fn doubt(&self) -> Option<String> {
        match &self.outcome {
            Outcome::Found(_) | Outcome::Absent(_) => None,
            Outcome::Forwarded(_) => Some("the name is left to another name server".to_owned()),
            Outcome::Hidden(gap) => Some(gap.reason.clone()),
            Outcome::NoServer => Some(NO_SERVER.to_owned()),
        }
    }

    /// Of two servers' answers, the one that says more. A gap in either keeps an absence unproven.
    fn or(self, other: Self) -> Self {
        let weight = |answer: &Self| match answer.outcome {
            Outcome::Found(_) => 4,
            Outcome::Hidden(_) => 3,
            Outcome::Absent(_) => 2,
            Outcome::Forwarded(_) => 1,
            Outcome::NoServer => 0,
        };
        if weight(&other) > weight(&self) { other } else { self }
    }
}

pub const NO_SERVER: &str = "no DNS files were found";

/// What one server would answer.
pub fn ask<'a>(server: &'a NameServer, question: Question<'_>) -> Answer<'a> {
    let mut answer = match &server.data {
        Data::Table(table) => table::answer(server, table, question),
        Data::Zones(views) => zones::answer(server, views, question),
    };
    if let (Some(gap), Outcome::Absent(_) | Outcome::Forwarded(_)) = (server.gaps.first(), &answer.outcome) {
        answer.outcome = Outcome::Hidden(gap.clone());
    }
    answer
}

/// What keeps a server from answering `client` about `name`, when asked at `server_address`.
pub fn refusal(server: &NameServer, server_address: Option<IpAddr>, client: IpAddr, name: &Name) -> Option<Refusal> {
    match &server.data {
        Data::Table(table) => table::refusal(table, server_address),
        Data::Zones(views) => zones::refusal(views, server_address, client, name),
    }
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
        let (mut ipv4, ipv6) = (self.lookup(name, RecordType::A), self.lookup(name, RecordType::Aaaa));
        match (&mut ipv4.outcome, &ipv6.outcome) {
            (Outcome::Found(records), Outcome::Found(more)) => records.extend(more),
            (_, Outcome::Found(_)) => return ipv6,
            _ => {}
        }
        ipv4
    }

    /// A saved answer that a name right below `domain` does not exist, which no wildcard would allow.
    pub fn denial_below(&self, domain: &Name) -> Option<Span> {
        self.servers.iter().find_map(|server| match &server.data {
            Data::Zones(views) => zones::denial_below(&views.saved, domain),
            Data::Table(_) => None,
        })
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
