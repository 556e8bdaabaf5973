//! The new text of each file once the proposed repairs are made.

use std::collections::BTreeMap;

use super::Report;
use crate::dialects::repair::Edit;
use crate::finding::Severity;
use crate::source::secrets::Hidden;
use crate::source::{Encoding, File, FileId, Origin, Sources};

#[derive(Debug)]
pub struct Rewrite<'a> {
    pub file: &'a File,
    pub text: String,
    /// The findings that it mends.
    pub repairs: usize,
}

/// In the order of the paths. Notes are left alone, and so is a repair that collides with another.
pub fn rewrites<'a>(sources: &'a Sources, report: &Report) -> Vec<Rewrite<'a>> {
    let mut by_file = BTreeMap::<(&str, FileId), (Vec<&Edit>, usize)>::new();
    for finding in report.findings.iter().filter(|finding| finding.severity > Severity::Note) {
        for (index, edit) in finding.edits.iter().enumerate() {
            let (edits, repairs) = by_file.entry((&sources.file(edit.span.file).path, edit.span.file)).or_default();
            *repairs += usize::from(finding.edits[..index].iter().all(|earlier| earlier.span.file != edit.span.file));
            edits.push(edit);
        }
    }
    let rewrite = |((_, file), (edits, repairs))| Rewrite {
        file: sources.file(file),
        text: edited(sources.file(file), edits),
        repairs,
    };
    by_file.into_iter().map(rewrite).collect()
}

fn edited(file: &File, mut edits: Vec<&Edit>) -> String {
    edits.sort_by_key(|edit| edit.span);
    let (mut text, mut at) = (String::new(), 0);
    for (index, edit) in edits.iter().enumerate() {
        let range = file.clamp(edit.span.range());
        let is_repeat =
            edits[..index].iter().rev().take_while(|earlier| earlier.span == edit.span).any(|earlier| earlier == edit);
        if range.start >= at && !is_repeat {
            text.extend([&file.text[at..range.start], &edit.text]);
            at = range.end;
        }
    }
    text + &file.text[at..]
}

impl Rewrite<'_> {
    /// The file as it is to be saved, in its own encoding. None for a template's output, and for
    /// text that the encoding cannot hold.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        match self.file.encoding {
            _ if self.file.origin.is_some() => None,
            Encoding::Utf8 => Some(self.text.clone().into_bytes()),
            Encoding::Utf8WithMark => Some(format!("\u{FEFF}{}", self.text).into_bytes()),
            Encoding::Latin1 => self.text.chars().map(|c| u8::try_from(c).ok()).collect(),
            Encoding::Utf16 | Encoding::Binary => None,
        }
    }

    /// The text before and after, with secrets masked.
    pub fn masked(&self, sources: &Sources) -> (String, String) {
        let before = Hidden::of(self.file);
        let after = sources.derive(self.text.clone(), Origin::embedded(self.file.first_line()));
        // The reader's marks are on the old text, so they are found again by their content.
        for secret in
            self.file.secrets().into_iter().map(|range| &self.file.text[range]).filter(|secret| !secret.is_empty())
        {
            after.text.match_indices(secret).for_each(|(_, found)| after.mark_secret(after.span_of(found)));
        }
        (before.text(), Hidden::of(after).text())
    }
}
