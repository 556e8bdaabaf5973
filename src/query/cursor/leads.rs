//! Where a name, an address or a pool leads in a site, in sentences and in places.

use std::net::IpAddr;

use indexmap::IndexSet;

use super::subject::Subject;
use crate::infer::{Install, Node};
use crate::site::balancer::{Member, Pool};
use crate::site::dns::{Provenance, Record};
use crate::site::{Host, Name};
use crate::source::{Span, spelling};

/// How many names, addresses or members one sentence lists.
const MOST_LISTED: usize = 8;

#[derive(Default)]
pub(super) struct Leads {
    pub sentences: Vec<String>,
    /// The places that define it, by kind, the most telling kind first.
    pub definitions: Vec<Vec<Span>>,
    /// It is a name or a node of this site, and not only known to a server that the site shares.
    pub is_own: bool,
}

impl Leads {
    /// None if the site knows nothing of it.
    pub fn of(install: &Install<'_>, subject: &Subject<'_>) -> Option<Self> {
        let mut leads = Self::default();
        match subject {
            Subject::Host(Host::Name(name)) => leads.follow_name(install, name),
            Subject::Host(Host::Address(address)) => leads.follow_address(install, *address, None),
            Subject::Pool(pool) => {
                leads.sentences.push(format!("{} leads to {}.", pool.title, members(install, pool)));
                leads.definitions.push(vec![pool.span]);
                leads.is_own = live(pool).any(|member| node_of(install, member).is_some());
            }
        }
        (!leads.sentences.is_empty()).then_some(leads)
    }

    fn follow_name(&mut self, install: &Install<'_>, name: &Name) {
        let (answer, place) = (install.dns.addresses(name), |span| install.sources.place(span));
        self.is_own = install.domain.as_ref().is_some_and(|domain| name.is_within(&domain.value));
        for alias in &answer.aliases {
            self.sentences.push(format!("{} is an alias of {} ({}).", alias.owner(), alias.data, place(alias.span)));
            self.definitions.push(vec![alias.span]);
        }
        let last = answer.aliases.last().and_then(|alias| alias.target()).unwrap_or(name);
        let addresses: IndexSet<IpAddr> = answer.addresses().map(|address| address.value).collect();
        self.sentences.push(match (answer.records().first(), answer.doubt()) {
            (Some(first), _) if !addresses.is_empty() => {
                format!("{last} resolves to {} ({}).", listed(&addresses), place(first.span))
            }
            (Some(first), _) => format!("{last} has a record whose address is not known ({}).", place(first.span)),
            (None, Some(doubt)) => format!("The files cannot tell where {last} leads: {doubt}."),
            (None, None) => format!("{last} does not resolve."),
        });
        self.definitions.push(answer.records().iter().map(|record| record.span).collect());
        addresses.iter().take(MOST_LISTED).for_each(|&address| self.follow_address(install, address, Some(name)));
    }

    /// `name` is the one by which it was reached.
    fn follow_address(&mut self, install: &Install<'_>, address: IpAddr, name: Option<&Name>) {
        let node = install.node_at(address);
        let server = install.servers.iter().find(|server| server.addresses.contains(&address));
        let mut vips = install.cluster.into_iter().flat_map(|cluster| cluster.vips());
        let vip = vips.find(|vip| vip.value == address).filter(|_| !install.needs_balancer());
        self.is_own |= node.is_some() || vip.is_some();
        let holder = match (vip, node, server) {
            (Some(_), ..) => Some("a virtual address that the cluster holds itself".to_owned()),
            (_, Some(node), _) => Some(format!("{node} ({})", spelling::and_list(&node.roles))),
            (.., Some(server)) => {
                let jobs = spelling::and_list(server.jobs());
                Some(server.name().map_or(format!("the {jobs}"), |name| format!("{name}, the {jobs}")))
            }
            _ => None,
        };
        self.sentences.extend(holder.map(|holder| format!("{address} is {holder}.")));

        let is_own = |record: &&Record| record.address() == Some(address) && record.provenance != Provenance::Leased;
        let records: Vec<&Record> = install.site.records().filter(is_own).collect();
        if let (None, Some(first)) = (name, records.first()) {
            let names: IndexSet<Name> = records.iter().map(|own| own.owner()).collect();
            let place = install.sources.place(first.span);
            self.sentences.push(format!("In DNS, {address} is {} ({place}).", listed(&names)));
        }
        self.definitions.push(records.iter().map(|own| own.span).collect());
        if let Some(node) = node {
            self.follow_node(install, node);
        }
        self.follow_pools(install, address, name);
        self.definitions.push(vip.map(|vip| vip.span).or_else(|| server?.span()).into_iter().collect());
    }

    fn follow_node(&mut self, install: &Install<'_>, node: &Node<'_>) {
        if let Some((_, reservation)) = node.reservation {
            let address = reservation.address.as_ref().and_then(|address| address.value.as_ref());
            let mac = reservation.macs.iter().find_map(|mac| mac.value);
            if let Some((address, mac)) = address.zip(mac) {
                let place = install.sources.place(reservation.span);
                self.sentences.push(format!("DHCP reserves {address} for {mac} ({place})."));
            }
            self.definitions.push(vec![reservation.span]);
        }
        self.definitions.extend(node.machines.iter().map(|machine| vec![machine.span]));
    }

    /// The pools that it is in, and those that its own ports lead to.
    fn follow_pools(&mut self, install: &Install<'_>, address: IpAddr, name: Option<&Name>) {
        let mut within = IndexSet::new();
        for service in &install.services {
            let own = service.memberships.iter().filter(|own| own.addresses.contains(&address));
            let own = own.filter(|own| own.member.state.takes_traffic());
            within.extend(own.map(|own| format!("{} (port {})", own.pool.title, service.port)));
        }
        self.sentences.extend((!within.is_empty()).then(|| format!("It is a member of {}.", listed(&within))));
        for service in install.services.iter().filter(|own| own.addresses.iter().any(|own| own.value == address)) {
            let is_meant = |name: &Name| install.names_for(service.need).any(|needed| name.is_within(&needed.name));
            if name.is_none_or(|name| is_meant(name) || !install.is_service_name(name)) {
                self.sentences.extend(service.pools().into_iter().map(|(_, pool)| {
                    let (place, members) = (install.sources.place(pool.span), members(install, pool));
                    format!("Port {} leads through {} ({place}) to {members}.", service.port, pool.title)
                }));
            }
        }
    }
}

fn live(pool: &Pool) -> impl Iterator<Item = &Member> {
    pool.members.iter().filter(|member| member.state.takes_traffic())
}

fn node_of<'i, 'a>(install: &'i Install<'a>, member: &Member) -> Option<&'i Node<'a>> {
    install.node_at(*install.dns.addresses_of(member.host.value.as_ref()?).first()?)
}

fn members(install: &Install<'_>, pool: &Pool) -> String {
    let name = |member: &Member| match (node_of(install, member), &member.host.value) {
        (Some(node), _) => node.to_string(),
        (None, Some(host)) => host.to_string(),
        (None, None) => "a member that is not known".to_owned(),
    };
    match live(pool).count() {
        0 if pool.gaps.is_empty() => "no member".to_owned(),
        0 => "members that are not known".to_owned(),
        count => with_rest(live(pool).take(MOST_LISTED).map(name), count),
    }
}

fn listed<T: ToString>(items: &IndexSet<T>) -> String {
    with_rest(items.iter().take(MOST_LISTED).map(ToString::to_string), items.len())
}

fn with_rest(first: impl Iterator<Item = String>, count: usize) -> String {
    spelling::and_list(first.chain((count > MOST_LISTED).then(|| format!("{} more", count - MOST_LISTED))))
}
