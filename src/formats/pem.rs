//! PEM blocks, and what keeps Go's `encoding/pem` from seeing one.

use std::ops::Range;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use crate::source::placeholder;

pub const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
const DASHES: &str = "-----";

/// Go does not mind stray bits in the last character.
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

/// Ranges are offsets into the text that was read.
#[derive(Debug)]
pub struct Block<'a> {
    /// `CERTIFICATE`, `RSA PRIVATE KEY`.
    pub label: &'a str,
    /// `-----BEGIN label-----`.
    pub banner: Range<usize>,
    /// What lies between the banners.
    pub body: Range<usize>,
    /// Where the text goes on, after the END line and its newline.
    pub end: usize,
    /// A header says that the content is encrypted.
    pub is_encrypted: bool,
    pub content: Result<Vec<u8>, Damage>,
}

/// Why Go passes over a block without a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Damage {
    Indented,
    OneLine,
    /// A banner shares its line with another banner or with other text.
    Glued,
    ByteOrderMark,
    Unterminated,
    NotBase64,
    /// The body is left for later, so it is unknown rather than damaged.
    Placeholder,
}

/// Every block that the text tries to hold, except those that are commented out.
pub fn blocks(text: &str) -> Vec<Block<'_>> {
    let starts: Vec<usize> = memchr::memmem::find_iter(text.as_bytes(), BEGIN).collect();
    let mut blocks = Vec::new();
    for (index, &start) in starts.iter().enumerate() {
        let previous = index.checked_sub(1).map_or(0, |previous| starts[previous]);
        let before = text[previous..start].rsplit('\n').next().unwrap_or_default();
        if !before.trim_start().starts_with('#') {
            blocks.push(block(text, before, start..starts.get(index + 1).copied().unwrap_or(text.len())));
        }
    }
    blocks
}

/// `room` runs from this BEGIN to the next, and `before` is what precedes it on its line.
fn block<'a>(text: &'a str, before: &str, room: Range<usize>) -> Block<'a> {
    let named = &text[room.start + BEGIN.len()..room.end];
    let label = &named[..named.find(['-', '\r', '\n']).unwrap_or(named.len())];
    let is_closed = named[label.len()..].starts_with(DASHES);
    let opened = room.start + BEGIN.len() + label.len() + if is_closed { DASHES.len() } else { 0 };
    let closing = text[opened..room.end].find(END).map(|at| opened + at);
    let body = opened..closing.unwrap_or(room.end);
    let line_end = text[body.end..room.end].find('\n').map(|at| body.end + at + 1);
    let end = line_end.unwrap_or(room.end);
    let inside = &text[body.clone()];
    let after = text[body.end..end].strip_prefix(END).and_then(|rest| rest.strip_prefix(label)?.strip_prefix(DASHES));

    let content = match after.filter(|_| is_closed) {
        _ if is_left_for_later(inside, closing.is_some()) => Err(Damage::Placeholder),
        None => Err(Damage::Unterminated),
        Some(_) if !inside.contains('\n') => Err(Damage::OneLine),
        Some(_) if before == "\u{FEFF}" => Err(Damage::ByteOrderMark),
        Some(after) if !before.trim().is_empty() || !after.trim_ascii().is_empty() => Err(Damage::Glued),
        Some(_) if line_end.is_none() && end < text.len() => Err(Damage::Glued),
        Some(_) if !before.is_empty() || inside.ends_with([' ', '\t']) => Err(Damage::Indented),
        Some(_) if !inside.ends_with('\n') || !inside.trim_start_matches([' ', '\t', '\r']).starts_with('\n') => {
            Err(Damage::Glued)
        }
        Some(_) => decode(inside),
    };
    let is_encrypted = inside.contains("Proc-Type:") && inside.contains("ENCRYPTED");
    Block { label, banner: room.start..opened, body, end, is_encrypted, content }
}

/// A mark such as `<certificate>` or `...`, or a few words where the shortest key has 64 characters.
fn is_left_for_later(body: &str, is_terminated: bool) -> bool {
    let body = body.trim();
    let is_crossed_out = !body.is_empty() && body.chars().all(|c| c.is_whitespace() || matches!(c, 'x' | 'X' | 'Z'));
    let is_words = is_terminated && body.len() < 60 && !body.contains("MI");
    placeholder::is_marked(body) || is_crossed_out || is_words || body.contains("REDACTED")
}

fn decode(body: &str) -> Result<Vec<u8>, Damage> {
    let mut encoded = Vec::with_capacity(body.len());
    for line in body.lines().skip(1).skip_while(|header| header.contains(':')) {
        encoded.extend(line.bytes().filter(|byte| !matches!(byte, b' ' | b'\t' | b'\r')));
    }
    BASE64.decode(encoded).map_err(|_| Damage::NotBase64)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOOD: &str = "-----BEGIN X-----\nMIIB\nAAAA\n-----END X-----\n";

    fn damage(text: &str) -> Vec<Option<Damage>> {
        blocks(text).into_iter().map(|block| block.content.err()).collect()
    }

    #[test]
    fn line_ends_leading_text_headers_and_an_indented_body_are_read() {
        for text in [
            GOOD.replace('\n', "\r\n"),
            format!("subject=é\n{GOOD}"),
            GOOD.replace("MIIB", "Name: value\n\n  MIIB"),
            GOOD.trim_end().to_owned(),
        ] {
            assert_eq!(blocks(&text)[0].content, Ok(vec![0x30, 0x82, 1, 0, 0, 0]), "{text}");
        }
    }

    #[test]
    fn each_kind_of_damage_is_told_apart() {
        for (text, wanted) in [
            (format!("  {}", GOOD.replace('\n', "\n  ")), Damage::Indented),
            (GOOD.replace('\n', " "), Damage::OneLine),
            (GOOD.replace('\n', "\\n"), Damage::OneLine),
            (format!("\u{FEFF}{GOOD}"), Damage::ByteOrderMark),
            (GOOD.replace("END X", "END Y"), Damage::Unterminated),
            (GOOD.replace("AAAA", "# note\nAAAA"), Damage::NotBase64),
            (GOOD.replace("AAAA", "..."), Damage::Placeholder),
        ] {
            assert_eq!(damage(&text), [Some(wanted)], "{text}");
        }
    }

    #[test]
    fn gluing_loses_both_blocks_and_truncation_only_one() {
        assert_eq!(damage(&format!("{}{GOOD}", GOOD.trim_end())), [Some(Damage::Glued); 2]);
        assert_eq!(damage(&format!("-----BEGIN X-----\nMIIB\n{GOOD}")), [Some(Damage::Unterminated), None]);
    }

    #[test]
    fn any_cut_of_a_text_gives_ranges_inside_it() {
        let text = format!("é{GOOD}# {GOOD}-----BEGIN -----BEGIN -----END {GOOD}");
        for (cut, _) in text.char_indices() {
            assert!(blocks(&text[..cut]).iter().all(|block| block.body.end <= block.end && block.end <= cut));
        }
    }
}
