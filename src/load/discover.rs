//! Walking the given paths and reading what may be configuration.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::recognise::is_recognised;
use super::tracked;
use crate::formats::table::workbook;
use crate::settings::Patterns;
use crate::source::files::{Entry, FileSystem, Kind};
use crate::source::folders::machine_folder;
use crate::source::{Encoding, Error, File, Loose, SortOn, Sources, Unread, limits, parallel, paths};

const SKIPPED_FOLDERS: [&str; 9] =
    [".git", ".hg", ".svn", ".terraform", ".tox", ".venv", "__pycache__", "node_modules", "site-packages"];

/// Prose and program text quote configuration without being any. Images are never worth opening.
const SKIPPED_EXTENSIONS: [&str; 35] = [
    "md", "markdown", "adoc", "asciidoc", "rst", "html", "htm", "pdf", "go", "py", "rs", "rb", "java", "js", "ts",
    "css", "ps1", "log", "snap", "svg", "png", "jpg", "jpeg", "gif", "iso", "img", "qcow2", "raw", "ova", "vmdk", "gz",
    "xz", "zip", "tar", "rpm",
];

/// The largest binary file that could be a certificate or a key.
const DER_BYTES: u64 = 64 << 10;

/// Reads the files under `paths`, in the order of their paths. A file that is named outright is read whatever its ending.
pub fn read_all<'a>(
    files: &dyn FileSystem,
    sources: &'a Sources,
    paths: &[PathBuf],
    excluded: &Patterns,
) -> Result<Vec<&'a File>, Error> {
    let roots: Vec<PathBuf> = paths.iter().filter_map(|given| files.real_path(given).ok()).collect();
    let mut found = Vec::new();
    for given in paths {
        let cannot = |error: io::Error| Error::cannot("read", given, error.kind());
        match files.kind(given).map_err(cannot)? {
            Kind::Folder => {
                found.extend(walk(files, given, &roots, excluded).map_err(cannot)?);
                let (top, excluded) = (files.working_folder().relative(given), excluded.clone());
                sources.note_search(move |path| is_walked(path, &top, &excluded));
            }
            Kind::File => {
                found.push(Found {
                    on_disk: given.clone(),
                    path: files.working_folder().relative(given),
                    way: Way::Named,
                });
            }
            Kind::Pipe | Kind::Other => {
                return Err(format!("{} is neither a file nor a folder", given.display()).into());
            }
        }
    }
    found.sort_with(|a, b| (&a.path, a.way).cmp(&(&b.path, b.way)));
    found.dedup_by(|a, b| a.path == b.path);
    let tracked = tracked::files(files, paths);
    let decode = |(mut path, (bytes, unread)): (String, Content)| {
        if matches!(unread, Some(Unread::Failed(_))) && files.is(path.as_ref(), Kind::Folder) {
            path.push('/');
        }
        if unread.is_none() && workbook::is_named(&path) && (bytes.starts_with(b"PK") || Encoding::is_binary(&bytes)) {
            let workbook::Converted { text, sheets, failure } = workbook::convert(&bytes);
            return Loose::workbook(path, text, sheets, failure.map(Unread::Unconverted));
        }
        let is_tracked = tracked.contains(&path);
        Loose::saved(path, bytes, unread, is_tracked)
    };
    let read = read_wanted(files, found);
    parallel::expect_bytes(read.iter().map(|(_, (bytes, _))| bytes.len()).sum());
    Ok(parallel::map_owned(read, decode).into_iter().map(|file| sources.keep(file)).collect())
}

/// Reads one file that an argument names.
pub fn read_named<'a>(files: &dyn FileSystem, sources: &'a Sources, path: &Path) -> Result<&'a File, Error> {
    let why = match files.kind(path) {
        Err(error) => error.kind().to_string(),
        Ok(Kind::Folder | Kind::Pipe | Kind::Other) => "it is not a file".to_owned(),
        Ok(Kind::File) => match read(files, path, limits::FILE_BYTES) {
            (bytes, None) if !Encoding::is_binary(&bytes) => {
                return Ok(sources.add(files.working_folder().relative(path), bytes));
            }
            (_, Some(Unread::Failed(error))) => error.kind().to_string(),
            (_, Some(Unread::Oversized)) => format!("it is larger than {} MiB", limits::FILE_BYTES >> 20),
            (_, None | Some(Unread::LinkedOutside | Unread::Unconverted(_))) => "it is not text".to_owned(),
        },
    };
    Err(Error::cannot("read", path, why))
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

fn walk(files: &dyn FileSystem, folder: &Path, roots: &[PathBuf], excluded: &Patterns) -> io::Result<Vec<Found>> {
    let (top, patterns) = (files.working_folder().relative(folder), excluded.clone());
    let enters = move |folder: &Path| !is_skipped_folder(folder) && !patterns.fits(folder, true);
    let found = |Entry { path: on_disk, is_link }| {
        if is_skipped(&on_disk.file_name()?.to_string_lossy()) || excluded.fits(&on_disk, false) {
            return None;
        }
        let inside = on_disk.strip_prefix(folder).ok()?.to_string_lossy();
        let mut path = paths::join(&top, &inside.replace(std::path::MAIN_SEPARATOR, "/"));
        let mut way = Way::Walked;
        if is_link {
            // A link is followed only to a file that is itself among the inputs.
            let target = files.real_path(&on_disk).ok();
            let is_outside = !target.as_ref().is_some_and(|target| roots.iter().any(|root| target.starts_with(root)));
            match target.and_then(|target| files.kind(&target).ok()) {
                Some(Kind::Folder) if is_outside && !is_skipped_folder(&on_disk) && !excluded.fits(&on_disk, true) => {
                    path.push('/')
                }
                Some(Kind::Folder | Kind::Pipe | Kind::Other) => return None,
                Some(Kind::File) | None => {}
            }
            if is_outside {
                // One that was copied from a machine means a file of that machine.
                way = machine_folder(&path).is_none().then_some(Way::LinkedOutside)?;
            }
        }
        Some(Found { on_disk, path, way })
    };
    Ok(parallel::map_owned(files.walk(folder, Box::new(enters))?, found).into_iter().flatten().collect())
}

/// Whether a walk of `top` would come upon a file or folder at this path.
fn is_walked(path: &str, top: &str, excluded: &Patterns) -> bool {
    Path::new(path).strip_prefix(top).is_ok_and(|inside| {
        !inside.starts_with("..")
            && inside.is_relative()
            && !inside.ancestors().any(is_skipped_folder)
            && !is_skipped(path.rsplit('/').next().unwrap_or(path))
            && !excluded.fits(path, true)
    })
}

/// Reads the small files, and of the large ones only those that something is likely to want.
fn read_wanted(files: &dyn FileSystem, found: Vec<Found>) -> Vec<(String, Content)> {
    let head = |found: &Found| match found.way {
        Way::Named => read(files, &found.on_disk, limits::FILE_BYTES),
        Way::Walked if workbook::is_named(&found.path) => read(files, &found.on_disk, limits::FILE_BYTES),
        Way::Walked => read(files, &found.on_disk, limits::UNRELATED_BYTES),
        Way::LinkedOutside => (Vec::new(), Some(Unread::LinkedOutside)),
    };
    let mut contents: Vec<Option<Content>> = parallel::map(&found, |found| Some(head(found)));
    for (index, found) in found.iter().enumerate() {
        if let Some((opening, Some(Unread::Oversized))) = &contents[index] {
            let is_wanted = workbook::is_named(&found.path)
                || opens_like_input(&found.path, opening)
                || is_mentioned(&found.path, &contents);
            contents[index] = is_wanted.then(|| read(files, &found.on_disk, limits::FILE_BYTES));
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
    let mentions = |(bytes, unread): &Content| unread.is_none() && name.find(bytes).is_some();
    parallel::map(contents, |content| content.as_ref().is_some_and(mentions)).contains(&true)
}

fn is_skipped_folder(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| SKIPPED_FOLDERS.iter().any(|&skipped| name == skipped))
}

/// A zone is often named after its domain, and `.md` or `.rs` may end one.
fn is_skipped(name: &str) -> bool {
    let is_zone = name.starts_with("db.") || name.starts_with("named.");
    !is_zone
        && name
            .rsplit_once('.')
            .is_some_and(|(_, ending)| SKIPPED_EXTENSIONS.iter().any(|skipped| ending.eq_ignore_ascii_case(skipped)))
}

/// Only the opening of a file that is past `most` bytes.
fn read(files: &dyn FileSystem, path: &Path, most: u64) -> Content {
    let attempt = || {
        let (size, mut file) = files.open(path)?;
        let mut bytes = Vec::with_capacity(size.min(DER_BYTES) as usize + 1);
        file.by_ref().take(size.min(DER_BYTES)).read_to_end(&mut bytes)?;
        if size <= DER_BYTES {
            return Ok((bytes, None));
        } else if Encoding::is_binary(&bytes) && !workbook::is_named(&path.to_string_lossy()) {
            // Enough to tell what it is.
            bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or_default() + 16);
            return Ok((bytes, None));
        } else if size > most {
            return Ok((bytes, Some(Unread::Oversized)));
        }
        bytes.reserve_exact((size - DER_BYTES) as usize + 1);
        file.take(size - DER_BYTES).read_to_end(&mut bytes)?;
        Ok((bytes, None))
    };
    attempt().unwrap_or_else(|error| (Vec::new(), Some(Unread::Failed(error))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::files::Overlay;

    fn large(line: &str, bytes: u64) -> Vec<u8> {
        line.repeat(bytes as usize / line.len() + 1).into()
    }

    #[test]
    fn a_large_file_is_read_only_if_it_is_recognised_or_mentioned() {
        let files = Overlay::default()
            .with("dump.csv", large("a,b,c\n", limits::UNRELATED_BYTES))
            .with("hosts", large("10.0.0.1 a.test\n", limits::UNRELATED_BYTES))
            .with("named.conf", "include \"part.inc\";\n".into())
            .with("part.inc", large("// a\n", limits::UNRELATED_BYTES));
        let sources = Sources::default();
        let read = read_all(&files, &sources, &[".".into()], &Patterns::default()).unwrap();
        assert_eq!(read.iter().map(|file| file.name()).collect::<Vec<_>>(), ["hosts", "named.conf", "part.inc"]);
        assert!(read.iter().all(|file| file.unread.is_none()));
    }

    #[test]
    fn a_named_file_that_cannot_be_read_says_why() {
        let files =
            Overlay::default().with("a/huge", large("a\n", limits::FILE_BYTES)).with("a/image", large("\0", DER_BYTES));
        for (path, why) in [("a", "not a file"), ("a/huge", "32 MiB"), ("a/image", "not text"), ("b", "not found")] {
            let error = read_named(&files, &Sources::default(), Path::new(path)).unwrap_err().to_string();
            assert!(error.starts_with(&format!("cannot read {path}: ")) && error.ends_with(why), "{error}");
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_device_is_not_read() {
        let (disk, sources) = (crate::source::files::Disk::here(), Sources::default());
        let error = read_all(&disk, &sources, &["/dev/zero".into()], &Patterns::default()).unwrap_err();
        assert_eq!(error.to_string(), "/dev/zero is neither a file nor a folder");
    }
}
