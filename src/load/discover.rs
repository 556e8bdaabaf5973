//! Walking the given paths and reading what may be configuration.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::tracked;
use crate::settings::Patterns;
use crate::source::{Encoding, File, Sources, Unread, limits, paths};

const SKIPPED_FOLDERS: [&str; 9] =
    [".git", ".hg", ".svn", ".terraform", ".tox", ".venv", "__pycache__", "node_modules", "site-packages"];

/// Prose and program text quote configuration without being any. Images are never worth opening.
const SKIPPED_EXTENSIONS: [&str; 36] = [
    "md", "markdown", "adoc", "asciidoc", "rst", "html", "htm", "pdf", "go", "py", "rs", "rb", "java", "js", "ts",
    "css", "tf", "ps1", "log", "snap", "svg", "png", "jpg", "jpeg", "gif", "iso", "img", "qcow2", "raw", "ova", "vmdk",
    "gz", "xz", "zip", "tar", "rpm",
];

/// The largest binary file that could be a certificate or a key.
const DER_BYTES: u64 = 64 << 10;

/// Reads the files under `paths`, in the order of their paths. A file that is named outright is
/// read whatever its ending. The error is a sentence for the user.
pub fn read_all<'a>(sources: &'a Sources, paths: &[PathBuf], excluded: &Patterns) -> Result<Vec<&'a File>, String> {
    let mut found = Vec::new();
    for given in paths {
        let cannot = |error: io::Error| format!("cannot read {}: {}", given.display(), error.kind());
        let metadata = fs::metadata(given).map_err(cannot)?;
        let path = paths::relative(given);
        if metadata.is_dir() {
            let walk = Walk { root: fs::canonicalize(given).map_err(cannot)?, excluded };
            fs::read_dir(given).map_err(cannot)?;
            found.extend(walk.folder(given, &path));
        } else if metadata.is_file() {
            found.push(Found { on_disk: given.clone(), path });
        } else {
            return Err(format!("{} is neither a file nor a folder", given.display()));
        }
    }
    found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    found.dedup_by(|a, b| a.path == b.path);
    let contents: Vec<_> =
        found.into_par_iter().filter_map(|found| Some((found.path, read(&found.on_disk)?))).collect();
    let tracked = tracked::files(paths);
    let add = |(path, (bytes, unread)): (String, _)| {
        let is_tracked = tracked.contains(&path);
        sources.add_from_disk(path, bytes, unread, is_tracked)
    };
    Ok(contents.into_iter().map(add).collect())
}

/// Reads one file that an argument names. The error is a sentence for the user.
pub fn read_named<'a>(sources: &'a Sources, path: &Path) -> Result<&'a File, String> {
    let cannot = |why: &dyn std::fmt::Display| format!("cannot read {}: {why}", path.display());
    if !fs::metadata(path).map_err(|error| cannot(&error.kind()))?.is_file() {
        return Err(cannot(&"it is not a file"));
    }
    match read(path) {
        Some((bytes, None)) => Ok(sources.add(paths::relative(path), bytes)),
        Some((_, Some(Unread::Failed(error)))) => Err(cannot(&error.kind())),
        Some((_, Some(Unread::Oversized))) => {
            Err(cannot(&format_args!("it is larger than {} MiB", limits::FILE_BYTES >> 20)))
        }
        None => Err(cannot(&"it is not text")),
    }
}

struct Found {
    on_disk: PathBuf,
    path: String,
}

struct Walk<'a> {
    root: PathBuf,
    excluded: &'a Patterns,
}

impl Walk<'_> {
    /// Hidden and git-ignored files are read too: install-config.yaml is often one.
    fn folder(&self, on_disk: &Path, path: &str) -> Vec<Found> {
        let Ok(entries) = fs::read_dir(on_disk) else {
            // Reading it as a file fails too, and so keeps the reason.
            return vec![Found { on_disk: on_disk.to_owned(), path: path.to_owned() }];
        };
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for entry in entries.flatten() {
            let Ok(kind) = entry.file_type() else { continue };
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let path = if path.is_empty() { name.to_string() } else { format!("{path}/{name}") };
            let found = Found { on_disk: entry.path(), path };
            if name == "CACHEDIR.TAG" {
                return Vec::new();
            } else if self.excluded.fits(&found.path, kind.is_dir()) {
            } else if kind.is_dir() && !SKIPPED_FOLDERS.contains(&&*name) {
                folders.push(found);
            } else if !is_skipped(&name) && (kind.is_file() || (kind.is_symlink() && self.links_inside(&found.on_disk)))
            {
                files.push(found);
            }
        }
        files.par_extend(folders.into_par_iter().flat_map_iter(|folder| self.folder(&folder.on_disk, &folder.path)));
        files
    }

    /// A link is followed only to a file that is itself among the inputs.
    fn links_inside(&self, link: &Path) -> bool {
        fs::canonicalize(link).is_ok_and(|target| target.starts_with(&self.root) && target.is_file())
    }
}

/// A zone is often named after its domain, and `.md` or `.rs` may end one.
fn is_skipped(name: &str) -> bool {
    let is_zone = name.starts_with("db.") || name.starts_with("named.");
    !is_zone
        && name
            .rsplit_once('.')
            .is_some_and(|(_, ending)| SKIPPED_EXTENSIONS.iter().any(|skipped| ending.eq_ignore_ascii_case(skipped)))
}

/// None for a large binary file, of which only the opening is read.
fn read(path: &Path) -> Option<(Vec<u8>, Option<Unread>)> {
    let attempt = || {
        let mut file = fs::File::open(path)?;
        let size = file.metadata()?.len();
        let mut bytes = Vec::with_capacity(size.min(DER_BYTES) as usize + 1);
        file.by_ref().take(size.min(DER_BYTES)).read_to_end(&mut bytes)?;
        if size <= DER_BYTES {
            return Ok(Some((bytes, None)));
        } else if Encoding::is_binary(&bytes) {
            return Ok(None);
        } else if size > limits::FILE_BYTES {
            return Ok(Some((bytes, Some(Unread::Oversized))));
        }
        bytes.reserve_exact((size - DER_BYTES) as usize + 1);
        file.take(size - DER_BYTES).read_to_end(&mut bytes)?;
        Ok(Some((bytes, None)))
    };
    attempt().unwrap_or_else(|error| Some((Vec::new(), Some(Unread::Failed(error)))))
}
