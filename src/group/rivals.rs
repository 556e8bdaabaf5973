//! Documents that do the same job in one site. Merging them would invent conflicts.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::anchors::{Anchor, Member};
use super::clues::Clues;
use super::copies::PassedOver;
use super::placement::Guess;
use crate::site::balancer::{Bound, Listener};
use crate::source::SortOn;

/// Remembers how servers compare, since the same two may meet in a thousand sites.
#[derive(Default)]
pub(super) struct Rivals(FxHashMap<(usize, usize), Comparison>);

#[derive(Clone, Copy)]
struct Comparison {
    are_rivals: bool,
    /// Balancers with one name in two folders, and members in common.
    may_be_a_pair: bool,
    shared_addresses: usize,
}

impl Rivals {
    /// Of members that do the same job, keeps the one that fits the site best. A loser from the winner's
    /// folder is passed over; one from elsewhere is left to form a site of its own.
    pub fn settle<'c, 'a>(&mut self, anchor: &mut Anchor<'c, 'a>) -> Vec<PassedOver<'c, 'a>> {
        let (own, all) = (anchor.own(), anchor.documents().collect::<Vec<_>>());
        let has_failover = all.iter().any(|clues| !clues.facts().floating_addresses.is_empty());
        let mut compare = |a: &Clues<'a>, b: &Clues<'a>| {
            let found = match a.is_server() && b.is_server() {
                true => *self.0.entry((a.id, b.id)).or_insert_with(|| Comparison::of(a, b)),
                false => Comparison::of(a, b),
            };
            Comparison { are_rivals: found.are_rivals && !(has_failover && found.may_be_a_pair), ..found }
        };
        let mut contenders: Vec<Member<'c, 'a>> =
            anchor.members.extract_if(1.., |member| member.clues.may_have_rivals()).collect();
        let has_rival = |(index, a): (usize, &Member<'c, 'a>)| {
            contenders[..index].iter().map(|b| b.clues).chain([own]).any(|b| compare(a.clues, b).are_rivals)
        };
        if !contenders.iter().enumerate().any(has_rival) {
            anchor.members.extend(contenders);
            return Vec::new();
        }
        contenders.sort_on(|&Member { clues, .. }| {
            let others = all.iter().filter(|other| other.id != clues.id).map(|other| compare(clues, other));
            let agreement: usize = others.filter(|it| !it.are_rivals).map(|it| it.shared_addresses).sum();
            let serves_site = anchor.domain_name().is_some_and(|domain| clues.served.contains_key(domain));
            (Reverse((serves_site, clues.nearness(own), agreement)), clues.id)
        });

        let mut winners = vec![anchor.members.remove(0)];
        let mut passed_over = Vec::new();
        for contender in contenders {
            let unused = contender.clues;
            let Some(winner) = winners.iter_mut().find(|winner| compare(unused, winner.clues).are_rivals) else {
                winners.push(contender);
                continue;
            };
            winner.reason.guess.get_or_insert(Guess::Over(&unused.file.path));
            if winner.clues.file.folder() == unused.file.folder() {
                passed_over.push(PassedOver { unused, used: winner.clues });
            }
        }
        anchor.members.splice(..0, winners);
        passed_over
    }
}

impl Comparison {
    /// Twins that agree but for one mistake, such as the two balancers of a failover pair, are not rivals.
    fn of(a: &Clues<'_>, b: &Clues<'_>) -> Self {
        let both = |has: fn(&Clues<'_>) -> bool| has(a) && has(b);
        let shared_addresses = a.shared_addresses(b).count();
        let most = a.addresses().len().max(b.addresses().len());
        let are_balancers = both(|clues| !clues.facts().balancers.is_empty());
        let may_be_a_pair = are_balancers
            && (shared_addresses > 0 || most == 0)
            && a.file.folder() != b.file.folder()
            && a.file.name() == b.file.name();
        let are_rivals = both(|clues| !clues.facts().agent_configs.is_empty())
            || (are_balancers && share_a_socket(a, b) && !(may_be_a_pair && most - shared_addresses <= 1))
            || (both(|clues| !clues.served.is_empty())
                && a.served.keys().any(|domain| b.served.contains_key(domain))
                && !agree_on_names(a, b))
            || (both(|clues| !clues.facts().dhcp_servers.is_empty()) && reserve_the_same(a, b));
        Self { are_rivals, may_be_a_pair, shared_addresses }
    }
}

/// A shared device has other applications on the other ports.
fn is_for_clusters(listener: &Listener) -> bool {
    listener.port == Some(22623)
}

fn share_a_socket(a: &Clues<'_>, b: &Clues<'_>) -> bool {
    let listeners = |clues: &Clues<'_>| -> Vec<(u16, Option<_>)> {
        let all = clues
            .facts()
            .balancers
            .iter()
            .flat_map(|balancer| balancer.listeners.iter().filter(|own| !balancer.is_shared || is_for_clusters(own)))
            .filter(|listener| listener.default_pool.is_some());
        all.filter_map(|listener| {
            Some((listener.port?, if let Bound::Only(host) = &listener.address { Some(host.clone()) } else { None }))
        })
        .collect()
    };
    let theirs = listeners(b);
    let is_elsewhere = !a.addresses().is_empty() && !b.addresses().is_empty() && a.shared_addresses(b).next().is_none();
    listeners(a).iter().any(|(port, host)| {
        theirs.iter().any(|(other_port, other)| {
            port == other_port && (is_elsewhere || host.is_none() || other.is_none() || host == other)
        })
    })
}

fn agree_on_names(a: &Clues<'_>, b: &Clues<'_>) -> bool {
    let mut theirs = FxHashMap::<_, Vec<_>>::default();
    b.records().filter_map(|record| Some((record, record.address()?))).for_each(|(record, address)| {
        theirs.entry((&record.name, address.is_ipv4())).or_default().push(address);
    });
    let agrees = |name, address: std::net::IpAddr| {
        theirs.get(&(name, address.is_ipv4())).is_none_or(|known| known.contains(&address))
    };
    a.records().all(|record| record.address().is_none_or(|address| agrees(&record.name, address)))
}

/// Fragments of one configuration reserve different addresses, but for one mistake; rivals reserve the same ones.
fn reserve_the_same(a: &Clues<'_>, b: &Clues<'_>) -> bool {
    let reserved = |clues: &Clues<'_>| -> FxHashSet<_> {
        let reservations = clues.facts().dhcp_servers.iter().flat_map(|server| &server.reservations);
        reservations.filter_map(|reservation| reservation.address.as_ref()?.value.clone()).collect()
    };
    let (ours, theirs) = (reserved(a), reserved(b));
    let shared = ours.intersection(&theirs).count();
    shared > 1 || (shared == 1 && ours.len().min(theirs.len()) == 1)
}
