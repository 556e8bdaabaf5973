//! Files that exist only in memory, over those of another file system or of none.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use relative_path::RelativePathBuf;

use super::system::{Entry, FileSystem, Filter, Kind, Saved};
use crate::source::paths::WorkingFolder;

#[derive(Default)]
pub struct Overlay<'f> {
    base: Option<&'f dyn FileSystem>,
    here: WorkingFolder,
    /// From the root.
    files: BTreeMap<RelativePathBuf, Vec<u8>>,
}

impl<'f> Overlay<'f> {
    pub fn on(base: &'f dyn FileSystem) -> Self {
        Self { base: Some(base), here: base.working_folder().clone(), files: BTreeMap::new() }
    }

    /// Adds a file, which hides any of the same path.
    pub fn with(mut self, path: &str, bytes: Vec<u8>) -> Self {
        self.files.insert(self.here.rooted(path), bytes);
        self
    }

    /// Whether the file is one of those in memory.
    pub fn holds(&self, path: &Path) -> bool {
        self.files.contains_key(&self.here.rooted(path))
    }

    /// The paths, from `path` on, of the files at or under it.
    fn within(&self, path: &Path) -> impl Iterator<Item = &str> {
        let top = self.here.rooted(path);
        self.files.range(top.clone()..).map_while(move |(own, _)| Some(own.strip_prefix(&top).ok()?.as_str()))
    }

    fn base(&self) -> io::Result<&'f dyn FileSystem> {
        self.base.ok_or(ErrorKind::NotFound.into())
    }

    /// Where a file is written. One in memory has nowhere to go.
    fn base_for(&self, path: &Path) -> io::Result<&'f dyn FileSystem> {
        self.base.filter(|_| !self.holds(path)).ok_or(ErrorKind::ReadOnlyFilesystem.into())
    }
}

impl FileSystem for Overlay<'_> {
    fn working_folder(&self) -> &WorkingFolder {
        &self.here
    }

    fn kind(&self, path: &Path) -> io::Result<Kind> {
        match self.within(path).next() {
            Some("") => Ok(Kind::File),
            Some(_) => Ok(Kind::Folder),
            None => self.base()?.kind(path),
        }
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.base()?.real_path(path)
    }

    fn walk(&self, folder: &Path, enters: Filter) -> io::Result<Vec<Entry>> {
        let is_reached =
            |entry: &Entry| entry.path.ancestors().skip(1).take_while(|above| *above != folder).all(&enters);
        let own = self.within(folder).map(|rest| Entry { path: folder.join(rest), is_link: false });
        let mut entries: Vec<Entry> = own.filter(is_reached).collect();
        if let Some(base) = self.base.filter(|base| base.is(folder, Kind::Folder)) {
            let is_visible = |entry: &Entry| !self.holds(&entry.path);
            entries.extend(base.walk(folder, enters)?.into_iter().filter(is_visible));
        }
        Ok(entries)
    }

    fn open(&self, path: &Path) -> io::Result<(u64, Box<dyn Read + '_>)> {
        match self.files.get(&self.here.rooted(path)) {
            Some(bytes) => Ok((bytes.len() as u64, Box::new(bytes.as_slice()))),
            None => self.base()?.open(path),
        }
    }

    fn require_writable(&self, path: &Path) -> io::Result<()> {
        self.base_for(path)?.require_writable(path)
    }

    fn update(&self, path: &Path, is_as_read: &dyn Fn(&[u8]) -> bool, bytes: &[u8]) -> io::Result<Saved> {
        self.base_for(path)?.update(path, is_as_read, bytes)
    }

    fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.base_for(path)?.replace(path, bytes)
    }

    fn create(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.base_for(path)?.create(path, bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_memory_hides_the_one_beneath_it() {
        let base = Overlay::default().with("a/saved", b"old".into()).with("a/other", vec![]).with("a/b/deep", vec![]);
        let files = Overlay::on(&base).with("./a/saved", b"new".into()).with("a/b/fresh", vec![]).with("ab", vec![]);
        let walked = files.walk(Path::new("a"), Box::new(|folder| !folder.ends_with("b"))).unwrap();
        assert_eq!(walked.iter().map(|entry| entry.path.to_str().unwrap()).collect::<Vec<_>>(), ["a/saved", "a/other"]);
        assert_eq!(io::read_to_string(files.open(Path::new("a/saved")).unwrap().1).unwrap(), "new");
        assert!(files.is(Path::new("a/b"), Kind::Folder) && files.kind(Path::new("a/c")).is_err());
    }
}
