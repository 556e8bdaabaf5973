//! Findings that a repository had when it adopted the gate, so that only new ones fail it.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Report, ReportedFinding};
use crate::finding::Severity;
use crate::source::paths::WorkingFolder;
use crate::source::secrets::MASK;
use crate::source::{Error, File, SortOn, Span, sorted};

const FORMAT_VERSION: u64 = 2;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored<E> {
    version: u64,
    findings: Vec<E>,
}

/// A finding without its place, so that it survives moved lines. People commit it, so it holds only hashes of
/// texts, and those of texts that were masked first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// From the baseline's folder.
    path: String,
    rule: String,
    severity: Severity,
    message_hash: String,
    line_hash: String,
    /// Of the host names and addresses in the message.
    name_hashes: Vec<String>,
    /// What was hashed, unless the entry was read from a file that has only the hashes.
    #[serde(skip)]
    plain: Option<Plain>,
}

/// An entry before it is hashed, and as format version 1 stored it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(deny_unknown_fields)]
struct Plain {
    path: String,
    rule: String,
    severity: Severity,
    message: String,
    /// The primary line, masked, with its white space folded.
    text: String,
}

#[derive(Debug)]
pub struct Baseline {
    pub span: Span,
    folder: Folder,
    entries: Vec<Entry>,
}

/// Where a baseline lies.
#[derive(Debug)]
struct Folder {
    here: WorkingFolder,
    path: std::path::PathBuf,
}

impl Baseline {
    pub fn read(file: &File, here: &WorkingFolder) -> Result<Self, Error> {
        let fault = |error: serde_json::Error| {
            let line = file.lines().nth(error.line().saturating_sub(1)).map_or(file.first_line(), |line| line.span);
            Error::at(
                file,
                line.part(error.column().saturating_sub(1)..error.column()),
                format!("this is not a baseline: {error}"),
            )
        };
        let value: serde_json::Value = serde_json::from_str(&file.text).map_err(fault)?;
        if let Some(found) = value["version"].as_u64().filter(|&found| found > FORMAT_VERSION) {
            let message = format!("format version {found} is newer than this preshift, which reads {FORMAT_VERSION}");
            return Err(Error::at(file, file.first_line(), message));
        }
        let entries = if value["version"] == FORMAT_VERSION {
            serde_json::from_str::<Stored<Entry>>(&file.text).map_err(fault)?.findings
        } else {
            let stored: Stored<Plain> = serde_json::from_str(&file.text).map_err(fault)?;
            stored.findings.into_iter().map(Entry::from).collect()
        };
        Ok(Self { span: file.first_line(), folder: Folder { here: here.clone(), path: file.folder().into() }, entries })
    }

    /// The text of a baseline at `path` that accepts the report's errors and warnings.
    pub fn text_for(report: &Report, path: &Path, here: &WorkingFolder) -> String {
        let folder = Folder { here: here.clone(), path: path.parent().unwrap_or(path).to_owned() };
        let loud = report.findings.iter().filter(|finding| finding.severity > Severity::Note);
        let mut findings: Vec<Entry> = loud.map(|finding| Plain::of(finding, &folder).into()).collect();
        findings.sort_with(Ord::cmp);
        serde_json::to_string_pretty(&Stored { version: FORMAT_VERSION, findings }).unwrap_or_default() + "\n"
    }

    /// For each finding, whether an entry accepts it; and how many entries are left over.
    /// An entry accepts one finding, and none that has become more severe.
    pub(super) fn accepts(&self, findings: &[ReportedFinding]) -> (Vec<bool>, usize) {
        let mut unused = FxHashMap::<(String, &str), Vec<&Entry>>::default();
        self.entries.iter().for_each(|entry| unused.entry((entry.path.clone(), &entry.rule)).or_default().push(entry));
        let current: Vec<Entry> = findings.iter().map(|finding| Plain::of(finding, &self.folder).into()).collect();
        let mut accepted = vec![false; findings.len()];
        // A message may count hours, or be reworded by a later release; a line may be reformatted.
        let tests: [fn(&Entry, &Entry) -> bool; 4] = [
            |a, b| a.message_hash == b.message_hash && a.line_hash == b.line_hash,
            |a, b| a.message_hash == b.message_hash,
            |a, b| a.line_hash == b.line_hash && b.name_hashes.iter().all(|name| a.name_hashes.contains(name)),
            |a, b| a.plain.as_ref().zip(b.plain.as_ref()).is_some_and(|(a, b)| a.accepts(b)),
        ];
        let mut take = |path: String, index: usize, is_same: fn(&Entry, &Entry) -> bool| {
            let entry = &current[index];
            let Some(stored) = unused.get_mut(&(path, entry.rule.as_str())) else { return false };
            let found = stored.iter().position(|stored| stored.severity >= entry.severity && is_same(stored, entry));
            found.map(|at| stored.swap_remove(at)).is_some()
        };
        for is_same in tests {
            for (index, accepted) in accepted.iter_mut().enumerate().filter(|(_, accepted)| !**accepted) {
                *accepted = take(current[index].path.clone(), index, is_same);
            }
        }
        // A later release may put another of the same labels first.
        for (index, accepted) in accepted.iter_mut().enumerate().filter(|(_, accepted)| !**accepted) {
            let mut paths = findings[index].labels.iter().map(|label| self.folder.relative(&label.path));
            *accepted = paths.any(|path| take(path, index, |a, b| a.message_hash == b.message_hash));
        }
        (accepted, unused.values().map(Vec::len).sum())
    }
}

impl Folder {
    fn relative(&self, path: &str) -> String {
        self.here.rooted(&self.path).relative(self.here.rooted(path)).into_string()
    }
}

impl Plain {
    fn of(finding: &ReportedFinding, folder: &Folder) -> Self {
        Self {
            path: folder.relative(&finding.labels[finding.anchor].path),
            rule: finding.rule.clone(),
            severity: finding.severity,
            message: finding.message.clone(),
            text: finding.folded_line(),
        }
    }

    /// The release that wrote it may have masked other parts of the same words.
    fn accepts(&self, current: &Self) -> bool {
        let names_no_other =
            || names(&current.message).all(|name| name.split(MASK).all(|part| self.message.contains(part)));
        agree(&self.text, &current.text) && (agree(&self.message, &current.message) || names_no_other())
    }
}

impl From<Plain> for Entry {
    fn from(plain: Plain) -> Self {
        let name_hashes: Vec<String> = sorted(names(&plain.message).map(hash));
        Self {
            path: plain.path.clone(),
            rule: plain.rule.clone(),
            severity: plain.severity,
            message_hash: hash(&plain.message),
            line_hash: hash(&plain.text),
            name_hashes,
            plain: Some(plain),
        }
    }
}

/// The first 64 bits of SHA-256.
fn hash(masked: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, masked.as_bytes());
    format!("{:016x}", digest.as_ref()[..8].iter().fold(0_u64, |number, &byte| (number << 8) | u64::from(byte)))
}

/// Whether two texts are the same before their first mask and after their last.
fn agree(a: &str, b: &str) -> bool {
    let ends = |text| Some((str::split_once(text, MASK)?.0, str::rsplit_once(text, MASK)?.1));
    match (ends(a), ends(b)) {
        (None, None) => a == b,
        (of_a, of_b) => {
            let ((head_a, tail_a), (head_b, tail_b)) = (of_a.unwrap_or((a, a)), of_b.unwrap_or((b, b)));
            (head_a.starts_with(head_b) || head_b.starts_with(head_a))
                && (tail_a.ends_with(tail_b) || tail_b.ends_with(tail_a))
        }
    }
}

/// The host names and addresses in a message. A finding that names another is a new one.
fn names(message: &str) -> impl Iterator<Item = &str> {
    let words = message.split(|c: char| c.is_whitespace() || matches!(c, ',' | '(' | ')' | '`'));
    words.map(|word| word.trim_end_matches(['.', ':', ';'])).filter(|word| {
        word.contains('.') || (word.contains(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic))
    })
}
