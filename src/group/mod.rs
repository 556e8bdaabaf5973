//! Sorting documents into sites, without merging two variants of one.
//!
//! A site grows around an anchor: a declared cluster, else a name server with a cluster's records,
//! else a load balancer, else whatever is left in a folder. Other documents join the nearest
//! anchor, and among several near ones those whose names or addresses they share.

mod anchors;
mod attach;
mod clues;
mod rivals;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use crate::dialects::Document;
use crate::site::{Name, Site};
use crate::source::{Sources, Spanned};
use anchors::Anchor;
use clues::Clues;

/// The documents of one site.
#[derive(Debug)]
pub struct Group<'a> {
    /// The anchor comes first.
    pub documents: Vec<&'a Document>,
    /// The cluster's domain: as declared, or else as DNS shows it.
    pub domain: Option<Spanned<Name>>,
    /// The folder that names the site if it has no domain.
    pub folder: &'a str,
}

impl<'a> Group<'a> {
    /// The cluster's domain, else its name, else the folder of its files.
    pub fn name(&self) -> String {
        let declared = || self.documents[0].facts.clusters.first()?.name.as_ref().map(|name| name.value.clone());
        let folder = || if self.folder.is_empty() { "." } else { self.folder }.to_owned();
        self.domain.as_ref().map(|domain| domain.value.to_string()).or_else(declared).unwrap_or_else(folder)
    }

    pub fn site(&self) -> Site<'a> {
        let mut site = Site::default();
        self.documents.iter().for_each(|document| site.add(&document.facts));
        site
    }
}

#[derive(Debug, Default)]
pub struct Grouping<'a> {
    pub groups: Vec<Group<'a>>,
    /// Backups and variants, each with the document that is used in its place.
    pub passed_over: Vec<(&'a Document, &'a Document)>,
}

impl<'a> Grouping<'a> {
    /// Adds a site whose documents the user has listed.
    pub fn add_listed(&mut self, sources: &'a Sources, mut documents: Vec<&'a Document>) {
        documents.sort_by_key(|document| document.facts.clusters.is_empty());
        let clues: Vec<Clues<'a>> = documents.iter().map(|document| Clues::of(sources, document)).collect();
        let Some(first) = clues.first() else { return };
        let declared = first.cluster().and_then(|cluster| cluster.domain());
        let domain = declared.or_else(|| clues.iter().find_map(|clues| clues.served.first().cloned()));
        self.groups.push(Group { documents, domain, folder: first.file.folder() });
    }

    /// Adds the sites that these documents, which are in the order of their paths, form.
    pub fn add_discovered(&mut self, sources: &'a Sources, documents: &[&'a Document]) {
        let clues: Vec<Clues<'a>> = documents.iter().map(|document| Clues::of(sources, document)).collect();
        let (mut left, mut passed_over) = rivals::without_copies(&clues);
        let mut placed = FxHashSet::default();
        for choose in anchors::ROUNDS {
            let mut anchors: Vec<Anchor<'_, 'a>> = choose(&left);
            attach::attach(&mut anchors, &left);
            for mut anchor in anchors {
                passed_over.extend(rivals::settle(&mut anchor));
                placed.extend(anchor.members.iter().map(|member| member.key()));
                self.groups.push(anchor.into_group());
            }
            let passed: FxHashSet<_> = passed_over.iter().map(|(copy, _)| copy.key()).collect();
            left.retain(|clues| !placed.contains(&clues.key()) && !passed.contains(&clues.key()));
        }
        // What one site passes over, another may use.
        passed_over.retain(|(copy, _)| placed.insert(copy.key()));
        self.passed_over.extend(passed_over.into_iter().map(|(copy, used)| (copy.document, used.document)));
    }
}
