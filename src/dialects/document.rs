//! What loading a file gives.

use crate::finding::Defect;
use crate::site::Facts;
use crate::source::{File, FileId, parallel};

/// One file as its program reads it: with everything that it includes.
#[derive(Debug)]
pub struct Document {
    /// Each with its kind; the root file comes first.
    pub files: Vec<(FileId, &'static str)>,
    /// Boxed, since documents are often moved and these are large.
    pub facts: Box<Facts>,
}

impl Document {
    pub fn new(root: &File, kind: &'static str) -> Self {
        Self { files: vec![(root.id, kind)], facts: Box::default() }
    }

    /// A file of which nothing is known but its defects.
    pub fn faulty(root: &File, kind: &'static str, defects: Vec<Defect>) -> Self {
        Self { facts: Box::new(Facts { defects, ..Facts::default() }), ..Self::new(root, kind) }
    }

    /// Loads files that stand alone, side by side. None drops a file that turns out to be unrelated.
    pub fn of_each<'a>(files: &[&'a File], read: impl Fn(&'a File) -> Option<Self> + Sync) -> Vec<Self> {
        Self::of_each_by(files, &read)
    }

    /// Not generic, so that it is compiled once for all dialects.
    fn of_each_by<'a>(files: &[&'a File], read: &(dyn Fn(&'a File) -> Option<Self> + Sync)) -> Vec<Self> {
        parallel::map(files, |&file| read(file).map(Self::shrunk)).into_iter().flatten().collect()
    }

    pub fn shrunk(mut self) -> Self {
        self.facts.shrink_to_fit();
        self
    }

    /// Records that a file is read as part of this one; false if it already is.
    pub fn include(&mut self, file: &File, kind: &'static str) -> bool {
        let is_new = self.files.iter().all(|&(id, _)| id != file.id);
        if is_new {
            self.files.push((file.id, kind));
        }
        is_new
    }

    pub fn root(&self) -> FileId {
        self.files[0].0
    }

    pub fn kind(&self) -> &'static str {
        self.files[0].1
    }

    pub fn included(&self) -> impl Iterator<Item = FileId> {
        self.files[1..].iter().map(|&(id, _)| id)
    }
}
