//! Repairs as a unified diff, with secrets masked.

use std::io::{self, Write};

use similar::TextDiff;

use super::text::inert;
use crate::check::fix::Rewrite;
use crate::source::Sources;

pub fn write(sources: &Sources, rewrite: &Rewrite<'_>, out: &mut dyn Write) -> io::Result<()> {
    let path = inert(&rewrite.file.path);
    let note = match rewrite.file.origin {
        Some(_) => " (as rendered; change the template or its variables by hand)",
        // Without a tab, `patch` ends the name at its first space.
        None if path.contains(' ') => "\t",
        None => "",
    };
    let (before, after) = rewrite.masked(sources);
    let diff = TextDiff::from_lines(&before, &after)
        .unified_diff()
        .context_radius(2)
        .header(&format!("a/{path}{note}"), &format!("b/{path}{note}"))
        .to_string();
    // Tabs and line ends stay, so that `patch` can apply it.
    diff.split_inclusive('\n').try_for_each(|line| {
        let text = line.trim_end_matches(['\r', '\n']);
        write!(out, "{}{}", text.split('\t').map(inert).collect::<Vec<_>>().join("\t"), &line[text.len()..])
    })
}
