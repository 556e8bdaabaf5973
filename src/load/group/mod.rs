//! Sorting documents into sites, without merging two variants of one.

use super::Document;
use crate::site::{Name, Site};
use crate::source::{Sources, Spanned};

/// The documents of one site.
#[derive(Debug)]
pub struct Group<'a> {
    pub documents: Vec<&'a Document>,
    /// The cluster's domain: as declared, or else as DNS shows it.
    pub domain: Option<Spanned<Name>>,
    /// The folder that names the site if it has no domain.
    pub folder: &'a str,
}

impl<'a> Group<'a> {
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

pub fn group<'a>(_sources: &'a Sources, documents: &'a [Document]) -> Grouping<'a> {
    let domain = documents.iter().flat_map(|document| &document.facts.clusters).find_map(|cluster| cluster.domain());
    Grouping {
        groups: vec![Group { documents: documents.iter().collect(), domain, folder: "" }],
        passed_over: Vec::new(),
    }
}
