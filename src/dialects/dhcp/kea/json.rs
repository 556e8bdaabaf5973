//! JSON as Kea reads it: with comments and includes.

use crate::formats::yaml::Node;
use crate::site::Gap;
use crate::source::{File, placeholder};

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
