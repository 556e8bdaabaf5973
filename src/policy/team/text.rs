//! A string of a policy file, with its place.

use crate::source::{Error, File};

pub type Text = toml::Spanned<String>;

/// A fault at an offset into a string's value; at the string's start if escapes have moved it.
pub fn fault_in(file: &File, text: &Text, offset: usize, message: &str) -> Error {
    let span = file.span(text.span());
    let start = file.slice(span).find(text.get_ref().as_str()).map_or(0, |start| start + offset);
    Error::at(file, span.part(start..start), message)
}
