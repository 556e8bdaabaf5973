//! Finding the anchors that each document belongs to.

use std::net::IpAddr;
use std::ops::Range;

use ipnetwork::IpNetwork;
use rustc_hash::{FxHashMap, FxHashSet};

use super::anchors::Anchor;
use super::clues::Clues;
use crate::site::Name;
use crate::source::folders::nearest;

/// Among more anchors than this, a document joins only those that it names or shares an address with.
const FEW: usize = 32;

pub(super) fn attach<'c, 'a>(anchors: &mut [Anchor<'c, 'a>], documents: &[&'c Clues<'a>]) {
    let anchored: FxHashSet<_> = anchors.iter().map(|anchor| anchor.own().key()).collect();
    let places: Vec<(String, usize)> = anchors.iter().map(|anchor| anchor.path().to_owned()).zip(0..).collect();
    let mut by_domain = FxHashMap::<Name, Vec<usize>>::default();
    for (index, anchor) in anchors.iter().enumerate() {
        anchor.domain.iter().for_each(|domain| by_domain.entry(domain.value.clone()).or_default().push(index));
    }

    let mut undecided = Vec::new();
    for &document in documents.iter().filter(|document| !anchored.contains(&document.key())) {
        let near @ [(_, first), ..] = nearest(&places, document.file.folder(), |(path, _)| path) else { continue };
        let near = *first..first + near.len();
        if anchors.len() == 1 {
            join(anchors, document, vec![0]);
            continue;
        }
        let named = named_domains(document, &by_domain);
        let named_near: Vec<usize> = named.iter().flat_map(|indexes| within(indexes, &near)).copied().collect();
        // A server that lies beside one cluster may hold the records of another, which has none of its own.
        let elsewhere = named.iter().filter(|indexes| indexes.len() <= FEW && within(indexes, &near).is_empty());
        let elsewhere = elsewhere.filter(|indexes| named_near.is_empty() || !is_stray(document, &anchors[indexes[0]]));
        let elsewhere: Vec<usize> =
            elsewhere.flat_map(|indexes| indexes.iter().copied()).filter(|_| document.is_server()).collect();
        match (named_near.is_empty(), near.len()) {
            (false, _) => join(anchors, document, named_near),
            (true, 1) if elsewhere.is_empty() || document.file.folder() == anchors[near.start].own().file.folder() => {
                join(anchors, document, vec![near.start]);
                continue;
            }
            (true, _) if elsewhere.is_empty() => undecided.push((document, near)),
            (true, _) => {}
        }
        join(anchors, document, elsewhere);
    }
    if !undecided.is_empty() {
        let by_address = index_addresses(anchors);
        for (document, near) in undecided {
            let chosen = by_addresses(anchors, &by_address, document, &near)
                .unwrap_or_else(|| by_place(anchors, document, near));
            join(anchors, document, chosen);
        }
    }
    share_name_servers(anchors);
}

/// A balancer that names only one of a cluster's machines has a line that was copied from there.
fn is_stray(document: &Clues<'_>, anchor: &Anchor<'_, '_>) -> bool {
    let is_theirs = |name: &Name| anchor.domain_name().is_some_and(|domain| name.is_within(domain));
    let mut theirs = document.names().filter(is_theirs);
    document.facts().name_servers.is_empty()
        && !document.facts().balancers.is_empty()
        && theirs.next().is_some_and(|first| theirs.all(|other| other == first))
}

/// A fleet's cluster that no name server mentions still has the one that its hosts ask, if a sibling
/// whose records are here asks the same address.
fn share_name_servers<'c, 'a>(anchors: &mut [Anchor<'c, 'a>]) {
    let asked = |anchor: &Anchor<'c, 'a>| {
        let facts = anchor.own().facts();
        let machines = facts.machines.iter().filter(|_| !facts.fleet_clusters.is_empty());
        let address = machines.filter_map(|machine| machine.resolver.as_ref()?.servers.first()?.value).next()?;
        anchor.domain.is_some().then_some(address)
    };
    let server_of =
        |anchor: &Anchor<'c, 'a>| anchor.members.iter().copied().find(|member| !member.facts().name_servers.is_empty());
    // Separate labs may reuse an address, and then it tells nothing.
    let mut servers = FxHashMap::<IpAddr, Option<&'c Clues<'a>>>::default();
    for (address, server) in anchors.iter().filter_map(|anchor| Some((asked(anchor)?, server_of(anchor)?))) {
        let known = servers.entry(address).or_insert(Some(server));
        *known = known.filter(|known| known.key() == server.key());
    }
    for anchor in anchors.iter_mut().filter(|anchor| server_of(anchor).is_none()) {
        let server = asked(anchor).and_then(|address| *servers.get(&address)?);
        anchor.members.extend(server);
    }
}

/// A server joins all the chosen sites; anything else, only the nearest of them.
fn join<'c, 'a>(anchors: &mut [Anchor<'c, 'a>], document: &'c Clues<'a>, mut chosen: Vec<usize>) {
    // A hub's resources list their own hosts, so an agent-config beside them is another way to install.
    if !document.facts().agent_configs.is_empty() {
        chosen.retain(|&index| anchors[index].own().facts().fleet_clusters.is_empty());
    }
    if !document.is_server() && chosen.len() > 1 {
        let nearness = |&index: &usize| document.nearness(anchors[index].own().file);
        let best = chosen.iter().map(nearness).max();
        chosen.retain(|index| Some(nearness(index)) == best);
    }
    chosen.into_iter().for_each(|index| anchors[index].members.push(document));
}

/// For each cluster domain that the document mentions, the anchors that have it.
fn named_domains<'m>(document: &Clues<'_>, by_domain: &'m FxHashMap<Name, Vec<usize>>) -> Vec<&'m [usize]> {
    let mut named: Vec<&[usize]> = Vec::new();
    let mut seen = FxHashSet::default();
    for name in document.names() {
        if let Some(indexes) =
            name.ancestry().find_map(|domain| by_domain.get(domain)).filter(|indexes| seen.insert(indexes[0]))
        {
            named.push(indexes);
        }
    }
    named
}

fn within<'i>(sorted: &'i [usize], range: &Range<usize>) -> &'i [usize] {
    &sorted[sorted.partition_point(|&index| index < range.start)..sorted.partition_point(|&index| index < range.end)]
}

/// The addresses that each site is known to use: its own document's, and those under its domain.
fn index_addresses(anchors: &[Anchor<'_, '_>]) -> FxHashMap<IpAddr, Vec<usize>> {
    let mut by_address = FxHashMap::<IpAddr, Vec<usize>>::default();
    let mut by_domain = FxHashMap::<&str, Vec<usize>>::default();
    let mut servers = FxHashMap::default();
    for (index, anchor) in anchors.iter().enumerate() {
        anchor.domain.iter().for_each(|domain| by_domain.entry(&domain.value).or_default().push(index));
        for member in &anchor.members {
            if anchor.domain.is_some() && !member.facts().name_servers.is_empty() {
                servers.insert(member.key(), *member);
            } else {
                member.addresses().iter().for_each(|&address| by_address.entry(address).or_default().push(index));
            }
        }
    }
    for record in servers.values().flat_map(|server| server.records()) {
        if let (Some(address), Some(indexes)) =
            (record.address(), record.name.ancestry().find_map(|domain| by_domain.get(domain)))
        {
            by_address.entry(address).or_default().extend(indexes.iter().take(FEW));
        }
    }
    by_address
}

fn by_addresses(
    anchors: &[Anchor<'_, '_>],
    by_address: &FxHashMap<IpAddr, Vec<usize>>,
    document: &Clues<'_>,
    near: &Range<usize>,
) -> Option<Vec<usize>> {
    let sharing = document.addresses().iter().filter_map(|address| by_address.get(address)).flatten();
    let mut chosen: Vec<usize> = sharing.copied().filter(|index| near.contains(index)).collect();
    if chosen.is_empty() && near.len() <= FEW {
        let holds_one = |network: IpNetwork| document.addresses().iter().any(|&address| network.contains(address));
        let networks = |&index: &usize| {
            anchors[index].own().cluster().into_iter().flat_map(|cluster| cluster.stated_machine_networks())
        };
        chosen.extend(near.clone().filter(|index| networks(index).any(|network| holds_one(network.value))));
    }
    chosen.sort_unstable();
    chosen.dedup();
    (!chosen.is_empty()).then_some(chosen)
}

/// With nothing else to go by: the anchors in a folder that holds the document, if they are variants
/// of one cluster or one of them has the likest name.
fn by_place(anchors: &[Anchor<'_, '_>], document: &Clues<'_>, near: Range<usize>) -> Vec<usize> {
    if near.len() > FEW {
        return Vec::new();
    }
    let is_above = |&index: &usize| {
        let folder = anchors[index].own().file.folder();
        folder.is_empty() || document.file.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
    };
    let mut chosen: Vec<usize> =
        if near.clone().any(|index| is_above(&index)) { near.filter(is_above).collect() } else { near.collect() };
    let nearness = |&index: &usize| document.nearness(anchors[index].own().file);
    let best = chosen.iter().map(nearness).max();
    chosen.retain(|index| Some(nearness(index)) == best);
    let domain = |index: usize| anchors[index].domain_name();
    if chosen.iter().all(|&index| domain(index) == domain(chosen[0])) { chosen } else { Vec::new() }
}
