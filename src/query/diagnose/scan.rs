//! Streaming a log past the signatures, in bounded memory.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;

use flate2::bufread::MultiGzDecoder;
use regex::Regex;

use super::quote;
use crate::policy::signatures::{Pattern, SIGNATURES, Signature};

/// A longer line is searched in pieces of this size.
const PIECE_BYTES: usize = 64 << 10;
/// What one piece shares with the next, so that no match falls between them.
const OVERLAP_BYTES: usize = 2 << 10;

/// The longest fragment of each pattern, which turns most lines away in one pass.
static ANY_FRAGMENT: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = SIGNATURES.all.iter().flat_map(|signature| &signature.lines);
    let longest = patterns.filter_map(|pattern| pattern.fragments.iter().max_by_key(|fragment| fragment.len()));
    let escaped: Vec<String> = longest.map(|fragment| regex::escape(fragment)).collect();
    Regex::new(&escaped.join("|")).expect("escaped text is a valid pattern")
});

static COLOUR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:\x1B|\\+u001[bB]|\\+x1[bB]|#033)\[[0-9;?]*[A-Za-z]").expect("the pattern is a constant under test")
});

#[derive(Debug, Default)]
pub struct Scan {
    pub lines: u64,
    /// In the order in which the log first shows them.
    pub sightings: Vec<Sighting>,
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
    /// Reads a log, which may be gzipped.
    pub fn of(log: impl Read) -> io::Result<Self> {
        let mut log = BufReader::new(log);
        if log.fill_buf()?.starts_with(&[0x1F, 0x8B]) {
            Self::of_plain(BufReader::new(MultiGzDecoder::new(log)))
        } else {
            Self::of_plain(log)
        }
    }

    fn of_plain(mut log: impl BufRead) -> io::Result<Self> {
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
            let fitting = |signature: &'static Signature| {
                Some((signature, signature.lines.iter().find(|pattern| pattern.find(&lower).is_some())?))
            };
            let found: Vec<_> = SIGNATURES.all.iter().filter_map(fitting).collect();
            let has_specific = found.iter().any(|(signature, _)| !signature.fallback);
            for (signature, pattern) in found.into_iter().filter(|(it, _)| !(it.fallback && has_specific)) {
                self.note(signature, pattern, line);
            }
        }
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
    let mut plain = pieces.next().unwrap_or_default().to_owned();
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
