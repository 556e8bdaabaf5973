//! What a run needs of a place that holds files.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::source::paths::WorkingFolder;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Pipe,
    /// A socket or a device.
    Other,
}

/// A file or link that a walk found, or a folder that it could not enter.
#[derive(Debug)]
pub struct Entry {
    /// It begins with the path that was walked.
    pub path: PathBuf,
    pub is_link: bool,
}

/// What came of writing a file that was read earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saved {
    Written,
    /// It has changed since, and is left as it is.
    Outdated,
}

/// Says of a folder below the walked one whether to enter it.
pub(super) type Filter = Box<dyn Fn(&Path) -> bool + Send + Sync>;

/// Relative paths begin at the working folder, which is also the empty path.
pub trait FileSystem: Sync {
    fn working_folder(&self) -> &WorkingFolder;

    /// Links are followed.
    fn kind(&self, path: &Path) -> io::Result<Kind>;

    /// The same for all the paths of one file.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;

    /// Everything under a folder, hidden or not, in any order. Links and caches are not entered.
    fn walk(&self, folder: &Path, enters: Filter) -> io::Result<Vec<Entry>>;

    /// The file's size, and its content.
    fn open(&self, path: &Path) -> io::Result<(u64, Box<dyn Read + '_>)>;

    /// The error says why an existing file may not be written.
    fn require_writable(&self, path: &Path) -> io::Result<()>;

    /// As [`Self::replace`], for an input: only while it `is_as_read`.
    fn update(&self, path: &Path, is_as_read: &dyn Fn(&[u8]) -> bool, bytes: &[u8]) -> io::Result<Saved>;

    /// Writes a file. One that exists keeps its permissions, owner, attributes and links.
    fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()>;

    /// Writes a file that must not exist yet, whole or not at all.
    fn create(&self, path: &Path, bytes: &[u8]) -> io::Result<()>;

    fn is(&self, path: &Path, kind: Kind) -> bool {
        self.kind(path).is_ok_and(|own| own == kind)
    }

    /// The folder at or above a path that holds `.git`.
    fn repository(&self, path: &Path) -> Option<String> {
        self.working_folder().ancestors(path).find(|folder| self.kind(&Path::new(folder).join(".git")).is_ok())
    }
}
