//! Writing a file on disk so that nothing is lost, whatever fails.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

use super::system::Saved;

const LOCK_TRIES: usize = 500;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

/// Root may write any file, so the permissions are asked too.
pub(super) fn open_for_writing(path: &Path) -> io::Result<File> {
    if fs::metadata(path)?.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    File::options().read(true).write(true).open(path)
}

pub(super) fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::symlink_metadata(path).is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    let path = Path::new(".").join(path);
    let new = draft(path.parent().unwrap_or(&path), bytes, 0o666)?;
    new.persist_noclobber(&path).map(drop).map_err(|error| error.error)
}

/// Puts a new file in the old one's place at a stroke. Where a new file could not have the same owner, attributes or
/// links, it writes into the old one.
pub(super) fn overwrite(path: &Path, is_as_read: &dyn Fn(&[u8]) -> bool, bytes: &[u8]) -> io::Result<Saved> {
    let target = fs::canonicalize(path)?;
    let folder = target.parent().unwrap_or(&target);
    let _turn = take_turn(folder)?;
    let (mut old, mut before) = (open_for_writing(&target)?, Vec::new());
    old.read_to_end(&mut before)?;
    if !is_as_read(&before) {
        return Ok(Saved::Outdated);
    }
    let new = match draft(folder, bytes, 0o600) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => None,
        new => Some(new?),
    };
    // Renaming fails over a file that is mounted by itself.
    let is_replaced = new.filter(|new| inherit(new.as_file(), &old).unwrap_or(false));
    if is_replaced.is_none_or(|new| new.persist(&target).is_err()) {
        write_into(&mut old, before.len(), bytes)?;
    }
    Ok(Saved::Written)
}

/// Keeps other runs from writing in the folder until it is dropped. Not every file system has locks.
fn take_turn(folder: &Path) -> io::Result<Option<File>> {
    let Ok(handle) = File::open(folder) else { return Ok(None) };
    for _ in 0..LOCK_TRIES {
        match handle.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
            locked => return Ok(locked.ok().map(|()| handle)),
        }
    }
    Err(io::Error::other("another program has locked its folder"))
}

/// A whole file under a passing name, which goes when it is dropped.
fn draft(folder: &Path, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    // A limit on the size of files kills the process, and only a file without a name leaves nothing behind then.
    tempfile::tempfile_in(folder)?.write_all(bytes)?;
    let mut builder = tempfile::Builder::new();
    // A run that walks the folder meanwhile passes over this ending.
    builder.prefix(".preshift-").suffix(".snap");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    let mut new = builder.tempfile_in(folder)?;
    new.write_all(bytes)?;
    new.as_file().sync_all()?;
    Ok(new)
}

/// Gives the new file the old one's owner and permissions, and says whether it is then like it in every way.
#[cfg(unix)]
fn inherit(new: &File, old: &File) -> io::Result<bool> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let was = old.metadata()?;
    fchown(new, Some(was.uid()), Some(was.gid()))?;
    new.set_permissions(was.permissions())?;
    Ok(was.nlink() == 1 && attributes(new)? == attributes(old)?)
}

#[cfg(not(unix))]
fn inherit(_: &File, _: &File) -> io::Result<bool> {
    Ok(false)
}

/// The extended attributes, in which access lists and security labels are kept too.
#[cfg(unix)]
fn attributes(file: &File) -> io::Result<std::collections::BTreeMap<Vec<u8>, Vec<u8>>> {
    /// Linux allows no longer list, and no longer value.
    const MOST_BYTES: usize = 64 << 10;
    let mut names = vec![0_u8; MOST_BYTES];
    let length = match rustix::fs::flistxattr(file, &mut names[..]) {
        Err(rustix::io::Errno::NOTSUP) => 0,
        length => length?,
    };
    let with_value = |name: &[u8]| {
        let mut value = vec![0_u8; MOST_BYTES];
        let length = rustix::fs::fgetxattr(file, name, &mut value[..])?;
        value.truncate(length);
        Ok((name.to_vec(), value))
    };
    names[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(with_value).collect()
}

/// What goes past the old end is written first, so that a full disk leaves the old content.
fn write_into(file: &mut File, old_length: usize, bytes: &[u8]) -> io::Result<()> {
    let (within, beyond) = bytes.split_at(old_length.min(bytes.len()));
    file.seek(SeekFrom::Start(old_length as u64))?;
    if let Err(error) = file.write_all(beyond).and_then(|()| file.sync_all()) {
        file.set_len(old_length as u64)?;
        return Err(error);
    }
    file.rewind()?;
    file.write_all(within)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_has_changed_is_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        create(&path, b"edited").unwrap();
        assert_eq!(overwrite(&path, &|now| now == b"read", b"new").unwrap(), Saved::Outdated);
        assert_eq!(fs::read(&path).unwrap(), b"edited");
        assert_eq!(overwrite(&path, &|now| now == b"edited", b"new").unwrap(), Saved::Written);
        assert_eq!((fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (b"new".to_vec(), 1));
    }

    #[test]
    fn hard_links_and_attributes_stay_whether_the_file_grows_or_shrinks() {
        let folder = tempfile::tempdir().unwrap();
        let [linked, link, marked] = ["a", "b", "c"].map(|name| folder.path().join(name));
        create(&linked, b"old").and_then(|()| create(&marked, b"old")).unwrap();
        fs::hard_link(&linked, &link).unwrap();
        // Not every file system has attributes.
        let _ = rustix::fs::setxattr(&marked, "user.note", b"kept", rustix::fs::XattrFlags::empty());
        let marks = || attributes(&File::open(&marked).unwrap()).unwrap();
        let before = marks();
        for text in ["longer", "s"] {
            for path in [&linked, &marked] {
                overwrite(path, &|_| true, text.as_bytes()).unwrap();
            }
            assert_eq!((fs::read_to_string(&link).unwrap().as_str(), &marks()), (text, &before));
        }
    }
}
