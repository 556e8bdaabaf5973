//! Backups, and variants that do the same job in one site. Merging them would invent conflicts.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::anchors::Anchor;
use super::clues::Clues;
use crate::formats::head::plain_name;
use crate::site::balancer::Bound;
use crate::source::folders::under;

const BACKUP_FOLDERS: [&str; 8] = ["old", "bak", "backup", "backups", "archive", "archived", "tmp", "orig"];

/// A document that is not checked, and the one that is used in its place.
pub(super) type PassedOver<'c, 'a> = (&'c Clues<'a>, &'c Clues<'a>);

/// Sets aside each file that is a copy of another by its name or folder. A copy that is alone stays.
pub(super) fn without_copies<'c, 'a>(all: &'c [Clues<'a>]) -> (Vec<&'c Clues<'a>>, Vec<PassedOver<'c, 'a>>) {
    let identity = |clues: &Clues<'a>| {
        // A standby's configuration often lies in a folder called `backup`.
        let is_standby = !clues.facts().floating_addresses.is_empty();
        let folders = clues.file.folder().split('/').filter(|folder| is_standby || !BACKUP_FOLDERS.contains(folder));
        (
            folders.filter(|folder| !folder.is_empty()).collect::<Vec<_>>(),
            plain_name(clues.file.name()),
            clues.document.kind(),
        )
    };
    let identities: Vec<_> = all.iter().map(identity).collect();
    let mut originals = FxHashMap::<_, &Clues<'a>>::default();
    for (identity, clues) in identities.iter().zip(all) {
        let original = originals.entry(identity).or_insert(clues);
        if clues.file.path.len() < original.file.path.len() {
            *original = clues;
        }
    }
    let (kept, mut copies): (Vec<_>, Vec<_>) = all
        .iter()
        .zip(&identities)
        .map(|(clues, identity)| (clues, originals[identity]))
        .partition(|(clues, original)| clues.file.path == original.file.path);
    let mut kept: Vec<_> = kept.into_iter().map(|(clues, _)| clues).collect();
    let shelved = shelved_with(&copies, &kept);
    let keys: FxHashSet<_> = shelved.iter().map(|(clues, _)| clues.key()).collect();
    kept.retain(|clues| !keys.contains(&clues.key()));
    copies.extend(shelved);
    (kept, copies)
}

/// What else lies in a backup folder that is known to hold copies, if a file outside it does the same job.
fn shelved_with<'c, 'a>(copies: &[PassedOver<'c, 'a>], kept: &[&'c Clues<'a>]) -> Vec<PassedOver<'c, 'a>> {
    let shelf = |(copy, used): &PassedOver<'c, 'a>| {
        let folder = copy.file.folder();
        let (above, name) = folder.rsplit_once('/').unwrap_or(("", folder));
        (BACKUP_FOLDERS.contains(&name) && used.file.folder() == above).then_some((folder, above))
    };
    let mut shelves: Vec<_> = copies.iter().filter_map(shelf).collect();
    shelves.sort_unstable();
    shelves.dedup();
    let mut shelved = Vec::new();
    for (folder, above) in shelves {
        let inside = under(kept, folder, |clues| &clues.file.path);
        let outside = under(kept, above, |clues| &clues.file.path)
            .iter()
            .filter(|clues| !clues.file.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/')));
        let mut by_kind = FxHashMap::default();
        for &used in outside {
            for &(_, kind) in &used.document.files {
                by_kind.entry(kind).or_insert(used);
            }
        }
        let unused = inside.iter().filter(|clues| clues.facts().floating_addresses.is_empty());
        shelved.extend(unused.filter_map(|&clues| Some((clues, *by_kind.get(clues.document.kind())?))));
    }
    shelved
}

/// Of members that do the same job, keeps the one that fits the site best. A loser from the winner's
/// folder is passed over; one from elsewhere is left to form a site of its own.
pub(super) fn settle<'c, 'a>(anchor: &mut Anchor<'c, 'a>) -> Vec<PassedOver<'c, 'a>> {
    let own = anchor.own();
    let (mut contenders, mut kept): (Vec<&Clues<'a>>, Vec<&Clues<'a>>) =
        anchor.members[1..].iter().partition(|member| member.is_server() || !member.facts().agent_configs.is_empty());
    let has_rival =
        |(index, a): (usize, &&Clues<'a>)| are_rivals(a, own) || contenders[..index].iter().any(|b| are_rivals(a, b));
    if !contenders.iter().enumerate().any(has_rival) {
        return Vec::new();
    }
    let agreement = |member: &Clues<'a>| {
        let others = anchor.members.iter().filter(|other| other.key() != member.key() && !are_rivals(member, other));
        others.map(|other| member.addresses().intersection(other.addresses()).count()).sum::<usize>()
    };
    let serves_site = |member: &Clues<'a>| {
        member.served.iter().any(|domain| anchor.domain.as_ref().is_some_and(|own| own.value == domain.value))
    };
    contenders
        .sort_by_cached_key(|member| Reverse((serves_site(member), member.nearness(own.file), agreement(member))));

    let mut winners = vec![own];
    let mut passed_over = Vec::new();
    for contender in contenders {
        match winners.iter().find(|winner| are_rivals(contender, winner)) {
            Some(&winner) if winner.file.folder() == contender.file.folder() => passed_over.push((contender, winner)),
            Some(_) => {}
            None => winners.push(contender),
        }
    }
    kept.extend(&winners[1..]);
    kept.sort_by_key(|member| &member.file.path);
    anchor.members.splice(1.., kept);
    passed_over
}

/// Twins that agree, such as the two balancers of a failover pair, are not rivals.
fn are_rivals(a: &Clues<'_>, b: &Clues<'_>) -> bool {
    let both = |has: fn(&Clues<'_>) -> bool| has(a) && has(b);
    both(|clues| !clues.facts().agent_configs.is_empty())
        || (both(|clues| !clues.facts().balancers.is_empty()) && share_a_socket(a, b) && !is_failover_pair(a, b))
        || (both(|clues| !clues.served.is_empty()) && share_a_domain(a, b) && !agree_on_names(a, b))
        || (both(|clues| !clues.facts().dhcp_servers.is_empty()) && reserve_for_the_same_network(a, b))
}

fn share_a_socket(a: &Clues<'_>, b: &Clues<'_>) -> bool {
    let listeners = |clues: &Clues<'_>| -> Vec<(u16, Option<_>)> {
        let all = clues
            .facts()
            .balancers
            .iter()
            .flat_map(|balancer| &balancer.listeners)
            .filter(|listener| listener.default_pool.is_some());
        all.filter_map(|listener| {
            Some((listener.port?, if let Bound::Only(host) = &listener.address { Some(host.clone()) } else { None }))
        })
        .collect()
    };
    let theirs = listeners(b);
    let is_elsewhere =
        !a.addresses().is_empty() && !b.addresses().is_empty() && a.addresses().is_disjoint(b.addresses());
    listeners(a).iter().any(|(port, host)| {
        theirs.iter().any(|(other_port, other)| {
            port == other_port && (is_elsewhere || host.is_none() || other.is_none() || host == other)
        })
    })
}

/// Each machine of a pair has a folder of its own, and they balance the same nodes.
fn is_failover_pair(a: &Clues<'_>, b: &Clues<'_>) -> bool {
    let shared = a.addresses().intersection(b.addresses()).count();
    let is_alike = 4 * shared >= 3 * a.addresses().len().max(b.addresses().len());
    is_alike && a.file.folder() != b.file.folder() && a.file.name() == b.file.name()
}

fn share_a_domain(a: &Clues<'_>, b: &Clues<'_>) -> bool {
    a.served.iter().any(|domain| b.served.iter().any(|other| other.value == domain.value))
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

/// Fragments of one configuration reserve different addresses; variants reserve the same ones.
fn reserve_for_the_same_network(a: &Clues<'_>, b: &Clues<'_>) -> bool {
    let reserved = |clues: &Clues<'_>| -> FxHashSet<_> {
        let reservations = clues.facts().dhcp_servers.iter().flat_map(|server| &server.reservations);
        reservations.filter_map(|reservation| reservation.address.as_ref()?.value.clone()).collect()
    };
    let (ours, theirs) = (reserved(a), reserved(b));
    2 * ours.intersection(&theirs).count() > ours.len().min(theirs.len())
}
