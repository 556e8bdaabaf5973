//! Comma-separated lists, as YAML and the shell write them.

use super::{Edit, Plan};
use crate::source::{File, Span};

/// `list` is the value as written, quotes included.
pub(super) fn extend(file: &File, list: Span, entries: &[String]) -> Option<Plan> {
    let written = file.slice(list).trim_end();
    let quoted = ['"', '\''].iter().find_map(|&quote| written.strip_prefix(quote)?.strip_suffix(quote));
    let inner = quoted.unwrap_or(written);
    let end = file.span_of(inner).end();
    let joint = match inner.trim_end() {
        "" if file.text[..end].ends_with(':') => " ",
        so_far if so_far.is_empty() || so_far.ends_with(',') => "",
        _ => ",",
    };
    let added = entries.join(",");
    let edit = Edit { span: file.span(end..end), text: format!("{joint}{added}") };
    (!entries.is_empty()).then(|| Plan {
        instruction: "Add to the list:".to_owned(),
        lines: vec![added],
        edits: vec![edit],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn entries_go_inside_the_quotes_after_one_comma() {
        for (before, after) in [("k=a", "k=a,b"), ("k='a,'", "k='a,b'"), ("k=\"\"", "k=\"b\""), ("k:", "k: b")] {
            let sources = Sources::default();
            let file = sources.add("file".to_owned(), before.into());
            let edit = &extend(file, file.span(2..before.len()), &["b".to_owned()]).unwrap().edits[0];
            let mut text = before.to_owned();
            text.replace_range(edit.span.range(), &edit.text);
            assert_eq!(text, after);
        }
    }
}
