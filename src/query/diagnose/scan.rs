//! Streaming a log past the signatures, in bounded memory.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;

use flate2::bufread::MultiGzDecoder;
use memchr::memmem::Finder;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::quote;
use crate::policy::signatures::{Pattern, SIGNATURES, Signature};

/// A longer line is searched in pieces of this size.
const PIECE_BYTES: usize = 64 << 10;
/// What one piece shares with the next, so that no match falls between them.
const OVERLAP_BYTES: usize = 2 << 10;

/// How many different lines are remembered with what fits them, and how long each may be.
const MOST_REMEMBERED: usize = 1024;
const LONGEST_REMEMBERED: usize = 4 << 10;

/// The first bytes of each kind of packed file that cannot be read, and its name.
const PACKED: [(&[u8], &str); 7] = [
    (b"\xFD7zXZ\0", "xz"),
    (b"\x28\xB5\x2F\xFD", "zstd"),
    (b"BZh", "bzip2"),
    (b"\x04\x22\x4D\x18", "lz4"),
    (b"PK\x03\x04", "zip"),
    (b"7z\xBC\xAF\x27\x1C", "7-Zip"),
    (GZIP, "gzip twice"),
];
const GZIP: &[u8] = b"\x1F\x8B";

type Fit = (&'static Signature, &'static Pattern);

/// Each pattern with a search for its longest fragment, which rules it out quickly.
static PATTERNS: LazyLock<Vec<(Fit, Finder<'static>)>> = LazyLock::new(|| {
    let fits = SIGNATURES.all.iter().flat_map(|signature| signature.lines.iter().map(move |it| (signature, it)));
    fits.map(|fit| (fit, Finder::new(longest_fragment(fit.1)))).collect()
});

/// Turns most lines away in one pass.
static ANY_FRAGMENT: LazyLock<Regex> = LazyLock::new(|| any_of(longest_fragment));
/// No pattern begins before its first match, so the time and process that open a line do not matter.
static ANY_OPENING: LazyLock<Regex> = LazyLock::new(|| any_of(|pattern| &pattern.fragments[0]));

fn longest_fragment(pattern: &Pattern) -> &str {
    pattern.fragments.iter().max_by_key(|fragment| fragment.len()).map_or("", String::as_str)
}

fn any_of(fragment: fn(&Pattern) -> &str) -> Regex {
    let escaped: Vec<String> = PATTERNS.iter().map(|((_, pattern), _)| regex::escape(fragment(pattern))).collect();
    Regex::new(&escaped.join("|")).expect("escaped text is a valid pattern")
}

static COLOUR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:\x1B|\\+u001[bB]|\\+x1[bB]|#033)\[[0-9;?]*[A-Za-z]").expect("the pattern is a constant under test")
});

#[derive(Debug, Default)]
pub struct Scan {
    pub lines: u64,
    /// In the order in which the log first shows them.
    pub sightings: Vec<Sighting>,
    /// What fits each of the latest lines, since a failing install repeats a few of them for hours.
    remembered: FxHashMap<String, Vec<Fit>>,
}

#[derive(Debug)]
pub struct Sighting {
    pub signature: &'static Signature,
    pub first_line: u64,
    pub last_line: u64,
    /// The number of lines that it fits.
    pub count: u64,
    /// From the first line, with secrets masked.
    pub quote: String,
}

impl Scan {
    /// Reads a log, which may be gzipped. One that is packed in another way is an error, which says so.
    pub fn of(log: impl Read) -> io::Result<Self> {
        let mut log = BufReader::new(log);
        if log.fill_buf()?.starts_with(GZIP) {
            Self::of_plain(BufReader::new(MultiGzDecoder::new(log)))
        } else {
            Self::of_plain(log)
        }
    }

    fn of_plain(mut log: impl BufRead) -> io::Result<Self> {
        let opening = log.fill_buf()?;
        if let Some((_, name)) = PACKED.iter().find(|(magic, _)| opening.starts_with(magic)) {
            return Err(io::Error::other(format!("it is compressed with {name}; unpack it first")));
        }
        let (mut scan, mut piece) = (Self::default(), Vec::new());
        loop {
            let is_continued = !piece.is_empty();
            let read = log.by_ref().take(PIECE_BYTES as u64).read_until(b'\n', &mut piece)?;
            // This leaves the ASCII of UTF-16, and the strings of a binary file.
            if piece.contains(&0) {
                piece.retain(|&byte| byte != 0);
            }
            if read == 0 {
                return Ok(scan);
            }
            scan.lines += u64::from(!is_continued && !piece.is_empty());
            scan.search(&piece);
            let kept = if piece.ends_with(b"\n") { 0 } else { OVERLAP_BYTES };
            piece.drain(..piece.len().saturating_sub(kept));
        }
    }

    fn search(&mut self, piece: &[u8]) {
        let text = String::from_utf8_lossy(piece);
        let text =
            if text.contains(['\x1B', '\\', '#']) { unescaped(&COLOUR.replace_all(&text, "")).into() } else { text };
        for line in text.split(['\n', '\r']) {
            let lower = line.to_ascii_lowercase();
            if !ANY_FRAGMENT.is_match(&lower) {
                continue;
            }
            let Some(opening) = ANY_OPENING.find(&lower) else { continue };
            for (signature, pattern) in self.fits(&lower[opening.start()..]) {
                self.note(signature, pattern, line);
            }
        }
    }

    fn fits(&mut self, lower: &str) -> Vec<Fit> {
        if let Some(fits) = self.remembered.get(lower) {
            return fits.clone();
        }
        let likely = PATTERNS.iter().filter(|(_, longest)| longest.find(lower.as_bytes()).is_some());
        let mut fits: Vec<Fit> = likely.map(|(fit, _)| *fit).filter(|(_, it)| it.find(lower).is_some()).collect();
        fits.dedup_by_key(|(signature, _)| std::ptr::from_ref(*signature));
        if fits.iter().any(|(signature, _)| !signature.fallback) {
            fits.retain(|(signature, _)| !signature.fallback);
        }
        if self.remembered.len() == MOST_REMEMBERED {
            self.remembered.clear();
        }
        if lower.len() <= LONGEST_REMEMBERED {
            self.remembered.insert(lower.to_owned(), fits.clone());
        }
        fits
    }

    fn note(&mut self, signature: &'static Signature, pattern: &Pattern, line: &str) {
        let at = self.lines;
        if let Some(seen) = self.sightings.iter_mut().find(|seen| std::ptr::eq(seen.signature, signature)) {
            seen.count += u64::from(seen.last_line != at);
            seen.last_line = at;
        } else {
            let quote = quote::around(pattern, line);
            self.sightings.push(Sighting { signature, first_line: at, last_line: at, count: 1, quote });
        }
    }
}

/// Undoes the escapes of JSON and of Go's quoting, however often they were applied.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('\\');
    let mut plain = String::with_capacity(text.len());
    plain.extend(pieces.next());
    for piece in pieces {
        let coded = piece.strip_prefix('u').and_then(|rest| u32::from_str_radix(rest.get(..4)?, 16).ok());
        let (meant, length) = match (coded.and_then(char::from_u32), piece.as_bytes().first()) {
            (Some(meant), _) => (Some(meant), 5),
            (_, Some(b'n' | b'r')) => (Some('\n'), 1),
            (_, Some(b't')) => (Some(' '), 1),
            _ => (None, 0),
        };
        plain.extend(meant);
        plain.push_str(&piece[length..]);
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_that_is_packed_in_another_way_is_refused() {
        for (magic, name) in &PACKED[..PACKED.len() - 1] {
            let error = Scan::of([magic, &b"rest"[..]].concat().as_slice()).unwrap_err().to_string();
            assert!(error.contains(&format!("compressed with {name}")), "{error}");
        }
        assert_eq!(Scan::of(&b"PKI is ready\n"[..]).unwrap().lines, 1);
    }

    #[test]
    fn a_line_that_repeats_at_other_times_is_matched_once_and_counted_each_time() {
        let line = |second| format!("12:00:{second} Get https://api.lab.test:6443/version: connection refused\n");
        let scan = Scan::of((10..60).map(line).collect::<String>().as_bytes()).unwrap();
        assert_eq!((scan.remembered.len(), scan.sightings[0].count), (1, 50));
    }

    #[test]
    fn the_sample_of_each_signature_is_quoted_without_a_mask() {
        for signature in &SIGNATURES.all {
            let quote = Scan::of(signature.sample.as_bytes()).unwrap().sightings.remove(0).quote;
            assert!(!quote.contains(crate::source::secrets::MASK), "{quote}");
        }
    }
}
