//! Repairs as a unified diff, with secrets masked.

use std::io::{self, Write};

use similar::{ChangeTag, TextDiff};

use super::text::inert;
use crate::check::fix::Rewrite;
use crate::source::Sources;
use crate::source::secrets::{self, Hidden};

const MOST_CONTEXT: usize = 2;

pub fn write(sources: &Sources, rewrite: &Rewrite<'_>, out: &mut dyn Write) -> io::Result<()> {
    let path = inert(&rewrite.file.path);
    let note = match rewrite.file.origin {
        Some(_) => " (as rendered; change the template or its variables by hand)",
        // Without a tab, `patch` ends the name at its first space.
        None if path.contains(' ') => "\t",
        None => "",
    };
    let (before, after) = rewrite.masked(sources);
    let diff = TextDiff::from_lines(&before, &after);
    let lines: Vec<(ChangeTag, &str)> = diff.iter_all_changes().map(|change| (change.tag(), change.value())).collect();
    let diff = diff
        .unified_diff()
        .context_radius(context(&lines))
        .header(&format!("a/{path}{note}"), &format!("b/{path}{note}"))
        .to_string();
    let hidden = Hidden::of(rewrite.file);
    // Tabs and line ends stay, so that `patch` can apply it.
    diff.split_inclusive('\n').try_for_each(|line| {
        let text = line.trim_end_matches(['\r', '\n']);
        // A repair is worded from the model, where a secret may have another form.
        let is_new = text.starts_with('+') && !text.starts_with("+++ b/");
        let shown = if is_new { hidden.scrub(text) } else { text.to_owned() };
        write!(out, "{}{}", shown.split('\t').map(inert).collect::<Vec<_>>().join("\t"), &line[text.len()..])
    })
}

/// How many lines around each change can be vouched for. It is the same on both sides, as `patch` expects.
fn context(lines: &[(ChangeTag, &str)]) -> usize {
    let changed = || lines.iter().enumerate().filter(|(_, (tag, _))| *tag != ChangeTag::Equal);
    // Proxy variables are set in scripts and among other variables, where any word may be a password.
    let sets_proxy = |line: &str| line.to_ascii_lowercase().contains("_proxy=");
    let is_script = changed().any(|(_, (_, line))| sets_proxy(line));
    let is_vouched = |&(tag, line): &(ChangeTag, &str)| {
        let is_understood = !is_script || sets_proxy(line) || line.trim().is_empty() || line.starts_with("#!");
        tag != ChangeTag::Equal || (is_understood && secrets::is_beyond_doubt(line))
    };
    let holds_at = |distance: &usize| {
        let around = changed().flat_map(|(at, _)| [at.checked_sub(*distance), Some(at + distance)]);
        around.filter_map(|at| lines.get(at?)).all(is_vouched)
    };
    (1..=MOST_CONTEXT).take_while(holds_at).count()
}
