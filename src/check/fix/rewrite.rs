//! The new text of each file once some repairs are made.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::dialects::repair::Edit;
use crate::source::secrets::Hidden;
use crate::source::{File, FileId, Origin, SortOn, Sources};

#[derive(Debug)]
pub struct Rewrite<'a> {
    pub file: &'a File,
    /// In order, and not overlapping.
    pub edits: Vec<(Range<usize>, String)>,
    /// The findings that it mends.
    pub repairs: usize,
}

/// From the edits of each finding, in the order of the paths. An edit that collides with another is left out.
pub(super) fn of_each_file<'a, 'e>(
    sources: &'a Sources,
    repairs: impl Iterator<Item = &'e [Edit]>,
) -> Vec<Rewrite<'a>> {
    let mut by_file = BTreeMap::<(&str, FileId), (Vec<&Edit>, Vec<usize>)>::new();
    for (finding, edits) in repairs.enumerate() {
        for edit in edits {
            let (edits, findings) = by_file.entry((&sources.file(edit.span.file).path, edit.span.file)).or_default();
            edits.push(edit);
            if findings.last() != Some(&finding) {
                findings.push(finding);
            }
        }
    }
    let rewrite = |((_, file), (edits, findings)): (_, (_, Vec<usize>))| Rewrite {
        file: sources.file(file),
        edits: in_order(sources.file(file), edits),
        repairs: findings.len(),
    };
    by_file.into_iter().map(rewrite).collect()
}

fn in_order(file: &File, mut edits: Vec<&Edit>) -> Vec<(Range<usize>, String)> {
    edits.sort_on(|edit| edit.span);
    let mut kept: Vec<(Range<usize>, String)> = Vec::new();
    for edit in edits {
        let range = file.clamp(edit.span.range());
        let is_repeat = kept.iter().rev().take_while(|(other, _)| *other == range).any(|(_, text)| *text == edit.text);
        if kept.last().is_none_or(|(last, _)| last.end <= range.start) && !is_repeat {
            kept.push((range, edit.text.clone()));
        }
    }
    kept
}

impl Rewrite<'_> {
    /// The file as it is to be saved. None for a template's output, and where the encoding forbids it.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        self.file.spliced(&self.edits.iter().map(|(range, new)| (range.clone(), new.as_str())).collect::<Vec<_>>())
    }

    /// Whether the file was read from these very bytes.
    pub(super) fn was_read_from(&self, bytes: &[u8]) -> bool {
        let sources = Sources::default();
        let now = sources.add(String::new(), bytes.to_vec());
        (&now.text, &now.bytes, now.encoding) == (&self.file.text, &self.file.bytes, self.file.encoding)
    }

    fn text(&self) -> String {
        let (mut text, mut at) = (String::new(), 0);
        for (range, new) in &self.edits {
            text.extend([&self.file.text[at..range.start], new.as_str()]);
            at = range.end;
        }
        text + &self.file.text[at..]
    }

    /// The text before and after, with secrets masked.
    pub fn masked(&self, sources: &Sources) -> (String, String) {
        let before = Hidden::of(self.file);
        let after = sources.derive(self.text(), Origin::embedded(self.file.first_line()));
        // The reader's marks are on the old text, so they are found again by their content.
        for secret in
            self.file.secrets().into_iter().map(|range| &self.file.text[range]).filter(|secret| !secret.is_empty())
        {
            after.text.match_indices(secret).for_each(|(_, found)| after.mark_secret(after.span_of(found)));
        }
        (before.text(), Hidden::of(after).text())
    }
}
