//! Environment files and systemd units, which look like shell and are read by none.

use super::variables::{Assignment, Variables, is_name};
use crate::source::{File, words};

/// Trimmed lines that are no comments; one that ends in a backslash runs on into the next.
fn logical_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut lines = text.split_inclusive('\n');
    let mut at = 0;
    let joined = std::iter::from_fn(move || {
        let start = at;
        for line in lines.by_ref() {
            at += line.len();
            if !line.trim_ascii_end().ends_with('\\') || line.starts_with(['#', ';']) {
                break;
            }
        }
        (at > start).then(|| text[start..at].trim_ascii())
    });
    joined.filter(|line| !line.starts_with(['#', ';']))
}

fn unquoted(written: &str, joint: &str) -> String {
    let inner = ['"', '\''].iter().find_map(|&quote| written.strip_prefix(quote)?.strip_suffix(quote));
    inner.unwrap_or(written).replace("\\\r\n", joint).replace("\\\n", joint)
}

pub(super) fn plain(file: &File) -> Variables<'_> {
    let assignments = logical_lines(&file.text).filter_map(|line| {
        let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
        let (name, value) = (name.trim_ascii(), words::before_comment(value).trim_ascii());
        is_name(name).then(|| Assignment::plain(name, file.span_of(value).holding(unquoted(value, ""))))
    });
    Variables { assignments: assignments.collect(), ..Variables::default() }
}

pub(super) fn unit(file: &File) -> Variables<'_> {
    let mut variables = Variables::default();
    for line in logical_lines(&file.text) {
        let Some((_, list)) = line.split_once('=').filter(|(key, _)| key.trim_ascii() == "Environment") else {
            continue;
        };
        if list.is_empty() {
            variables.assignments.clear();
        }
        let mut quote = None;
        let separates = |c: char| {
            match (quote, c) {
                (None, '"' | '\'') => quote = Some(c),
                (Some(open), _) if open == c => quote = None,
                _ => {}
            }
            quote.is_none() && c.is_ascii_whitespace()
        };
        for word in list.split(separates) {
            let inner = ['"', '\''].iter().find_map(|&quote| word.strip_prefix(quote)?.strip_suffix(quote));
            // Such an assignment is kept with its closing mark, so that the mistake can be named.
            let pasted = word.strip_prefix(words::is_smart_quote).filter(|rest| rest.ends_with(words::is_smart_quote));
            if let Some((name, value)) =
                inner.or(pasted).unwrap_or(word).split_once('=').filter(|(name, _)| is_name(name))
            {
                let text = unquoted(value, " ").replace("%%", "%");
                variables.assignments.push(Assignment::plain(name, file.span_of(value).holding(text)));
            }
        }
    }
    variables
}
