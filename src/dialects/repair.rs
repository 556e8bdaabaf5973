//! A repair as edits of one file. Each dialect words its own.

use crate::finding::{Finding, Repair};
use crate::source::{File, Span};

/// Text to put in a span's place; an empty span inserts it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// For help, ending in a colon: "Add to `listen api`:".
    pub instruction: String,
    /// For help: the new text, without indentation.
    pub lines: Vec<String>,
    /// Keeps the file's layout and line ends. Empty if the text is only advice.
    pub edits: Vec<Edit>,
}

/// The edits that would end a finding, yet to be proved. They may point into a rendered template.
#[derive(Debug)]
pub struct Proposal {
    pub finding: Finding,
    pub edits: Vec<Edit>,
}

/// `host:port`, with an IPv6 address in brackets.
pub fn endpoint(host: &str, port: u16) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

/// The line end in use at an offset.
pub fn newline_at(file: &File, offset: usize) -> &'static str {
    let (before, after) = file.text.split_at(file.line_at(offset).span.end());
    let is_crlf = if after.is_empty() { before.contains("\r\n") } else { after.starts_with("\r\n") };
    if is_crlf { "\r\n" } else { "\n" }
}

impl Plan {
    /// For the repairs that are the same text in every dialect. `file` holds the repair's span.
    pub fn in_any_dialect(repair: &Repair, file: &File) -> Option<Self> {
        match repair {
            Repair::Replace { span, text } => Some(Self {
                instruction: "Write:".to_owned(),
                lines: vec![text.clone()],
                edits: vec![Edit { span: *span, text: text.clone() }],
            }),
            Repair::ExtendList { list, entries } => extend_list(file, *list, entries),
            _ => None,
        }
    }

    /// Keeps the words, and the edits only if no other text is as plausible.
    pub fn sure_if(self, is_sure: bool) -> Self {
        if is_sure { self } else { Self { edits: Vec::new(), ..self } }
    }

    /// Adds one line after the line that holds the end of `after`, indented like `like`'s line.
    pub fn add_line(instruction: String, file: &File, after: Span, like: Span, line: String) -> Self {
        let model = file.line_at(like.start()).text;
        let indent = &model[..model.len() - model.trim_start().len()];
        let newline = newline_at(file, after.end());
        let end = file.line_at(after.end()).span.end();
        let edit = Edit { span: file.span(end..end), text: format!("{newline}{indent}{line}") };
        Self { instruction, lines: vec![line], edits: vec![edit] }
    }
}

/// `list` is the value as written, quotes included.
fn extend_list(file: &File, list: Span, entries: &[String]) -> Option<Plan> {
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
            let edit = &extend_list(file, file.span(2..before.len()), &["b".to_owned()]).unwrap().edits[0];
            let mut text = before.to_owned();
            text.replace_range(edit.span.range(), &edit.text);
            assert_eq!(text, after);
        }
    }
}
