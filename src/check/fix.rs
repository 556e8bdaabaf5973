//! The new text of each file once the proposed repairs are made.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Report, Request, Session, check};
use crate::dialects::repair::Edit;
use crate::finding::Severity;
use crate::source::files::FileSystem;
use crate::source::secrets::Hidden;
use crate::source::{Error, File, FileId, Origin, Sources};

/// One repair can uncover another, as a record that makes a member's name resolve does.
const MOST_PASSES: usize = 5;

#[derive(Debug)]
pub struct Rewrite<'a> {
    pub file: &'a File,
    /// In order, and not overlapping.
    edits: Vec<(Range<usize>, &'a str)>,
    /// The findings that it mends.
    pub repairs: usize,
}

/// Makes the repairs and checks again, until there is none left to make.
pub fn apply(files: &dyn FileSystem, request: &Request, mut on_written: impl FnMut(&Rewrite<'_>)) -> Result<(), Error> {
    for _ in 0..MOST_PASSES {
        let (session, mut has_written) = (Session::new(files), false);
        for rewrite in rewrites(&session.sources, &check(&session.load(request)?)) {
            let Some(bytes) = rewrite.bytes() else { continue };
            session.write(&rewrite.file.path, &bytes)?;
            on_written(&rewrite);
            has_written = true;
        }
        if !has_written {
            break;
        }
    }
    Ok(())
}

/// In the order of the paths. Notes are left alone, and so is a repair that collides with another.
pub fn rewrites<'a>(sources: &'a Sources, report: &'a Report) -> Vec<Rewrite<'a>> {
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
        edits: in_order(sources.file(file), edits),
        repairs,
    };
    by_file.into_iter().map(rewrite).collect()
}

fn in_order<'a>(file: &File, mut edits: Vec<&'a Edit>) -> Vec<(Range<usize>, &'a str)> {
    edits.sort_by_key(|edit| edit.span);
    let mut kept: Vec<(Range<usize>, &str)> = Vec::new();
    for edit in edits {
        let range = file.clamp(edit.span.range());
        let is_repeat = kept.iter().rev().take_while(|(other, _)| *other == range).any(|(_, text)| *text == edit.text);
        if kept.last().is_none_or(|(last, _)| last.end <= range.start) && !is_repeat {
            kept.push((range, &edit.text));
        }
    }
    kept
}

impl Rewrite<'_> {
    /// The file as it is to be saved. None for a template's output, and where the encoding forbids it.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        self.file.spliced(&self.edits)
    }

    fn text(&self) -> String {
        let (mut text, mut at) = (String::new(), 0);
        for (range, new) in &self.edits {
            text.extend([&self.file.text[at..range.start], new]);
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
