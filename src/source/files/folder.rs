//! The files of this machine, for reading, as a command that was started in some folder would see them.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::system::{Entry, FileSystem, Filter, Kind, Saved};
use crate::source::paths::WorkingFolder;

pub struct Folder {
    disk: Disk,
    here: WorkingFolder,
}

impl Folder {
    /// `path` is absolute.
    pub fn at(path: &Path) -> Self {
        Self { disk: Disk::here(), here: WorkingFolder(path.to_owned()) }
    }
}

impl FileSystem for Folder {
    fn working_folder(&self) -> &WorkingFolder {
        &self.here
    }

    fn kind(&self, path: &Path) -> io::Result<Kind> {
        self.disk.kind(&self.here.0.join(path))
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.disk.real_path(&self.here.0.join(path))
    }

    fn walk(&self, folder: &Path, enters: Filter) -> io::Result<Vec<Entry>> {
        let (top, given) = (self.here.0.join(folder), folder.to_owned());
        let as_given = move |path: &Path| given.join(path.strip_prefix(&top).unwrap_or(path));
        let for_filter = as_given.clone();
        let mut entries = self.disk.walk(&self.here.0.join(folder), Box::new(move |path| enters(&for_filter(path))))?;
        entries.iter_mut().for_each(|entry| entry.path = as_given(&entry.path));
        Ok(entries)
    }

    fn open(&self, path: &Path) -> io::Result<(u64, Box<dyn Read + '_>)> {
        self.disk.open(&self.here.0.join(path))
    }

    fn require_writable(&self, _: &Path) -> io::Result<()> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }

    fn update(&self, _: &Path, _: &dyn Fn(&[u8]) -> bool, _: &[u8]) -> io::Result<Saved> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }

    fn replace(&self, path: &Path, _: &[u8]) -> io::Result<()> {
        self.require_writable(path)
    }

    fn create(&self, path: &Path, _: &[u8]) -> io::Result<()> {
        self.require_writable(path)
    }
}
