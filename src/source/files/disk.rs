//! The files of this machine.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::system::{Entry, FileSystem, Filter, Kind};
use crate::source::paths::WorkingFolder;

pub struct Disk(WorkingFolder);

impl Disk {
    /// As seen from the process's working folder.
    pub fn here() -> Self {
        Self(WorkingFolder(std::env::current_dir().unwrap_or_default()))
    }
}

impl FileSystem for Disk {
    fn working_folder(&self) -> &WorkingFolder {
        &self.0
    }

    fn kind(&self, path: &Path) -> io::Result<Kind> {
        Ok(match fs::metadata(Path::new(".").join(path))? {
            found if found.is_file() => Kind::File,
            found if found.is_dir() => Kind::Folder,
            _ => Kind::Other,
        })
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(Path::new(".").join(path))
    }

    fn walk(&self, folder: &Path, enters: Filter) -> io::Result<Vec<Entry>> {
        fs::read_dir(folder)?;
        // Hidden and git-ignored files are found too: install-config.yaml is often one.
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.standard_filters(false).filter_entry(move |found| {
            let is_folder = found.file_type().is_some_and(|kind| kind.is_dir());
            !is_folder || (enters(found.path()) && !found.path().join("CACHEDIR.TAG").exists())
        });
        let entry = |found: Result<ignore::DirEntry, ignore::Error>| match found {
            Ok(found) => {
                let kind =
                    found.file_type().filter(|kind| found.depth() > 0 && (kind.is_file() || kind.is_symlink()))?;
                Some(Entry { path: found.into_path(), is_link: kind.is_symlink() })
            }
            Err(ignore::Error::WithPath { path, .. }) => Some(Entry { path, is_link: false }),
            Err(_) => None,
        };
        Ok(walk.build().filter_map(entry).collect())
    }

    fn open(&self, path: &Path) -> io::Result<(u64, Box<dyn Read + '_>)> {
        let file = fs::File::open(path)?;
        Ok((file.metadata()?.len(), Box::new(file)))
    }

    /// Follows a link, and keeps the permissions and the owner.
    fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let Some(existing) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
            return fs::write(path, bytes);
        };
        let target = fs::canonicalize(path)?;
        let mut new = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        new.write_all(bytes)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and only root's files are likely to be another's.
            let _ = fchown(new.as_file(), Some(existing.uid()), Some(existing.gid()));
        }
        new.as_file().set_permissions(existing.permissions())?;
        new.as_file().sync_all()?;
        new.persist(target).map(drop).map_err(|error| error.error)
    }

    fn create(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        fs::File::create_new(path)?.write_all(bytes)
    }
}
