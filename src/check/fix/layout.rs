//! What checking again cannot show: that an edit reaches beyond its place, or mends what only our reader refuses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::proof::Candidate;
use crate::dialects::repair::Edit;
use crate::finding::{Effect, Repair, Severity};
use crate::formats::yaml::{self, Node};
use crate::source::{File, FileId, SortOn, Sources, Span};

/// Defects with a second plausible repair: one address in place of its network, and no line in place of `switch=no`.
const AMBIGUOUS: [&str; 2] = ["named/host-bits-set", "dnsmasq/unexpected-value"];

pub(super) fn keep_plain(sources: &Sources, candidates: &mut Vec<Candidate<'_>>) {
    let mut aliased = FxHashMap::<FileId, Vec<Span>>::default();
    let replaced: FxHashSet<Span> =
        candidates.iter().flat_map(|candidate| &candidate.edits).map(|edit| edit.span).collect();
    candidates.retain(|candidate| {
        let is_aliased = |edit: &Edit| {
            let spans = aliased.entry(edit.span.file).or_insert_with(|| aliased_in(sources.file(edit.span.file)));
            let before = spans.partition_point(|span| span.start() <= edit.span.start());
            spans[..before].last().is_some_and(|span| edit.span.end() <= span.end())
        };
        let is_plain = |repair: &Repair| {
            let Repair::Replace { span, text } = repair else { return true };
            let (file, code) = (sources.file(span.file), candidate.finding.code.unwrap_or(candidate.rule));
            if text.strip_suffix(';') == Some(file.slice(*span)) {
                ends_a_statement(file, *span)
            } else if code.contains("unknown") || code.contains("misspelt") {
                is_misspelling(candidate, file.slice(*span), text) && !is_declared(file, *span, &replaced)
            } else {
                !AMBIGUOUS.contains(&code)
            }
        };
        candidate.finding.repairs.iter().all(is_plain) && !candidate.edits.iter().any(is_aliased)
    });
}

/// A word further from the known one, or one that its program may take, can be a word that our list lacks.
fn is_misspelling(candidate: &Candidate<'_>, written: &str, meant: &str) -> bool {
    let plain = |word: &str| word.trim_matches(['"', '\'']).to_ascii_lowercase().replace(['-', '_'], "");
    let digits = |word: &str| word.chars().filter(char::is_ascii_digit).collect::<String>();
    let is_refused = candidate.finding.severity == Severity::Error && candidate.rule != Effect::Misread.rule();
    match strsim::damerau_levenshtein(&plain(written), &plain(meant)) {
        0 => true,
        1 => is_refused && digits(written) == digits(meant),
        _ => false,
    }
}

/// Whether the word also stands where nobody objects to it, as an option does that the file itself defines.
fn is_declared(file: &File, word: Span, replaced: &FxHashSet<Span>) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.' | '/');
    file.text.match_indices(file.slice(word)).any(|(at, found)| {
        let before = &file.text[file.vicinity(at).start().min(at)..at];
        !replaced.contains(&file.span_of(found))
            && !before.contains('#')
            && !before.ends_with(is_part)
            && !file.text[at + found.len()..].starts_with(is_part)
    })
}

/// Whether the layout agrees that a `;` belongs after `last`. A statement may well go on over several lines, and
/// after a block, in ways that we do not know.
fn ends_a_statement(file: &File, last: Span) -> bool {
    fn code(line: &str) -> &str {
        line.split('#').next().unwrap_or_default().split("//").next().unwrap_or_default().trim_end()
    }
    let indent = |line: &str| line.len() - line.trim_start().len();
    let line = file.line_at(last.start());
    let (above, below) = (&file.text[..line.span.start()], &file.text[line.span.end()..]);
    let previous = above.lines().rev().map(code).find(|line| !line.is_empty());
    let next = below.lines().map(code).find(|line| !line.is_empty());
    let (own, rest) = line.text.split_at((last.end() - line.span.start()).min(line.text.len()));
    if !code(rest).is_empty() {
        // The braces of a definition hold a list, not statements.
        return !own.contains('=');
    }
    let is_closing = next.is_none_or(|next| next.trim_start().starts_with('}'));
    let is_begun_here = own.contains(['{', ';']) && !own.ends_with('}')
        || previous.is_none_or(|previous| previous.ends_with([';', '{', '}']) || previous.ends_with("*/"));
    match own.trim_start() {
        _ if is_closing => true,
        "}" => indent(own) == 0,
        _ => is_begun_here && next.is_some_and(|next| indent(next) <= indent(own) || own.contains('{')),
    }
}

/// The values that a YAML alias or merge key uses in a second place, in order and not overlapping.
fn aliased_in(file: &File) -> Vec<Span> {
    if !(file.text.contains('&') && file.text.contains('*')) {
        return Vec::new();
    }
    let parsed = yaml::parse(file);
    let (mut seen, mut aliased) = (FxHashSet::default(), Vec::new());
    let mut waiting: Vec<&Node> = parsed.documents.iter().collect();
    while let Some(node) = waiting.pop() {
        waiting.extend(node.items().iter().chain(node.entries().iter().map(|entry| &entry.value)));
        if node.scalar().is_some() && !seen.insert(node.span) {
            aliased.push(node.span);
        }
    }
    aliased.sort_with(Ord::cmp);
    aliased
}
