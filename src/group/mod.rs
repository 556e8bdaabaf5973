//! Places each document in a site, with the reason. `docs/sites.md` has the rules.
//!
//! A site grows around an anchor: a declared cluster, or one that DNS shows. What no cluster claims
//! forms further sites in the same way, so that every document is checked.

mod anchors;
mod attach;
mod clues;
mod contradiction;
mod copies;
mod index;
mod placement;
mod references;
mod rivals;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

pub use placement::{Group, Placement};

use crate::dialects::Document;
use crate::source::{SortOn, Sources};
use anchors::Anchor;
use clues::Clues;
use placement::Evidence;
use references::Referred;
use rivals::Rivals;

#[derive(Debug, Default)]
pub struct Grouping<'a> {
    pub groups: Vec<Group<'a>>,
    /// Backups and rivals, each with the document that is used in its place.
    pub passed_over: Vec<(&'a Document, &'a Document)>,
}

impl<'a> Grouping<'a> {
    /// Adds a site whose documents the user has listed.
    pub fn add_listed(&mut self, sources: &'a Sources, mut documents: Vec<&'a Document>) {
        documents.sort_on(|document| document.facts.clusters.is_empty());
        let clues = Clues::of_each(sources, &documents);
        let Some(first) = clues.first() else { return };
        let declared = first.cluster().and_then(|cluster| cluster.domain());
        let domain = declared.or_else(|| clues.iter().find_map(|clues| clues.served_domains().next()));
        let listed = documents.into_iter().map(|document| Placement { document, reason: Evidence::Listed.into() });
        self.groups.push(Group::new(listed.collect(), domain, first.file.folder()));
    }

    /// Adds the sites that these documents, which are in the order of their paths, form.
    pub fn add_discovered(&mut self, sources: &'a Sources, documents: &[&'a Document]) {
        let clues = Clues::of_each(sources, documents);
        let (mut left, mut passed_over) = copies::set_aside(&clues);
        let (mut placed, mut rivals) = (FxHashSet::default(), Rivals::default());
        let mut choose: anchors::Choice = anchors::clusters;
        while !left.is_empty() {
            let referred = Referred::among(&left);
            let free: Vec<&Clues<'a>> = left.iter().copied().filter(|clues| !referred.holds(clues)).collect();
            let mut anchors = choose(&free);
            attach::attach(&mut anchors, &free);
            for mut anchor in anchors.into_iter().flat_map(Anchor::one_for_each_variant) {
                passed_over.extend(rivals.settle(&mut anchor));
                referred.add_to(&mut anchor);
                placed.extend(anchor.documents().map(|member| member.id));
                self.groups.push(anchor.into_group());
            }
            let passed: FxHashSet<_> = passed_over.iter().map(|passed| passed.unused.id).collect();
            left.retain(|clues| !placed.contains(&clues.id) && !passed.contains(&clues.id));
            choose = anchors::one_a_folder;
        }
        // What one site passes over, another may use.
        passed_over.retain(|passed| placed.insert(passed.unused.id));
        self.passed_over.extend(passed_over.into_iter().map(|passed| (passed.unused.document, passed.used.document)));
    }
}
