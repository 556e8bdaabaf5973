//! Keeping a user's text from acting on a terminal or in markup.

use std::borrow::Cow;

use crate::check::ReportedFinding;
use crate::source::words;

/// In characters. Findings come clipped already; the names in an overview do not.
const LONGEST_MARKUP: usize = 4_000;

/// One line of text, with control characters and direction overrides made visible.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    let shown = |c: char| match c {
        '\t' | '\n' => ' ',
        '\0'..='\x1F' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ if is_active(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    Cow::Owned(text.chars().map(shown).collect())
}

/// As [`inert`], keeping the line breaks.
pub fn inert_lines(text: &str) -> String {
    text.lines().map(inert).collect::<Vec<_>>().join("\n")
}

/// Safe inside an element or a quoted attribute, of XML and HTML alike.
pub(super) fn markup(text: &str) -> String {
    let escapes = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#39;")];
    escapes.iter().fold(words::clipped(inert(text).into_owned(), LONGEST_MARKUP), |text, (character, escape)| {
        text.replace(character, escape)
    })
}

/// As [`markup`], keeping the line breaks as references, which begin no line of a log.
pub(super) fn markup_lines(text: &str) -> String {
    text.lines().map(markup).collect::<Vec<_>>().join("&#10;")
}

/// A whole finding as plain lines, for formats that have room for only one text.
pub(super) fn spelt_out(finding: &ReportedFinding) -> String {
    let labels = finding
        .labels
        .iter()
        .map(|label| format!("{}:{}:{}: {}", inert(&label.path), label.line, label.column, inert(&label.text)));
    let lines = [inert(&finding.message).into_owned()]
        .into_iter()
        .chain(labels)
        .chain(finding.help.as_deref().map(inert_lines));
    lines.collect::<Vec<_>>().join("\n")
}

fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_clipped_before_it_is_escaped() {
        assert!(markup(&"<".repeat(LONGEST_MARKUP + 1)).ends_with("&lt;…"));
        assert!(markup(&"<".repeat(LONGEST_MARKUP)).ends_with("&lt;"));
    }
}
