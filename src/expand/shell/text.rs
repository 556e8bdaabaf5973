//! Small operations on traced text and on paths.

use crate::expand::traced::Traced;
use crate::source::{File, placeholder};

/// Stands for the folder that the paths of the inputs begin in.
pub const ROOT: &str = "/‹repository›";

/// Stands for the path of a document that a script prints.
pub const PRINTED: &str = "standard-output.yaml";

/// A slice of a file, without the carriage returns of CRLF.
pub fn literal(file: &File, text: &str) -> Traced {
    let mut copied = Traced::default();
    for (index, part) in text.split("\r\n").enumerate() {
        copied.push_str(if index > 0 { "\n" } else { "" });
        let span = file.span_of(part);
        // What a script has put together may hold a secret.
        let is_secret =
            file.origin.is_some() && file.secrets().into_iter().any(|secret| file.span(secret).overlaps(span));
        copied.push(&Traced::copied(file, span).secret_if(is_secret));
    }
    copied
}

/// Without their line feeds.
pub fn lines(text: &Traced) -> impl Iterator<Item = Traced> {
    text.as_str().split_terminator('\n').map(|line| text.part(line))
}

pub fn unlines<'t>(lines: impl IntoIterator<Item = &'t Traced>) -> Traced {
    let mut text = Traced::default();
    for line in lines {
        text.push(line);
        text.push_str("\n");
    }
    text
}

pub fn spaced(words: &[Traced]) -> Traced {
    Traced::join(words, &Traced::plain(" "))
}

/// Whether nothing at all is known of it, not even whether it is one word.
pub fn is_hole(text: &Traced) -> bool {
    placeholder::hole(text.as_str()).is_some()
}

/// Whether an offset lies within the stand-in of a hole.
pub fn splits_hole(text: &str, at: usize) -> bool {
    const LONGEST: usize = 256;
    let before = &text[text.floor_char_boundary(at.saturating_sub(LONGEST))..at];
    placeholder::ends_in_hole(before)
}

pub fn is_empty(text: &Traced) -> Option<bool> {
    let unknown: usize = placeholder::holes(text.as_str()).map(str::len).sum();
    (text.is_empty() || unknown < text.len()).then_some(text.is_empty())
}

pub fn number(text: &Traced) -> Option<i64> {
    text.as_str().trim().parse().ok()
}

/// From the root or from a hole, without `.` and needless `..`.
pub fn absolute(folder: &str, path: &str) -> String {
    let is_absolute = path.starts_with('/') || placeholder::opens_with_hole(path);
    let whole = if is_absolute { path.to_owned() } else { format!("{folder}/{path}") };
    let mut parts: Vec<&str> = Vec::new();
    for (index, part) in whole.split('/').enumerate() {
        let may_rise =
            parts.last().is_some_and(|last| !matches!(*last, "" | "..") && !placeholder::is_unrendered(last));
        match part {
            "" | "." if index > 0 => {}
            ".." if may_rise => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Traced {
    /// The steps that a copy of it counts as.
    pub(super) fn cost(&self) -> usize {
        1 + self.footprint() / 64
    }
}
