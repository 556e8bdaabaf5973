//! The files of this machine.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::saving;
use super::system::{Entry, FileSystem, Filter, Kind, Saved};
use crate::source::paths::WorkingFolder;
use crate::source::{SortOn, parallel};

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
            #[cfg(unix)]
            found if std::os::unix::fs::FileTypeExt::is_fifo(&found.file_type()) => Kind::Pipe,
            _ => Kind::Other,
        })
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(Path::new(".").join(path))
    }

    fn walk(&self, folder: &Path, enters: Filter) -> io::Result<Vec<Entry>> {
        fs::read_dir(folder)?;
        // Hidden and git-ignored files are found too: install-config.yaml is often one.
        let (mut entries, mut level) = (Vec::new(), vec![folder.to_owned()]);
        while !level.is_empty() {
            let listings: Vec<_> = parallel::map_owned(level, |path| (listing(&path), path));
            level = Vec::new();
            for (listing, path) in listings {
                let Ok(listing) = listing else {
                    entries.push(Entry { path, is_link: false });
                    continue;
                };
                let is_cache = path != folder && listing.iter().any(|(path, _)| is_cache_tag(path));
                for (path, kind) in listing.into_iter().filter(|_| !is_cache) {
                    if kind.is_file() || kind.is_symlink() {
                        entries.push(Entry { path, is_link: kind.is_symlink() });
                    } else if kind.is_dir() && enters(&path) {
                        level.push(path);
                    }
                }
            }
        }
        Ok(entries)
    }

    fn open(&self, path: &Path) -> io::Result<(u64, Box<dyn Read + '_>)> {
        let file = fs::File::open(path)?;
        Ok((file.metadata()?.len(), Box::new(file)))
    }

    fn require_writable(&self, path: &Path) -> io::Result<()> {
        saving::open_for_writing(&spelt_exactly(path)?).map(drop)
    }

    fn update(&self, path: &Path, is_as_read: &dyn Fn(&[u8]) -> bool, bytes: &[u8]) -> io::Result<Saved> {
        saving::overwrite(&spelt_exactly(path)?, is_as_read, bytes)
    }

    fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        match fs::metadata(path) {
            Ok(found) if found.is_file() => saving::overwrite(path, &|_| true, bytes).map(drop),
            Err(_) if !path.is_symlink() => saving::create(path, bytes),
            // A device, a pipe, or a link to a file that is yet to be made.
            _ => fs::write(path, bytes),
        }
    }

    fn create(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        saving::create(path, bytes)
    }
}

fn is_cache_tag(path: &Path) -> bool {
    const TAG: &str = "CACHEDIR.TAG";
    path.as_os_str().as_encoded_bytes().ends_with(TAG.as_bytes()) && path.ends_with(TAG)
}

/// What vanishes while it is listed is left out.
fn listing(folder: &Path) -> io::Result<Vec<(PathBuf, fs::FileType)>> {
    let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    let mut listing: Vec<_> =
        entries.iter().filter_map(|entry| Some((entry.path(), entry.file_type().ok()?))).collect();
    // This is done side by side, and leaves little for the sorting of all paths.
    listing.sort_with(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
    Ok(listing)
}

/// The path that reports give as `shown`, where U+FFFD stands for bytes that are not UTF-8.
fn spelt_exactly(shown: &Path) -> io::Result<PathBuf> {
    let mut exact = PathBuf::from(".");
    for part in shown {
        let Some(lossy) = part.to_str().filter(|part| part.contains(char::REPLACEMENT_CHARACTER)) else {
            exact.push(part);
            continue;
        };
        let names = fs::read_dir(&exact)?.flatten().map(|entry| entry.file_name());
        match &names.filter(|name| name.to_string_lossy() == lossy).collect::<Vec<_>>()[..] {
            [name] => exact.push(name),
            [] => return Err(io::ErrorKind::NotFound.into()),
            _ => return Err(io::Error::other("its name is not UTF-8, and cannot be told from another")),
        }
    }
    Ok(exact)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn a_walk_enters_no_link_cache_or_refused_folder() {
        let top = tempfile::tempdir().unwrap();
        for path in ["CACHEDIR.TAG", ".hidden/a/b", "cache/CACHEDIR.TAG", "cache/c/d", "refused/e"] {
            fs::create_dir_all(top.path().join(path).parent().unwrap()).unwrap();
            fs::write(top.path().join(path), "").unwrap();
        }
        std::os::unix::fs::symlink(top.path(), top.path().join("loop")).unwrap();
        let entries = Disk::here().walk(top.path(), Box::new(|folder| !folder.ends_with("refused"))).unwrap();
        let inside =
            |entry: &Entry| (entry.path.strip_prefix(top.path()).unwrap().display().to_string(), entry.is_link);
        let mut found: Vec<_> = entries.iter().map(inside).collect();
        found.sort();
        assert_eq!(found, [(".hidden/a/b".into(), false), ("CACHEDIR.TAG".into(), false), ("loop".into(), true)]);
    }
}
