//! What a kind of file must provide to be loaded and repaired.

use super::repair::Plan;
use super::{Document, Inputs};
use crate::finding::Repair;
use crate::formats::head::{FileHead, Recognition};
use crate::source::File;

#[derive(Debug)]
pub struct Dialect {
    /// As reports name it: `haproxy`, `install-config`.
    pub kind: &'static str,
    pub stage: Stage,
    /// Runs on every file of a repository, so it must turn most away at once.
    pub recognise: fn(&FileHead<'_>) -> Recognition,
    /// Gets all its files at once, in the order of their paths.
    pub load: for<'a> fn(&[&'a File], &Inputs<'a>) -> Vec<Document>,
    /// Words a neutral repair as this dialect's text. None leaves it to [`Plan::in_any_dialect`].
    pub repair: fn(&Repair, &File) -> Option<Plan>,
    /// Its kinds of file whose program takes only a line feed for the end of a line.
    pub needs_line_feeds: &'static [&'static str],
    /// Text that shows a template to be worth expanding: it may give such a file, or one that it includes.
    pub template_signs: &'static [&'static str],
    /// Words of its usual file names, which tell no variant from another.
    pub name_words: &'static [&'static str],
}

impl Dialect {
    /// What a dialect has unless it says otherwise.
    pub const DEFAULT: Self = Self {
        kind: "",
        stage: Stage::Rest,
        recognise: |_| Recognition::No,
        load: |_, _| Vec::new(),
        repair: |_, _| None,
        needs_line_feeds: &[],
        template_signs: &[],
        name_words: &[],
    };
}

/// The order of loading. A file that an earlier stage included is not loaded again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Declarations of clusters, whose domains later stages may ask for.
    Clusters,
    /// Files that include files of other kinds.
    Servers,
    Rest,
}
