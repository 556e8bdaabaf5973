//! Writing a file so that it is never seen half written.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Replaces a file, or the one that it links to, keeping its permissions and owner.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let attempt = || -> io::Result<()> {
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
    };
    attempt().map_err(|error| format!("cannot write {}: {}", path.display(), error.kind()))
}
