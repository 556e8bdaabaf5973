//! The inputs as the folders in which an engine looks for things.

use crate::source::File;
use crate::source::folders::under;

#[derive(Clone, Copy)]
pub struct Tree<'t, 'a> {
    /// In the order of their paths. Outputs go by the path of their source.
    pub files: &'t [&'a File],
}

impl<'t, 'a> Tree<'t, 'a> {
    /// The first, where a source has given way to several outputs.
    pub fn file(self, path: &str) -> Option<&'a File> {
        let first = self.files.partition_point(|file| file.path.as_str() < path);
        self.files.get(first).copied().filter(|file| file.path == path)
    }

    pub fn under(self, folder: &str) -> &'t [&'a File] {
        under(self.files, folder, |file| &file.path)
    }

    pub fn directly_in(self, folder: &str) -> impl Iterator<Item = &'a File> {
        self.under(folder).iter().copied().filter(move |file| file.folder() == folder)
    }
}
