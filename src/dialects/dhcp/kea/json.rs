//! JSON as Kea reads it: with comments and includes.

use crate::formats::yaml::Node;
use crate::site::Gap;
use crate::source::{File, Span, placeholder};

/// The text with spaces for its comments and its `<?include?>`s, and a gap for each of the latter.
pub(super) fn without_comments(file: &File) -> (String, Vec<Gap>) {
    let (mut json, mut gaps, mut rest) = (String::with_capacity(file.text.len()), Vec::new(), file.text.as_str());
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| rest[2..].find(end).map_or(rest.len(), |at| at + 2 + end.len());
        let (length, is_kept) = match rest.as_bytes() {
            [b'"', inside @ ..] => {
                let mut is_escaped = false;
                let closes = |&byte: &u8| {
                    let closes = (byte == b'"' && !is_escaped) || byte == b'\n';
                    is_escaped = byte == b'\\' && !is_escaped;
                    closes
                };
                (inside.iter().position(closes).map_or(rest.len(), |at| at + 2), true)
            }
            [b'#', ..] | [b'/', b'/', ..] => (rest.find('\n').unwrap_or(rest.len()), false),
            [b'/', b'*', ..] => (through("*/"), false),
            [b'<', b'?', ..] => (through("?>"), false),
            _ => (first.len_utf8(), first != '\t'),
        };
        let (part, after) = rest.split_at(length);
        if part.starts_with("<?") || placeholder::opens_with_hole(part) {
            gaps.push(Gap { span: file.span_of(part), reason: format!("{} takes a part from elsewhere", file.path) });
        }
        if is_kept {
            json.push_str(part);
        } else {
            json.extend(part.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        }
        rest = after;
    }
    (json, gaps)
}

pub(super) fn mark_secrets(file: &File, node: &Node) {
    for entry in node.entries() {
        if entry.key.value.ends_with("password") || entry.key.value == "secret" {
            file.mark_secret(file.span(entry.value.span.range()));
        }
        mark_secrets(file, &entry.value);
    }
    node.items().iter().for_each(|item| mark_secrets(file, item));
}

/// The place of the first key that lacks its double quotes, which YAML allows and Kea does not.
pub(super) fn bare_key(json: &File, node: &Node) -> Option<Span> {
    let is_quoted = |span: Span| json.text[span.start()..].starts_with('"') || json.text[..span.start()].ends_with('"');
    let of_entries = node.entries().iter().find_map(|entry| match entry.key.span {
        span if !is_quoted(span) && !placeholder::is_unknown(&entry.key.value) => Some(span),
        _ => bare_key(json, &entry.value),
    });
    of_entries.or_else(|| node.items().iter().find_map(|item| bare_key(json, item)))
}
