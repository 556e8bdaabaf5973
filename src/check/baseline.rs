//! Findings that a repository had when it adopted the gate, so that only new ones fail it.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Report, ReportedFinding};
use crate::finding::Severity;
use crate::source::paths::WorkingFolder;
use crate::source::{Error, File, Span};

const FORMAT_VERSION: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u64,
    findings: Vec<Entry>,
}

/// A finding without its place, so that it survives moved lines.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// From the baseline's folder.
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
        let stored: Stored = serde_json::from_str(&file.text).map_err(fault)?;
        Ok(Self {
            span: file.first_line(),
            folder: Folder { here: here.clone(), path: file.folder().into() },
            entries: stored.findings,
        })
    }

    /// The text of a baseline at `path` that accepts the report's errors and warnings.
    pub fn text_for(report: &Report, path: &Path, here: &WorkingFolder) -> String {
        let folder = Folder { here: here.clone(), path: path.parent().unwrap_or(path).to_owned() };
        let loud = report.findings.iter().filter(|finding| finding.severity > Severity::Note);
        let mut findings: Vec<Entry> = loud.map(|finding| Entry::of(finding, &folder)).collect();
        findings.sort();
        serde_json::to_string_pretty(&Stored { version: FORMAT_VERSION, findings }).unwrap_or_default() + "\n"
    }

    /// For each finding, whether an entry accepts it; and how many entries are left over.
    /// An entry accepts one finding, and none that has become more severe.
    pub(super) fn accepts(&self, findings: &[ReportedFinding]) -> (Vec<bool>, usize) {
        let mut unused = FxHashMap::<(String, String), Vec<&Entry>>::default();
        self.entries.iter().for_each(|entry| unused.entry(entry.key()).or_default().push(entry));
        let current: Vec<Entry> = findings.iter().map(|finding| Entry::of(finding, &self.folder)).collect();
        let mut accepted = vec![false; findings.len()];
        // A message may count hours, or be reworded by a later release; a line may be reformatted.
        let tests: [fn(&Entry, &Entry) -> bool; 3] = [
            |a, b| a.message == b.message && a.text == b.text,
            |a, b| a.message == b.message,
            |a, b| a.text == b.text && names(&b.message).all(|name| a.message.contains(name)),
        ];
        for is_same in tests {
            for (entry, accepted) in current.iter().zip(&mut accepted).filter(|(_, accepted)| !**accepted) {
                let Some(stored) = unused.get_mut(&entry.key()) else { continue };
                if let Some(index) =
                    stored.iter().position(|stored| stored.severity >= entry.severity && is_same(stored, entry))
                {
                    stored.swap_remove(index);
                    *accepted = true;
                }
            }
        }
        (accepted, unused.values().map(Vec::len).sum())
    }
}

impl Entry {
    fn key(&self) -> (String, String) {
        (self.path.clone(), self.rule.clone())
    }

    fn of(finding: &ReportedFinding, folder: &Folder) -> Self {
        Self {
            path: folder.here.rooted(&folder.path).relative(folder.here.rooted(&finding.primary().path)).into_string(),
            rule: finding.rule.clone(),
            severity: finding.severity,
            message: finding.message.clone(),
            text: finding.folded_line(),
        }
    }
}

/// The host names and addresses in a message. A finding that names another is a new one.
fn names(message: &str) -> impl Iterator<Item = &str> {
    let words = message.split(|c: char| c.is_whitespace() || matches!(c, ',' | '(' | ')' | '`'));
    words.filter(|word| {
        word.contains('.') || (word.contains(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic))
    })
}
