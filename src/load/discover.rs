//! Walking the given paths and reading what may be configuration.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::recognise::is_recognised;
use super::tracked;
use crate::settings::Patterns;
use crate::source::folders::machine_folder;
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
    let roots: Vec<PathBuf> = paths.iter().filter_map(|given| fs::canonicalize(given).ok()).collect();
    let mut found = Vec::new();
    for given in paths {
        let cannot = |error: io::Error| format!("cannot read {}: {}", given.display(), error.kind());
        let metadata = fs::metadata(given).map_err(cannot)?;
        let path = paths::relative(given);
        if metadata.is_dir() {
            let walk = Walk { roots: &roots, excluded };
            fs::read_dir(given).map_err(cannot)?;
            found.extend(walk.folder(given, &path));
        } else if metadata.is_file() {
            found.push(Found { on_disk: given.clone(), path, way: Way::Named });
        } else {
            return Err(format!("{} is neither a file nor a folder", given.display()));
        }
    }
    found.sort_unstable_by(|a, b| (&a.path, a.way).cmp(&(&b.path, b.way)));
    found.dedup_by(|a, b| a.path == b.path);
    let contents = read_wanted(found);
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
    match read(path, limits::FILE_BYTES) {
        Some((bytes, None)) => Ok(sources.add(paths::relative(path), bytes)),
        Some((_, Some(Unread::Failed(error)))) => Err(cannot(&error.kind())),
        Some((_, Some(Unread::Oversized))) => {
            Err(cannot(&format_args!("it is larger than {} MiB", limits::FILE_BYTES >> 20)))
        }
        Some((_, Some(Unread::LinkedOutside))) | None => Err(cannot(&"it is not text")),
    }
}

struct Found {
    on_disk: PathBuf,
    path: String,
    way: Way,
}

/// How a file was come by. Of two ways to one path, the earlier counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Named,
    Walked,
    LinkedOutside,
}

type Content = (Vec<u8>, Option<Unread>);

/// Reads the small files, and of the large ones only those that something is likely to want.
fn read_wanted(found: Vec<Found>) -> Vec<(String, Content)> {
    let head = |found: &Found| match found.way {
        Way::Named => read(&found.on_disk, limits::FILE_BYTES),
        Way::Walked => read(&found.on_disk, limits::UNRELATED_BYTES),
        Way::LinkedOutside => Some((Vec::new(), Some(Unread::LinkedOutside))),
    };
    let mut contents: Vec<Option<Content>> = found.par_iter().map(head).collect();
    for (index, found) in found.iter().enumerate() {
        if let Some((opening, Some(Unread::Oversized))) = &contents[index] {
            let is_wanted = opens_like_input(&found.path, opening) || is_mentioned(&found.path, &contents);
            contents[index] = is_wanted.then(|| read(&found.on_disk, limits::FILE_BYTES)).flatten();
        }
    }
    found.into_iter().zip(contents).filter_map(|(found, content)| Some((found.path, content?))).collect()
}

/// Ansible's variables and templates are known by their place, not by their content.
fn opens_like_input(path: &str, opening: &[u8]) -> bool {
    path.ends_with(".j2")
        || path.split('/').any(|part| part.ends_with("vars") || matches!(part, "defaults" | "templates"))
        || is_recognised(Sources::default().add(path.to_owned(), opening.to_vec()))
}

/// Whether another file may include it.
fn is_mentioned(path: &str, contents: &[Option<Content>]) -> bool {
    let name = memchr::memmem::Finder::new(path.rsplit('/').next().unwrap_or(path));
    contents.par_iter().flatten().any(|(bytes, unread)| unread.is_none() && name.find(bytes).is_some())
}

struct Walk<'a> {
    roots: &'a [PathBuf],
    excluded: &'a Patterns,
}

impl Walk<'_> {
    /// Hidden and git-ignored files are read too: install-config.yaml is often one.
    fn folder(&self, on_disk: &Path, path: &str) -> Vec<Found> {
        let Ok(entries) = fs::read_dir(on_disk) else {
            // Reading it as a file fails too, and so keeps the reason.
            return vec![Found { on_disk: on_disk.to_owned(), path: path.to_owned(), way: Way::Walked }];
        };
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for entry in entries.flatten() {
            let Ok(kind) = entry.file_type() else { continue };
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let path = if path.is_empty() { name.to_string() } else { format!("{path}/{name}") };
            let found = Found { on_disk: entry.path(), path, way: Way::Walked };
            if name == "CACHEDIR.TAG" {
                return Vec::new();
            } else if self.excluded.fits(&found.path, kind.is_dir()) {
            } else if kind.is_dir() && !SKIPPED_FOLDERS.contains(&&*name) {
                folders.push(found);
            } else if kind.is_file() && !is_skipped(&name) {
                files.push(found);
            } else if kind.is_symlink() && !is_skipped(&name) {
                files.extend(self.link(found));
            }
        }
        files.par_extend(folders.into_par_iter().flat_map_iter(|folder| self.folder(&folder.on_disk, &folder.path)));
        files
    }

    /// A link is followed only to a file that is itself among the inputs.
    fn link(&self, link: Found) -> Option<Found> {
        let target = fs::canonicalize(&link.on_disk).ok().filter(|target| target.is_file())?;
        if self.roots.iter().any(|root| target.starts_with(root)) {
            return Some(link);
        }
        // One that was copied from a machine means a file of that machine.
        machine_folder(&link.path).is_none().then_some(Found { way: Way::LinkedOutside, ..link })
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

/// Only the opening of a file that is past `most` bytes. None for a large binary file.
fn read(path: &Path, most: u64) -> Option<Content> {
    let attempt = || {
        let mut file = fs::File::open(path)?;
        let size = file.metadata()?.len();
        let mut bytes = Vec::with_capacity(size.min(DER_BYTES) as usize + 1);
        file.by_ref().take(size.min(DER_BYTES)).read_to_end(&mut bytes)?;
        if size <= DER_BYTES {
            return Ok(Some((bytes, None)));
        } else if Encoding::is_binary(&bytes) {
            return Ok(None);
        } else if size > most {
            return Ok(Some((bytes, Some(Unread::Oversized))));
        }
        bytes.reserve_exact((size - DER_BYTES) as usize + 1);
        file.take(size - DER_BYTES).read_to_end(&mut bytes)?;
        Ok(Some((bytes, None)))
    };
    attempt().unwrap_or_else(|error| Some((Vec::new(), Some(Unread::Failed(error)))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_file_is_read_only_if_it_is_recognised_or_mentioned() {
        let folder = tempfile::tempdir().unwrap();
        let large = |line: &str| line.repeat(limits::UNRELATED_BYTES as usize / line.len() + 1);
        for (name, text) in [
            ("dump.csv", large("a,b,c\n")),
            ("hosts", large("10.0.0.1 a.test\n")),
            ("named.conf", "include \"part.inc\";\n".to_owned()),
            ("part.inc", large("// a\n")),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let sources = Sources::default();
        let files = read_all(&sources, &[folder.path().to_owned()], &Patterns::default()).unwrap();
        assert_eq!(files.iter().map(|file| file.name()).collect::<Vec<_>>(), ["hosts", "named.conf", "part.inc"]);
        assert!(files.iter().all(|file| file.unread.is_none()));
    }
}
