//! The text of one entry, decoded if need be.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::expand::traced::Traced;
use crate::formats::yaml::Entry;
use crate::source::{File, placeholder};

pub enum Content {
    Text(Traced),
    /// It is encrypted, left for later, or a template that something else fills.
    Unknown,
    /// It is the file itself, where base64 is expected.
    NotEncoded,
}

pub fn read(source: &File, entry: &Entry, is_encoded: bool) -> Content {
    let Some(written) = entry.value.raw().filter(|_| entry.value.tag.is_none()) else { return Content::Unknown };
    // CoreDNS fills the tags of a Corefile itself.
    let is_template = placeholder::has_tags(written) && entry.key.value != "Corefile";
    if is_template || placeholder::hole(written.trim()).is_some() || written.starts_with("ENC[") {
        return Content::Unknown;
    }
    if !is_encoded {
        return Content::Text(Traced::of_scalar(source, &entry.value));
    }
    // Go's decoder passes over line ends.
    let Ok(bytes) = STANDARD.decode(written.replace(['\r', '\n'], "")) else {
        let is_a_file =
            written.starts_with("{\"") || written.starts_with("-----BEGIN") || written.contains("apiVersion:");
        return if is_a_file && !placeholder::is_marked(written) { Content::NotEncoded } else { Content::Unknown };
    };
    match String::from_utf8(bytes) {
        Ok(text) if !placeholder::has_tags(&text) => Content::Text(traced(source, entry, written, &text)),
        _ => Content::Unknown,
    }
}

/// Where an engine did the encoding, each word leads through its own part of the base64 to where it is plain.
fn traced(source: &File, entry: &Entry, encoded: &str, text: &str) -> Traced {
    let span = entry.value.span_within(&source.text, encoded);
    let unmarked = text.trim_start_matches('\u{FEFF}');
    if source.origin.is_none() || source.slice(span) != encoded {
        return Traced::written(unmarked, entry.key.span);
    }
    let (mut traced, mut at) = (Traced::default(), text.len() - unmarked.len());
    for piece in unmarked.split_inclusive([' ', '\n', '"', '\'', ',', ':']) {
        let word = piece.trim_end_matches([' ', '\n', '"', '\'', ',', ':']);
        for part in [word, &piece[word.len()..]] {
            traced.push(&Traced::written(part, span.part(Traced::range_in_base64(at..at + part.len()))));
            at += part.len();
        }
    }
    traced
}
