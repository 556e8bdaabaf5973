//! What a templating engine must provide.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Variables;
use crate::finding::Defect;
use crate::source::{File, FileId, Sources};

pub trait Expander: Sync {
    fn expand<'a>(&self, inputs: &Inputs<'_, 'a>) -> Expansion<'a>;
}

/// All that an engine may know of the dialects.
#[derive(Clone, Copy)]
pub struct Readers {
    /// Whether one of them takes a file.
    pub take: fn(&File) -> bool,
    /// Whether a template could give a file that one takes, or that such a file includes.
    pub may_want: fn(&File) -> bool,
}

pub struct Inputs<'i, 'a> {
    pub sources: &'a Sources,
    /// In the order of their paths, with the outputs of other engines under their sources' paths.
    pub files: &'i [&'a File],
    /// Those that the engine has not yet been shown, and did not write. It expands no others.
    pub fresh: &'i FxHashSet<FileId>,
    pub variables: &'i Variables,
    pub readers: Readers,
}

#[derive(Default)]
pub struct Expansion<'a> {
    /// Files that are not read as they stand.
    pub consumed: FxHashSet<FileId>,
    pub outputs: Vec<Output<'a>>,
    /// Those of the engine's own files.
    pub defects: Vec<Defect>,
    /// What reports call each file that has a defect, here or in an output.
    pub kinds: FxHashMap<FileId, &'static str>,
}

/// One text that was made from one file. What it lacked is said only if a reader takes the result.
pub struct Output<'a> {
    pub source: &'a File,
    /// None if too little is known for it to be read at all.
    pub file: Option<&'a File>,
    pub defects: Vec<Defect>,
    /// Variables that `-e` could supply.
    pub missing: Vec<String>,
}
