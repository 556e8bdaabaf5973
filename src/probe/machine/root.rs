//! The files of a system, which may be mounted or copied anywhere. Trouble makes an answer None.

use std::fs;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use crate::source::limits;

pub(super) struct Root<'p>(pub &'p Path);

impl Root<'_> {
    /// Follows links as that system would, so never out of its root.
    fn resolve(&self, path: &str) -> Option<PathBuf> {
        const MOST_LINKS: usize = 40;
        let (mut done, mut left, mut links) = (PathBuf::new(), PathBuf::from(path), 0);
        loop {
            let mut components = left.components();
            let Some(next) = components.next() else { return Some(self.0.join(done)) };
            let mut rest = components.as_path().to_owned();
            match next {
                Component::RootDir | Component::Prefix(_) => done.clear(),
                Component::ParentDir => _ = done.pop(),
                Component::CurDir => {}
                Component::Normal(name) => match fs::read_link(self.0.join(&done).join(name)) {
                    Ok(_) if links == MOST_LINKS => return None,
                    Ok(target) => (rest, links) = (target.join(rest), links + 1),
                    Err(_) => done.push(name),
                },
            }
            left = rest;
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.resolve(path).is_some_and(|path| path.exists())
    }

    pub fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        // Opening a pipe would wait for ever.
        let file = fs::File::open(self.resolve(path).filter(|path| path.is_file())?).ok()?;
        let mut bytes = Vec::new();
        file.take(limits::FILE_BYTES).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    pub fn text(&self, path: &str) -> Option<String> {
        self.bytes(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn line(&self, path: &str) -> Option<String> {
        Some(self.text(path)?.lines().next()?.trim().to_owned())
    }

    pub fn switch(&self, path: &str) -> Option<bool> {
        match self.line(path)?.split(' ').next()? {
            "1" | "Y" => Some(true),
            "0" | "N" => Some(false),
            _ => None,
        }
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &str) -> Option<Vec<String>> {
        let entries = fs::read_dir(self.resolve(folder)?).ok()?.flatten();
        let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort_unstable();
        Some(names)
    }

    /// Whether a systemd unit starts at boot.
    pub fn enables(&self, unit: &str) -> bool {
        let wants = |target| self.list(&format!("etc/systemd/system/{target}.target.wants")).unwrap_or_default();
        ["basic", "multi-user"].into_iter().flat_map(wants).any(|wanted| wanted == unit)
    }

    #[cfg(unix)]
    pub fn free_bytes(&self, folder: &str) -> Option<u64> {
        let space = rustix::fs::statvfs(self.resolve(folder)?).ok()?;
        space.f_bavail.checked_mul(space.f_frsize)
    }

    #[cfg(not(unix))]
    pub fn free_bytes(&self, _folder: &str) -> Option<u64> {
        None
    }
}
