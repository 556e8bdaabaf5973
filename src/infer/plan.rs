//! Which rows of the address plans are this cluster's. One sheet often lists several clusters, under the same names.

use std::net::IpAddr;

use indexmap::IndexMap;
use ipnetwork::IpNetwork;
use rustc_hash::FxHashSet;

use super::Install;
use crate::site::cluster::Role;
use crate::site::dhcp::Reservation;
use crate::site::plan::{Entrance, PlanRow};
use crate::site::{Mac, Name, role_words, subnet};
use crate::source::Spanned;

const USUAL_CONTROL_PLANE: usize = 3;

/// What may tell one cluster's rows from another's, the most telling first. An empty key tells nothing.
const KEYS: [fn(&PlanRow) -> String; 7] = [
    |row| row.cluster.as_deref().unwrap_or_default().to_owned(),
    |row| row.name.as_ref().and_then(|name| name.value.parent()).unwrap_or_default().to_owned(),
    |row| format!("{:?}", row.titles[0].span),
    |row| format!("{:?}", row.titles[1].span),
    |row| row.addresses.first().and_then(|own| surroundings(own.value)).map(|it| it.to_string()).unwrap_or_default(),
    |row| format!("-{}", prefix(row)),
    |row| row.label().filter(|_| row.may_be_a_node()).unwrap_or_default().to_owned(),
];

/// What speaks for some rows, the weightiest first: other files have them, they lie in the cluster's network, and
/// they bear its name.
type Score = [bool; 3];

/// What the other files say of the cluster.
struct Evidence<'i> {
    domain: Option<&'i Name>,
    addresses: FxHashSet<IpAddr>,
    macs: FxHashSet<Mac>,
    labels: FxHashSet<&'i str>,
    networks: Vec<IpNetwork>,
    /// The surroundings of `addresses`.
    subnets: FxHashSet<IpNetwork>,
}

pub(super) fn own_rows<'a>(install: &Install<'a>) -> Vec<&'a PlanRow> {
    let mut rows = install.site.plan_rows.clone();
    if rows.is_empty() {
        return rows;
    }
    let evidence = Evidence::of(install);
    let replicas = install.cluster.and_then(|cluster| cluster.control_plane);
    let wanted = replicas.map_or(USUAL_CONTROL_PLANE, |replicas| replicas.value as usize);
    evidence.drop_those_named_otherwise(&mut rows);
    let is_shared = control_plane(&rows) > wanted;
    for key in KEYS {
        if control_plane(&rows) > wanted {
            evidence.keep_best(&mut rows, key);
        }
    }
    if control_plane(&rows) >= 2 * wanted.max(USUAL_CONTROL_PLANE) {
        rows.retain(|row| evidence.knows(row));
    }
    evidence.drop_far(&mut rows, is_shared);
    for entrance in [Entrance::Api, Entrance::InternalApi, Entrance::Ingress] {
        let is_rival = |row: &PlanRow| is_shared && row.entrances().contains(&entrance);
        let best = rows.iter().filter(|row| is_rival(row)).map(|&row| evidence.score(&[row])).max();
        rows.retain(|&row| !is_rival(row) || Some(evidence.score(&[row])) == best);
    }
    rows
}

/// The addresses that some rows give the ways into the cluster.
pub(super) fn entrances(rows: &[&PlanRow]) -> Vec<(Entrance, Spanned<IpAddr>)> {
    let mut stated = Vec::new();
    for row in rows {
        for &entrance in row.entrances() {
            stated.extend(row.addresses.iter().map(|&address| (entrance, address)));
        }
    }
    stated
}

fn surroundings(address: IpAddr) -> Option<IpNetwork> {
    subnet(address, if address.is_ipv4() { 24 } else { 64 })
}

/// `prod` of `prod-master0`.
fn prefix(row: &PlanRow) -> &str {
    let first = row.label().and_then(|label| label.split_once(['-', '_'])).map_or("", |(first, _)| first);
    if role_words::role_of(&Name::new(first)).is_some() { "" } else { first }
}

/// A machine that stands on two sheets counts once.
fn control_plane(rows: &[&PlanRow]) -> usize {
    let own = rows.iter().filter(|row| row.likely_role() == Some(Role::ControlPlane));
    own.filter_map(|row| Some((row.label(), row.addresses.first()?.value))).collect::<FxHashSet<_>>().len()
}

/// Whether a word stands in a text, and not inside a longer one.
fn mentions(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric) && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    })
}

impl<'i> Evidence<'i> {
    fn of(install: &'i Install<'_>) -> Self {
        let (site, domain) = (&install.site, install.domain.as_ref().map(|domain| &domain.value));
        let records = || site.records().filter(|record| domain.is_some_and(|domain| record.name.is_within(domain)));
        let statics = site.machines.iter().flat_map(|machine| machine.addresses()).map(|own| own.value.ip());
        let vips = install.cluster.into_iter().flat_map(|cluster| cluster.vips()).map(|vip| vip.value);
        let mut addresses: FxHashSet<IpAddr> = records().filter_map(|record| record.address()).chain(statics).collect();
        let networks = install.cluster.into_iter().flat_map(|cluster| cluster.stated_machine_networks());
        let networks: Vec<IpNetwork> = networks.map(|network| network.value).collect();
        // A balancer may hold other clusters' machines too.
        if addresses.len() <= USUAL_CONTROL_PLANE {
            let members = site.balancers.iter().flat_map(|balancer| &balancer.pools).flat_map(|pool| &pool.members);
            let members = members.filter_map(|member| member.host.value.as_ref()?.address());
            addresses.extend(members.filter(|&own| networks.is_empty() || networks.iter().any(|it| it.contains(own))));
        }
        addresses.extend(vips);
        let hostnames = site.machines.iter().filter_map(|machine| machine.hostname.as_ref()?.value.as_deref());
        let hostnames = hostnames.filter_map(|name| name.split('.').next());
        let is_own = |own: &&Reservation| own.fixed_address().is_some_and(|address| addresses.contains(&address.value));
        let reserved = site.reservations().filter(is_own).flat_map(|own| &own.macs).filter_map(|mac| mac.value);
        let macs =
            site.machines.iter().flat_map(|machine| &machine.macs).map(|mac| mac.value).chain(reserved).collect();
        Self {
            domain,
            subnets: addresses.iter().filter_map(|&address| surroundings(address)).collect(),
            addresses,
            macs,
            labels: records().map(|record| record.name.first_label()).chain(hostnames).collect(),
            networks,
        }
    }

    fn knows(&self, row: &PlanRow) -> bool {
        row.addresses.iter().any(|own| self.addresses.contains(&own.value))
            || row.macs.iter().any(|own| self.macs.contains(&own.value))
    }

    fn is_inside(&self, row: &PlanRow) -> bool {
        row.addresses.iter().any(|own| {
            self.networks.iter().any(|network| network.contains(own.value))
                || surroundings(own.value).is_some_and(|subnet| self.subnets.contains(&subnet))
        })
    }

    fn is_in_domain(&self, row: &PlanRow) -> bool {
        row.name.as_ref().zip(self.domain).is_some_and(|(name, domain)| name.value.is_within(domain))
    }

    fn is_named(&self, row: &PlanRow) -> bool {
        let mut texts = row.titles.iter().chain(&row.name).map(|text| &text.value).chain(&row.cluster);
        self.domain.is_some_and(|domain| texts.any(|text| mentions(text, domain.first_label())))
    }

    fn score(&self, rows: &[&PlanRow]) -> Score {
        let addressed = rows.iter().filter(|row| !row.addresses.is_empty()).count().max(1);
        let tests: [fn(&Self, &PlanRow) -> bool; 3] = [Self::knows, Self::is_inside, Self::is_named];
        tests.map(|holds| 2 * rows.iter().filter(|row| holds(self, row)).count() >= addressed)
    }

    /// Where some rows state this cluster or its domain, those that state another are not its own.
    fn drop_those_named_otherwise(&self, rows: &mut Vec<&PlanRow>) {
        let Some(domain) = self.domain else { return };
        let is_ours = |cluster: &Name| cluster == domain || **cluster == *domain.first_label();
        if rows.iter().any(|row| row.cluster.as_ref().is_some_and(is_ours)) {
            rows.retain(|row| row.cluster.as_ref().is_none_or(is_ours));
        }
        let has_own = rows.iter().any(|row| self.is_in_domain(row));
        rows.retain(|row| {
            let Some(name) = row.name.as_ref().filter(|_| !self.is_in_domain(row)) else { return true };
            let parent = name.value.strip_prefix("*.").unwrap_or(&name.value).split_once('.').map(|(_, it)| it);
            let Some(parent) = parent else { return true };
            let is_sibling = parent.split_once('.').is_some_and(|(_, base)| Some(base) == domain.parent());
            match row.entrances() {
                [] => domain.is_within(parent) || self.knows(row) || !(has_own || (is_sibling && !self.is_inside(row))),
                _ => !parent.contains('.'),
            }
        });
    }

    /// Of the parts that have control plane nodes, keeps those that fit best. Any other must fit better than the losers.
    fn keep_best(&self, rows: &mut Vec<&PlanRow>, key: fn(&PlanRow) -> String) {
        let mut parts = IndexMap::<String, Vec<&PlanRow>>::new();
        rows.iter().for_each(|&row| parts.entry(key(row)).or_default().push(row));
        let scores: Vec<(Score, bool)> = parts.values().map(|own| (self.score(own), control_plane(own) > 0)).collect();
        let of_clusters = || scores.iter().filter(|(_, is_cluster)| *is_cluster).map(|&(score, _)| score);
        let best = of_clusters().max();
        let Some(beaten) = of_clusters().filter(|&score| Some(score) < best).max() else { return };
        rows.retain(|row| {
            let key = key(row);
            let Some(&(score, is_cluster)) = parts.get_index_of(&key).map(|at| &scores[at]) else { return true };
            score > beaten || (key.is_empty() && !is_cluster)
        });
    }

    /// A row on another network is kept if it seems to be a slip: it is like the others, and no repeat of one.
    fn drop_far(&self, rows: &mut Vec<&PlanRow>, is_shared: bool) {
        let nodes = || rows.iter().copied().filter(|row| row.may_be_a_node());
        let is_called =
            |row: &PlanRow| self.is_in_domain(row) || row.label().is_some_and(|it| self.labels.contains(it));
        let near: Vec<&PlanRow> = nodes().filter(|row| self.knows(row) || self.is_inside(row)).collect();
        let shows_machines = self.addresses.len() > USUAL_CONTROL_PLANE;
        let is_confirmed = nodes().any(|row| self.knows(row) || self.is_in_domain(row))
            || near.iter().any(|row| is_called(row))
            || (near.is_empty() && !is_shared && nodes().any(|row| self.is_named(row)));
        if shows_machines && !is_confirmed && nodes().any(|row| !row.addresses.is_empty()) {
            rows.clear();
        } else if !near.is_empty() {
            let taken: FxHashSet<&str> = near.iter().filter_map(|row| row.label()).collect();
            let prefixes: FxHashSet<&str> = near.iter().map(|row| prefix(row)).collect();
            rows.retain(|row| {
                let is_alike = is_called(row) || (!is_shared && prefixes.contains(prefix(row)));
                let is_slip = is_alike && row.label().is_none_or(|label| !taken.contains(label));
                !row.may_be_a_node() || row.addresses.is_empty() || self.knows(row) || self.is_inside(row) || is_slip
            });
        }
    }
}
