//! What to ask about one site, and the replies as facts of that site.

use std::net::{IpAddr, SocketAddr};

use indexmap::{IndexMap, IndexSet};

use super::connect::Talk;
use super::dns;
use super::error::ProbeError;
use super::exchange::{Probe, Replies, Reply};
use crate::dialects::cluster::certificates;
use crate::infer::Install;
use crate::site::dns::{Provenance, Record, RecordData, RecordType};
use crate::site::observed::{
    AskedServer, Chooser, Clock, Contact, DNS_PORT, Lookup, NoAnswer, Observation, Party, Session, Topic, Visit,
};
use crate::site::{Facts, Host, Name};
use crate::source::{SortOn, Span, Spanned};

#[derive(Debug, Default)]
pub struct Plan {
    pub(super) servers: Vec<AskedServer>,
    questions: IndexMap<Name, (Span, Topic)>,
    pub(super) targets: Vec<Target>,
}

/// A port that is tried on every address of a host.
#[derive(Clone, Debug)]
pub struct Target {
    pub party: Party,
    /// What clients ask for.
    pub host: Spanned<Host>,
    pub port: u16,
    pub talk: Talk,
    /// The addresses that the files give.
    pub declared: Vec<IpAddr>,
    /// It is also tried wherever the name servers say that the host is.
    pub follows_dns: bool,
}

impl Target {
    pub fn new(install: &Install<'_>, party: Party, host: Spanned<Host>, port: u16, talk: Talk) -> Self {
        Self { party, declared: install.dns.addresses_of(&host.value), host, port, talk, follows_dns: true }
    }

    /// A name without a dot depends on its client's search list, and is not asked for.
    pub(super) fn resolved_name(&self) -> Option<&Name> {
        self.host.value.name().filter(|name| self.follows_dns && name.parent().is_some())
    }

    /// None for an address that is no one machine's.
    pub(super) fn probe(&self, address: IpAddr) -> Option<Probe> {
        let peer = SocketAddr::new(address, self.port);
        (!address.is_unspecified() && !address.is_multicast()).then(|| match self.party {
            Party::TimeSource => Probe::Time(peer),
            _ => Probe::Connection { peer, host: self.host.value.clone(), talk: self.talk.clone() },
        })
    }
}

impl Plan {
    pub(super) fn ask(&mut self, name: Spanned<Name>, topic: Topic) {
        self.questions.entry(name.value).or_insert((name.span, topic));
    }

    pub fn visit(&mut self, target: Target) {
        // No name holds a colon. A login that has lost its `@` does, and must not reach a name server.
        if target.host.value.name().is_some_and(|name| name.contains(':')) {
            return;
        }
        if let Some(name) = target.resolved_name() {
            self.ask(target.host.span.holding(name.clone()), Topic::Host(target.party));
        }
        self.targets.push(target);
    }

    /// Chooses the servers that the user names, else those that the nodes are given, else this machine's.
    pub fn through(mut self, named: &[SocketAddr], install: &Install<'_>) -> Result<Self, ProbeError> {
        if self.questions.is_empty() {
            return Ok(self);
        }
        let in_order = |addresses: &[SocketAddr], chosen_by| -> Vec<AskedServer> {
            let server = |(at, &address): (usize, &SocketAddr)| AskedServer { address, chosen_by, is_fallback: at > 0 };
            addresses.iter().enumerate().map(server).collect()
        };
        let mut servers = if named.is_empty() { servers_of_nodes(install) } else { in_order(named, Chooser::Flag) };
        if servers.is_empty() {
            servers = in_order(&dns::system_servers()?, Chooser::System);
        }
        servers.sort_on(|server| server.is_fallback);
        for server in servers {
            if self.servers.iter().all(|other| other.address != server.address) {
                self.servers.push(server);
            }
        }
        Ok(self)
    }

    /// Those that wait for no answer.
    pub(super) fn first_probes(&self) -> impl Iterator<Item = Probe> {
        let questions = self.questions.iter().flat_map(|(name, &(_, topic))| {
            self.servers.iter().flat_map(move |server| questions(server.address, name, topic))
        });
        let declared =
            self.targets.iter().flat_map(|target| target.declared.iter().filter_map(|&address| target.probe(address)));
        declared.chain(questions)
    }

    /// A line for each probe.
    pub fn describe(&self) -> Vec<String> {
        let mut lines = IndexSet::new();
        for server in &self.servers {
            for (name, &(_, topic)) in &self.questions {
                lines.extend(record_types(topic).iter().map(|kind| format!("ask {server} for {kind} {name}")));
            }
        }
        for target in &self.targets {
            let Target { party, host, port, talk, .. } = target;
            let declared = target.declared.iter().filter(|&&address| target.probe(address).is_some());
            let peers = declared.map(|&address| SocketAddr::new(address, *port).to_string());
            let resolved = target.resolved_name().map(|name| format!("port {port} on every address of {name}"));
            lines.extend(peers.chain(resolved).map(|peer| match party {
                Party::TimeSource => format!("ask {peer} for the time"),
                _ => format!("connect to {peer} ({party}, as {}){talk}", host.value),
            }));
        }
        lines.into_iter().collect()
    }

    pub fn facts(&self, replies: &Replies) -> Facts {
        let mut lookups = Vec::new();
        for &server in &self.servers {
            for (name, &(span, topic)) in &self.questions {
                let name = span.holding(name.clone());
                lookups.push(Lookup { server, reply: reply(replies, server.address, &name, topic), name, topic });
            }
        }
        let visits: Vec<Observation> = self.targets.iter().map(|target| seen(target, &lookups, replies)).collect();
        Facts { observations: lookups.into_iter().map(Observation::Lookup).chain(visits).collect(), ..Facts::default() }
    }
}

fn servers_of_nodes(install: &Install<'_>) -> Vec<AskedServer> {
    let mut lists: Vec<Vec<Spanned<IpAddr>>> = install.present_nodes().map(|node| node.name_servers()).collect();
    let subnets: Vec<_> = install.site.dhcp_servers.iter().flat_map(|server| &server.subnets).collect();
    if let ([only], true) = (&subnets[..], lists.iter().all(Vec::is_empty)) {
        lists.push(only.options.name_servers.addresses().collect());
    }
    // A node's loopback is not ours, and a server on a node starts with the cluster.
    let can_be_asked = |server: &Spanned<IpAddr>| {
        let address = server.value;
        !address.is_loopback()
            && !address.is_unspecified()
            && (install.is_running() || install.node_at(address).is_none())
    };
    let asked = |(at, server): (usize, Spanned<IpAddr>)| AskedServer {
        address: SocketAddr::new(server.value, DNS_PORT),
        chosen_by: Chooser::Files(server.span),
        is_fallback: at > 0,
    };
    lists.into_iter().flat_map(|list| list.into_iter().filter(can_be_asked).enumerate().map(asked)).collect()
}

fn record_types(topic: Topic) -> &'static [RecordType] {
    match topic {
        Topic::Pointer(_) => &[RecordType::Ptr],
        Topic::NumberedList => &[RecordType::Srv],
        Topic::Needed(_) | Topic::Node | Topic::Numbered | Topic::Host(_) | Topic::Outsider(_) => {
            &[RecordType::A, RecordType::Aaaa]
        }
    }
}

fn questions(server: SocketAddr, name: &Name, topic: Topic) -> impl Iterator<Item = Probe> {
    record_types(topic).iter().map(move |&record_type| Probe::Question { server, name: name.clone(), record_type })
}

/// The records of every type that was asked for; without any, what was said of the first type.
fn reply(replies: &Replies, server: SocketAddr, name: &Spanned<Name>, topic: Topic) -> Result<Vec<Record>, NoAnswer> {
    let (mut records, mut why_not) = (Vec::new(), None);
    let record = |data: &RecordData| Record {
        name: name.value.clone(),
        wildcard: false,
        data: data.clone(),
        span: name.span,
        data_span: name.span,
        provenance: Provenance::Implied,
        typo: None,
    };
    for question in questions(server, &name.value, topic) {
        match replies.0.get(&question) {
            Some(Reply::Question(Ok(data))) => records.extend(data.iter().map(record)),
            Some(Reply::Question(Err(why))) => why_not = why_not.or(Some(why)),
            _ => {}
        }
    }
    if records.is_empty() { Err(why_not.cloned().unwrap_or(NoAnswer::NoData)) } else { Ok(records) }
}

fn seen(target: &Target, lookups: &[Lookup], replies: &Replies) -> Observation {
    let own = lookups.iter().filter(|lookup| Some(&lookup.name.value) == target.resolved_name());
    let resolved = own.flat_map(|lookup| lookup.reply.iter().flatten()).filter_map(Record::address);
    let addresses: IndexSet<IpAddr> = target.declared.iter().copied().chain(resolved).collect();
    let (host, mut contacts, mut readings) = (target.host.clone(), Vec::new(), Vec::new());
    for address in addresses {
        match target.probe(address).and_then(|probe| replies.0.get(&probe)) {
            Some(Reply::Connection(reply)) => {
                let session = reply.clone().map(|Session { chain, statuses, cut_short }| {
                    let chain = chain.iter().map_while(|der| certificates::from_der(host.span, der)).collect();
                    Session { chain, statuses, cut_short }
                });
                contacts.push(Contact { address, session });
            }
            Some(Reply::Time(reading)) => readings.push((address, reading.clone())),
            _ => {}
        }
    }
    match target.party {
        Party::TimeSource => Observation::Clock(Clock { host, readings }),
        party => Observation::Visit(Visit { party, host, port: target.port, contacts }),
    }
}
