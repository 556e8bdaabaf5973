//! Finds the line that was meant to provide a name that is missing.

use std::mem::{Discriminant, discriminant};

use crate::infer::{Install, NeededName};
use crate::site::Name;
use crate::site::dns::{Part, Provenance, Record, Typo};

/// A line that seems to have been meant to provide a name.
pub(super) enum Attempt<'a> {
    Typo(&'a Record, &'a Typo),
    DanglingAlias(&'a Record),
    NotWildcard(&'a Record),
    Private(&'a Record),
    NearMiss(&'a Record),
}

impl Attempt<'_> {
    /// The same for names that are missing for the same reason.
    pub(super) fn cause(&self) -> (Discriminant<Self>, Option<impl Eq + std::hash::Hash + use<>>) {
        let remedy = if let Self::Typo(_, typo) = self { Some(typo.flaw.kind()) } else { None };
        (discriminant(self), remedy)
    }
}

pub(super) fn attempt<'a>(install: &Install<'a>, name: &NeededName<'a>) -> Option<Attempt<'a>> {
    if let Some(alias) = name.answer.aliases.last() {
        return Some(alias.typo.as_deref().map_or(Attempt::DanglingAlias(alias), |typo| Attempt::Typo(alias, typo)));
    }
    let wanted = name.to_string();
    let records = || {
        install
            .site
            .records()
            .filter(|record| record.provenance != Provenance::Implied && record.name.reversed_address().is_none())
    };
    let mistyped = records().find_map(|record| {
        let is_ours =
            |typo: &&Typo| if typo.part == Part::Owner { *typo.meant == wanted } else { record.name == name.name };
        Some(Attempt::Typo(record, record.typo.as_deref().filter(is_ours)?))
    });
    // One typo may displace many records, and it hides what else is wrong with them.
    let displaced = || {
        let opening = format!("{}{}.", if name.wildcard { "*." } else { "" }, name.name.first_label());
        let is_ours = |typo: &&Typo| {
            typo.meant.starts_with(&opening) && name.name.parent().is_some_and(|domain| typo.meant.is_within(domain))
        };
        let mut sharing = records().filter(|record| record.shared_typo().is_some());
        sharing.find_map(|record| Some(Attempt::Typo(record, record.typo.as_deref().filter(is_ours)?)))
    };
    let plain = || {
        records().find(|record| name.wildcard && !record.wildcard && record.name == name.name).map(Attempt::NotWildcard)
    };
    let private = || {
        install
            .site
            .private_hosts
            .iter()
            .flat_map(|hosts| &hosts.records)
            .find(|record| *record.name == wanted || *record.name == *name.name.first_label())
            .map(Attempt::Private)
    };
    mistyped
        .or_else(displaced)
        .or_else(plain)
        .or_else(private)
        .or_else(|| near_miss(install, name, records()).map(Attempt::NearMiss))
}

fn near_miss<'a>(
    install: &Install<'a>,
    name: &NeededName<'a>,
    records: impl Iterator<Item = &'a Record>,
) -> Option<&'a Record> {
    const MOST_EDITS: usize = 2;
    let (label, domain) = (name.name.first_label(), name.name.parent().unwrap_or_default());
    let (cluster, base) = domain.split_once('.').unwrap_or((domain, ""));
    // Builds before the first release joined the two with a hyphen, and old guides still do.
    let known_forms = [
        format!("{cluster}-{label}.{base}"),
        format!("{label}.{base}"),
        format!("{label}.{cluster}"),
        format!("{label}.{cluster}.{domain}"),
        label.to_owned(),
    ];
    let of_other_clusters = |record: &Record| {
        let parent = record.name.parent().unwrap_or_default();
        parent != domain
            && ["api", "any-route.apps"]
                .iter()
                .all(|own| install.dns.addresses(&Name::new(parent).child(own)).is_found())
    };
    let distance = |record: &Record| match known_forms.iter().any(|form| **form == *record.name) {
        true => MOST_EDITS,
        false if record.name.len().abs_diff(name.name.len()) > MOST_EDITS => usize::MAX,
        false => strsim::damerau_levenshtein(&record.name, &name.name),
    };
    let is_spoken_for = |record: &Record| {
        install.names.iter().any(|other| other.name == record.name)
            || install.nodes.iter().any(|node| node.records.iter().any(|own| own.name == record.name))
    };
    let near = records.map(|record| (distance(record), record)).filter(|&(distance, _)| distance <= MOST_EDITS);
    near.filter(|(_, record)| !is_spoken_for(record) && !of_other_clusters(record))
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, record)| record)
}
