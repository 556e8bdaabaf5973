//! From a variable in a template to where it is set.

use super::subject::word_at;
use crate::source::{File, Sources, Span};

/// What opens and closes an expression: in Jinja and Go templates, and in Terraform and the shell.
const BRACKETS: [(&str, &str); 4] = [("{{", "}}"), ("{%", "%}"), ("${", "}"), ("%{", "}")];

/// `filling` holds the places of the values that an engine wrote for the text at this offset.
pub(super) fn definitions(sources: &Sources, file: &File, offset: usize, filling: &[Span]) -> Vec<Span> {
    let (word, here) = (word_at(file, offset), file.span(offset..offset + 1));
    let all: Vec<Span> = filling.iter().copied().filter(|span| !span.overlaps(here)).collect();
    if all.is_empty() {
        return if is_in_expression(file, word) { by_name(sources, file.slice(word)) } else { all };
    }
    // A value may be made of other variables. The one that is named here stands for them all.
    let name = names(file.slice(word)).last();
    let is_named = |&span: &Span| names(before(sources.file(span.file), span)).any(|own| Some(own) == name);
    let named: Vec<Span> = all.iter().copied().filter(is_named).collect();
    if named.is_empty() { all } else { named }
}

fn is_in_expression(file: &File, word: Span) -> bool {
    let before = before(file, word);
    let is_open = |&(opening, closing): &(&str, &str)| {
        before.rsplit_once(opening).is_some_and(|(_, inside)| !inside.contains(closing))
    };
    before.ends_with('$') || BRACKETS.iter().any(is_open)
}

/// Conditions, the heads of loops and templates that were not filled leave no trace in an output. For them, any line
/// will do that sets the name at the top level of its file.
fn by_name(sources: &Sources, reference: &str) -> Vec<Span> {
    let Some(name) = names(reference).find(|name| !matches!(*name, "var" | "Values")) else { return Vec::new() };
    let saved = sources.iter().filter(|file| file.origin.is_none());
    let mentions = saved.flat_map(|file| file.text.match_indices(name).map(move |(_, own)| (file, file.span_of(own))));
    let is_set = |&(file, span): &(&File, Span)| {
        let after = file.text[span.end()..].trim_start_matches(' ');
        match before(file, span) {
            "" | "export " => after.starts_with([':', '=']),
            "variable \"" => after.starts_with('"'),
            _ => false,
        }
    };
    mentions.filter(is_set).map(|(_, span)| span).collect()
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_alphanumeric() || c == '_')).filter(|name| !name.is_empty())
}

/// On its line.
fn before(file: &File, span: Span) -> &str {
    file.slice(file.span(file.vicinity(span.start()).start()..span.start()))
}
