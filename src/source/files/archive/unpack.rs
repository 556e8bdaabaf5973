//! Taking off layers of tar, zip, gzip and xz, each known by its first bytes.

use std::cell::Cell;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::Path;
use std::sync::mpsc;

use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use lzma_rust2::XzReader;
use rawzip::{CompressionMethod, ZipArchive};
use serde::Serialize;

use super::meter::{Budget, Watched};
use crate::source::files::system::{FileSystem, Kind};
use crate::source::{Error, SortOn, limits, words};

const TAR_BLOCK: u64 = 512;
/// The tar crate holds a member's long name and attributes in memory.
const TAR_HEADER_BYTES: u64 = 1 << 20;
/// The largest dictionary that `xz -9` uses, and some room.
const XZ_KIBIBYTES: u32 = 72 << 10;
const BUFFER_BYTES: usize = 32 << 10;
const LONGEST_NAME: usize = 1000;
const MOST_PROBLEMS: usize = 100;

const ARCHIVE_ENDINGS: [&str; 10] =
    [".tar", ".tar.gz", ".tgz", ".tar.xz", ".txz", ".zip", ".zst", ".bz2", ".lz4", ".7z"];

/// The first bytes of each kind of file that cannot be read, and what to say of it.
const UNREADABLE: [(&[u8], &str); 5] = [
    (b"\x28\xB5\x2F\xFD", "is compressed with zstd; unpack it first"),
    (b"BZh", "is compressed with bzip2; unpack it first"),
    (b"\x04\x22\x4D\x18", "is compressed with lz4; unpack it first"),
    (b"7z\xBC\xAF\x27\x1C", "is compressed with 7-Zip; unpack it first"),
    (b"LPKSHHRH", "is a journal in binary form; give what `journalctl --file` prints of it"),
];

#[derive(Clone, Debug)]
pub struct Member {
    /// The path that was given, and then the path within each archive.
    pub path: String,
    /// Where the path within the innermost archive or folder begins, at a slash.
    within: usize,
    /// In seconds since 1970, if a tar archive says.
    pub modified: Option<u64>,
}

impl Member {
    pub fn named(path: &str) -> Self {
        Self { path: path.to_owned(), within: path.len(), modified: None }
    }

    /// It begins with a slash, and is empty for a file that was named outright.
    pub fn inner_path(&self) -> &str {
        &self.path[self.within..]
    }

    fn is_named_like_archive(&self) -> bool {
        ARCHIVE_ENDINGS.iter().any(|ending| self.path.ends_with(ending))
    }

    fn child(&self, name: &str, modified: Option<u64>) -> Self {
        let parts: Vec<&str> = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        let (parent, name) = (self.path.trim_end_matches('/'), words::clipped(parts.join("/"), LONGEST_NAME));
        Self { path: format!("{parent}/{name}"), within: parent.len(), modified }
    }
}

pub trait Visitor {
    /// Asked of each file in an archive or a folder. One that is named like an archive is opened anyway.
    fn wants(&self, member: &Member) -> bool;
    fn file(&mut self, member: &Member, content: &mut dyn Read) -> io::Result<()>;
    /// It may be empty.
    fn folder(&mut self, member: &Member);
}

/// Why a file was read only in part, or not at all.
#[derive(Debug, Serialize)]
pub struct Problem {
    pub path: String,
    pub reason: String,
}

pub struct Unpacker<'v> {
    visitor: &'v mut dyn Visitor,
    pub problems: Vec<Problem>,
    pub(super) floor: u64,
}

impl<'v> Unpacker<'v> {
    pub fn new(visitor: &'v mut dyn Visitor) -> Self {
        Self { visitor, problems: Vec::new(), floor: limits::UNPACKED_BYTES }
    }

    /// Reads a file, a pipe or a folder. The error is that it cannot be opened; whatever comes later is a problem.
    pub fn path(&mut self, files: &dyn FileSystem, path: &Path) -> Result<(), Error> {
        let cannot = |error: io::Error| Error::cannot("read", path, error.kind());
        let top = Member::named(&path.to_string_lossy());
        if files.kind(path).map_err(cannot)? != Kind::Folder {
            self.stream(&top, &mut files.open(path).map_err(cannot)?.1);
            return Ok(());
        }
        // A walk lists only files, and an empty folder is evidence too.
        let (found, folders) = mpsc::channel();
        let enters = move |folder: &Path| !folder.ends_with(".git") && found.send(folder.to_owned()).is_ok();
        let mut entries = files.walk(path, Box::new(enters)).map_err(cannot)?;
        entries.sort_with(|a, b| a.path.cmp(&b.path));
        let member_at = |inner: &Path| top.child(&inner.strip_prefix(path).unwrap_or(inner).to_string_lossy(), None);
        folders.try_iter().for_each(|folder| self.visitor.folder(&member_at(&folder)));
        for entry in entries.iter().filter(|entry| !entry.is_link) {
            let member = member_at(&entry.path);
            if self.opens(&member) || files.is(&entry.path, Kind::Folder) {
                match files.open(&entry.path) {
                    Ok((_, mut content)) => self.stream(&member, &mut content),
                    Err(error) => self.note(&member, format!("it cannot be opened: {}", error.kind())),
                }
            }
        }
        Ok(())
    }

    pub fn stream(&mut self, member: &Member, content: &mut dyn Read) {
        let (budget, known) = (Budget::new(self.floor), self.problems.len());
        let result = self.unpack(member, &mut budget.earning(content), 0, &budget);
        if budget.is_spent() {
            self.problems.truncate(known);
            let (floor, ratio) = (self.floor >> 20, limits::UNPACKED_RATIO);
            self.note(member, format!("it unpacks to more than {floor} MiB and {ratio} times its own size"));
        } else if let Err(error) = result {
            self.note(member, reason(&error));
        }
    }

    fn opens(&self, member: &Member) -> bool {
        // macOS adds a file of attributes beside each that it packs.
        !member.inner_path().contains("/._") && (member.is_named_like_archive() || self.visitor.wants(member))
    }

    fn note(&mut self, member: &Member, reason: String) {
        if self.problems.len() < MOST_PROBLEMS {
            self.problems.push(Problem { path: member.path.clone(), reason });
        }
    }

    fn unpack(&mut self, member: &Member, content: &mut dyn Read, layers: usize, budget: &Budget) -> io::Result<()> {
        let mut opening = Vec::new();
        // What could be read before an error is still wanted, and the error comes again.
        let mut content = Watched::new(content, |_| Ok(()));
        let read = content.by_ref().take(TAR_BLOCK).read_to_end(&mut opening);
        // The start of a tar header is no text.
        if member.is_named_like_archive() && Format::of(&opening).is_none() {
            read?;
        }
        let mut content = opening.as_slice().chain(content);
        if let Some((_, what)) = UNREADABLE.iter().find(|(magic, _)| opening.starts_with(magic)) {
            return Err(refusal(format!("it {what}")));
        }
        let Some(format) = Format::of(&opening) else { return self.visitor.file(member, &mut content) };
        if layers == limits::ARCHIVE_LAYERS {
            return Err(refusal(format!("it lies under more than {layers} layers of archives")));
        }
        let mut content = BufReader::with_capacity(BUFFER_BYTES, content);
        match format {
            Format::Gzip => self.unpack(member, &mut budget.spending(MultiGzDecoder::new(content)), layers + 1, budget),
            Format::Xz => {
                let decoder = XzReader::new_mem_limit(content, true, XZ_KIBIBYTES);
                self.unpack(member, &mut budget.spending(decoder), layers + 1, budget)
            }
            Format::Tar => self.tar(member, &mut content, layers + 1, budget),
            Format::Zip => self.zip(member, &mut content, layers + 1, budget),
        }
    }

    fn tar(&mut self, archive: &Member, content: &mut dyn Read, layers: usize, budget: &Budget) -> io::Result<()> {
        let allowed = Cell::new(TAR_HEADER_BYTES);
        let within_bounds = |read| {
            let left = allowed.get().checked_sub(read).ok_or(io::Error::other("a header is too long"))?;
            allowed.set(left);
            Ok(())
        };
        let mut tar = tar::Archive::new(Watched::new(&mut *content, within_bounds));
        let mut known = self.problems.len();
        for entry in tar.entries()? {
            // Damage to the archive also shows in the member that it interrupts, and is said only once.
            let mut entry = entry.map_err(of_known_kind).inspect_err(|_| self.problems.truncate(known))?;
            known = self.problems.len();
            allowed.set(entry.size().saturating_add(TAR_HEADER_BYTES));
            let member = archive.child(&String::from_utf8_lossy(&entry.path_bytes()), entry.header().mtime().ok());
            let kind = entry.header().entry_type();
            if kind.is_dir() {
                self.visitor.folder(&member);
            } else if kind.is_file()
                && self.opens(&member)
                && let Err(error) = self.unpack(&member, &mut entry, layers, budget)
            {
                self.note(&member, reason(&error));
            }
        }
        // The checksum of a compressed archive comes after its end.
        io::copy(content, &mut io::sink()).map(drop)
    }

    fn zip(&mut self, archive: &Member, content: &mut dyn Read, layers: usize, budget: &Budget) -> io::Result<()> {
        let mut bytes = Vec::new();
        if content.take(limits::ZIP_BYTES + 1).read_to_end(&mut bytes)? as u64 > limits::ZIP_BYTES {
            return Err(refusal(format!(
                "it is a zip archive of more than {} MiB; unpack it",
                limits::ZIP_BYTES >> 20
            )));
        }
        let zip = ZipArchive::from_slice(&bytes).map_err(|_| refusal("it is a zip archive whose end is missing"))?;
        let mut entries = zip.entries();
        while let Some(entry) = entries.next_entry().map_err(io::Error::other)? {
            let member = archive.child(&String::from_utf8_lossy(entry.file_path().as_ref()), None);
            if entry.is_dir() {
                self.visitor.folder(&member);
                continue;
            } else if entry.mode().is_symlink() || !self.opens(&member) {
                continue;
            }
            let read = zip.get_entry(entry.wayfinder()).map_err(io::Error::other).and_then(|local| {
                let decoder: Box<dyn Read> = match entry.compression_method() {
                    _ if entry.flags().is_encrypted() => return Err(refusal("it is encrypted")),
                    CompressionMethod::STORE => Box::new(local.data()),
                    CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(local.data())),
                    _ => return Err(refusal("it is not compressed with deflate; unpack it first")),
                };
                self.unpack(&member, &mut budget.spending(local.verifying_reader(decoder)), layers, budget)
            });
            match read {
                Err(error) if budget.is_spent() => return Err(error),
                Err(error) => self.note(&member, reason(&error)),
                Ok(()) => {}
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Format {
    Gzip,
    Xz,
    Tar,
    Zip,
}

impl Format {
    fn of(opening: &[u8]) -> Option<Self> {
        let signs: [(usize, &[u8], Self); 5] = [
            (0, b"\x1F\x8B", Self::Gzip),
            (0, b"\xFD7zXZ\0", Self::Xz),
            (0, b"PK\x03\x04", Self::Zip),
            (257, b"ustar\0", Self::Tar),
            (257, b"ustar  \0", Self::Tar),
        ];
        let is_there = |at: usize, magic| opening.get(at..).is_some_and(|rest| rest.starts_with(magic));
        signs.into_iter().find(|&(at, magic, _)| is_there(at, magic)).map(|(.., format)| format)
    }
}

/// An error whose text is the whole reason.
fn refusal(reason: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::Unsupported, reason.into())
}

/// The tar crate tells an early end from other damage only in words.
fn of_known_kind(error: io::Error) -> io::Error {
    let text = error.to_string();
    if text.contains("unexpected EOF") || text.contains("failed to read entire block") {
        ErrorKind::UnexpectedEof.into()
    } else {
        error.kind().into()
    }
}

fn reason(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::Unsupported => error.to_string(),
        ErrorKind::UnexpectedEof => "it is cut short, as by a download that did not finish".to_owned(),
        ErrorKind::OutOfMemory => "it is compressed with a dictionary of more than 64 MiB; unpack it first".to_owned(),
        _ if error.raw_os_error().is_some() => format!("it cannot be read: {}", error.kind()),
        _ => "it is damaged".to_owned(),
    }
}
