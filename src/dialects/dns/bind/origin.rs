//! The origin of a zone file that no named.conf names.

use std::net::IpAddr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rdata::is_reverse;
use crate::formats::zone::{self, is_stand_in};
use crate::site::Name;
use crate::site::dns::Record;
use crate::site::dns::zones::Zone;
use crate::source::File;

/// The opening of a file shows its origin as well as the whole does.
const SAMPLED_ENTRIES: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    Guessed,
    /// Several things agree on it.
    Deduced,
    Stated,
}

pub(super) struct ZoneOrigin {
    pub name: String,
    pub certainty: Certainty,
}

impl Certainty {
    pub fn of(self, name: impl Into<String>) -> ZoneOrigin {
        ZoneOrigin { name: name.into(), certainty: self }
    }
}

/// What a zone file shows of its origin, up to the first `$ORIGIN` that changes it.
#[derive(Default)]
pub(super) struct Clues {
    pub has_authority: bool,
    stated: Option<String>,
    relative_owners: FxHashSet<String>,
    absolute_owners: Vec<Name>,
    /// The absolute names in the data of records other than PTRs; that of the SOA is first.
    targets: Vec<Name>,
    /// Relative owners, and the names at which they point.
    pub pointers: Vec<(String, Name)>,
}

impl Clues {
    pub fn of(file: &File) -> Self {
        let mut clues = Self::default();
        let mut directive: Option<&str> = None;
        for entry in zone::entries(&file.text).take(SAMPLED_ENTRIES) {
            if entry.is_directive("$ORIGIN") {
                directive = entry.words.get(1).copied();
                if clues.has_authority {
                    clues.absolute_owners.extend(directive.filter(|word| word.ends_with('.')).map(Name::new));
                }
            }
            let Ok(fields) = entry.fields() else { continue };
            if fields.record_type == "SOA" && !clues.has_authority {
                clues.has_authority = true;
                clues.stated = match (fields.owner.unwrap_or("@"), directive) {
                    ("@", origin) => origin.map(str::to_owned),
                    (owner, Some(origin)) if !owner.ends_with('.') => {
                        Some(format!("{owner}.{}", origin.trim_start_matches('.')))
                    }
                    (owner, _) => Some(owner.to_owned()),
                };
            }
            let owner = fields.owner.filter(|owner| !is_stand_in(owner) && *owner != "@");
            let relative = owner.filter(|owner| !owner.ends_with('.') && directive.is_none());
            clues.relative_owners.extend(relative.map(str::to_ascii_lowercase));
            clues.absolute_owners.extend(owner.filter(|owner| owner.ends_with('.')).map(Name::new));
            let target = if fields.record_type == "SOA" { fields.data.first() } else { fields.data.last() };
            match (fields.record_type, target.filter(|word| !is_stand_in(word)), relative) {
                ("PTR", Some(target), Some(owner)) => clues.pointers.push((owner.to_owned(), Name::new(target))),
                ("SOA" | "NS" | "CNAME" | "SRV" | "MX", Some(target), _) if target.ends_with('.') => {
                    clues.targets.push(Name::new(target));
                }
                _ => {}
            }
        }
        if !clues.has_authority && clues.relative_owners.is_empty() {
            clues.absolute_owners.extend(directive.filter(|word| word.ends_with('.')).map(Name::new));
        }
        clues
    }

    pub fn is_reverse(&self) -> bool {
        self.pointers.len() * 2 > self.relative_owners.len()
            || (self.relative_owners.is_empty() && self.absolute_owners.iter().any(is_reverse))
    }

    pub fn stated(&self) -> Option<ZoneOrigin> {
        Some(Certainty::Stated.of(self.stated.as_ref()?))
    }

    /// `pointed_at` is what the reverse zones beside it name; `clusters` are the nearest clusters' domains.
    pub fn forward_origin(&self, file: &File, pointed_at: &[&Name], clusters: &[&Name]) -> Option<ZoneOrigin> {
        /// One kind of evidence that is sound, or two that are weak.
        const CONVINCING: i64 = 2;
        let mut scores = FxHashMap::<&str, i64>::default();
        let targets: FxHashSet<&Name> = self.targets.iter().chain(pointed_at.iter().copied()).collect();
        for target in targets {
            for (relative, domain) in splits(target) {
                if self.relative_owners.contains(relative) {
                    *scores.entry(domain).or_default() += 2;
                }
            }
        }
        let has_api_under = |middle: &str| {
            ["api", "api-int", "*.apps"].iter().any(|first| self.relative_owners.contains(&format!("{first}{middle}")))
        };
        let has_deeper_api = self.relative_owners.iter().any(|owner| owner.starts_with("api."));
        let mut fitting = FxHashMap::default();
        for cluster in clusters {
            fitting.extend(has_api_under("").then_some((&***cluster, 4)));
            fitting.extend(cluster.parent().filter(|_| has_deeper_api).map(|base| (base, CONVINCING)));
            let fits = splits(cluster).filter(|(middle, _)| has_api_under(&format!(".{middle}")));
            fitting.extend(fits.map(|(_, domain)| (domain, 4)));
        }
        fitting.into_iter().for_each(|(domain, score)| *scores.entry(domain).or_default() += score);
        if let Some(domain) = self.targets.first().and_then(Name::parent) {
            *scores.entry(domain).or_default() += 1;
        }
        let forward_owners = || self.absolute_owners.iter().filter(|owner| !is_reverse(owner));
        if let Some(shared) = shared_domain(forward_owners()) {
            *scores.entry(shared).or_default() += if self.relative_owners.is_empty() { CONVINCING } else { 1 };
        }
        let stem = stem(file);
        if stem.contains('.') || scores.contains_key(stem.as_str()) {
            scores.entry(&stem).and_modify(|score| *score += 2).or_insert(1);
        }
        let outsiders = |domain: &str| forward_owners().filter(|owner| !owner.is_within(domain)).take(3).count() as i64;
        let ranked = scores.into_iter().map(|(domain, score)| (score - 2 * outsiders(domain), domain.len(), domain));
        let (score, _, domain) = ranked.max()?;
        Some(if score >= CONVINCING { Certainty::Deduced } else { Certainty::Guessed }.of(domain))
    }

    pub fn reverse_origin(&self, file: &File, forward: &[&Zone]) -> Option<ZoneOrigin> {
        let stem = stem(file);
        if stem.ends_with(".arpa") {
            return Some(Certainty::Deduced.of(stem));
        }
        let mut votes = FxHashMap::<String, usize>::default();
        for (owner, target) in &self.pointers {
            let records = forward.iter().filter_map(|zone| Some(zone.records_of(zone.node(target)?))).flatten();
            for name in records.filter_map(Record::address).map(Name::reverse) {
                if let Some(origin) = name.strip_prefix(owner.as_str()).and_then(|rest| rest.strip_prefix('.')) {
                    *votes.entry(origin.to_owned()).or_default() += 1;
                }
            }
        }
        let elected = votes.into_iter().map(|(origin, votes)| (votes, origin)).max().map(|(_, origin)| origin);
        let shared = || shared_domain(self.absolute_owners.iter().filter(|owner| is_reverse(owner))).map(str::to_owned);
        Some(Certainty::Deduced.of(elected.or_else(|| self.origin_in_name(&stem)).or_else(shared)?))
    }

    /// From a name such as `db.192.168.1` or `1.168.192.rev`, if only one order gives private addresses.
    fn origin_in_name(&self, stem: &str) -> Option<String> {
        let octets: Vec<&str> = stem.split(['.', '-', '_']).filter(|part| part.parse::<u8>().is_ok()).collect();
        let backwards: Vec<&str> = octets.iter().rev().copied().collect();
        let (owner, _) = self.pointers.first()?;
        let mut origins = vec![octets.join(".") + ".in-addr.arpa", backwards.join(".") + ".in-addr.arpa"];
        origins.dedup();
        origins.retain(|origin| {
            matches!(Name::new(origin).child(owner).reversed_address(), Some(IpAddr::V4(address)) if address.is_private())
        });
        origins.pop().filter(|_| origins.is_empty())
    }
}

/// Each way to cut a name in two at a dot.
fn splits(name: &Name) -> impl Iterator<Item = (&str, &str)> {
    name.match_indices('.').map(|(at, _)| (&name[..at], &name[at + 1..]))
}

/// The longest domain above the first name that holds all the others.
fn shared_domain<'n>(mut names: impl Iterator<Item = &'n Name> + Clone) -> Option<&'n str> {
    let first = names.next()?;
    let mut domains = first.ancestry().skip(1).filter(|domain| !domain.starts_with(['_', '*']));
    domains.find(|domain| names.clone().all(|name| name.is_within(domain)))
}

/// The file's name without what only marks it as a zone file.
fn stem(file: &File) -> String {
    const MARKS: [&str; 14] = [
        "db", "zone", "named", "rev", "reverse", "rzone", "fwd", "forward", "hosts", "txt", "conf", "bak", "old", "j2",
    ];
    let name = file.name().to_ascii_lowercase();
    let mut parts: Vec<&str> = name.split('.').skip_while(|part| MARKS.contains(part)).collect();
    while parts.pop_if(|part| MARKS.contains(part)).is_some() {}
    parts.join(".")
}
