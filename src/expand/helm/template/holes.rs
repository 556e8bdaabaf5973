//! What is written where a template's output is not known, so that the YAML around it can still be read.

use super::print::NIL;
use crate::expand::traced::Traced;
use crate::formats::yaml;
use crate::source::{Sources, Span, placeholder};

/// A value that a template shows, and that no layer gives.
#[derive(Clone, Debug)]
pub struct Blank {
    /// Its path, if `-e` could set it; otherwise its key.
    pub name: String,
    pub is_settable: bool,
}

/// The hole to write after `before`, if `shown` is all that an action made of a value that was not given.
///
/// Nothing on a line of its own is left as nothing, since charts write optional lines in that way.
pub(super) fn for_blank(before: &str, shown: &str, name: &str, at: Span) -> Option<Traced> {
    let core = shown.trim();
    if !matches!(core, "" | "0" | "\"\"" | "''") && (!core.contains(NIL) || core.contains('\n')) {
        return None;
    }
    let (written, margin) = (before.trim_end(), &shown[..shown.len() - shown.trim_start().len()]);
    let is_alone = margin.contains('\n') || before[written.len()..].contains('\n');
    let opens_block = written.trim_end_matches(['-', '+']).ends_with(['|', '>']);
    let mut hole = Traced::plain(margin);
    hole.push(&Traced::hole(name, at));
    (!is_alone || opens_block).then_some(hole)
}

/// What to write after `before` for branches that could not be decided, each of which gave one of `texts`.
pub(super) fn for_branches(before: &str, texts: &[Traced], hole: &Traced) -> Traced {
    let mut said = texts.iter().filter(|text| !text.as_str().trim().is_empty());
    let Some(first) = said.next() else { return texts.first().cloned().unwrap_or_default() };
    let (text, core) = (first.as_str(), first.as_str().trim());
    let begins_document = before.trim_end().is_empty() || before.trim_end().ends_with("---") || core.starts_with("---");
    // If a whole resource is deployed at all, then it is as it stands here.
    let is_resource = begins_document && said.next().is_none() && core.lines().any(|line| line.starts_with("kind:"));
    if is_resource || texts.iter().all(|other| other.as_str() == text) {
        return first.clone();
    }
    let mut out = Traced::plain(&text[..text.len() - text.trim_start().len()]);
    out.push_str(if core.starts_with("- ") { "- " } else { "" });
    out.push(hole);
    out.push_str(&text[text.trim_end().len()..]);
    out
}

/// None if its holes keep the text from being YAML.
pub fn readable(text: &Traced) -> Option<Traced> {
    let is_yaml =
        |text: &Traced| yaml::parse(Sources::default().add(String::new(), text.as_str().into())).defect.is_none();
    if !text.is_unknown() || is_yaml(text) { Some(text.clone()) } else { Some(as_entries(text)).filter(is_yaml) }
}

/// With each hole that has a line to itself made an entry of the mapping around it.
fn as_entries(text: &Traced) -> Traced {
    let mut out = Traced::default();
    for line in text.as_str().split_inclusive('\n') {
        let content = line.trim();
        let is_hole = placeholder::holes(content).map(str::len).sum::<usize>() == content.len();
        if is_hole && !content.is_empty() {
            out.push(&text.part(line.trim_end()));
            out.push_str(": ");
            out.push(&text.part(line.trim_start()));
        } else {
            out.push(&text.part(line));
        }
    }
    out
}
