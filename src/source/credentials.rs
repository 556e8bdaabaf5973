//! Telling a real credential from a stand-in for one.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{File, Span, placeholder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Credential {
    PullSecret,
    PrivateKey,
    Password,
}

/// `id:pass` is the one that OKD documents.
const STAND_INS: [&str; 9] =
    ["example", "fake", "changeme", "change_me", "dummy", "placeholder", "redacted", "id:pass", "xxx"];

/// The first credential of each kind that a file holds in the clear.
pub fn in_file(file: &File) -> impl Iterator<Item = (Credential, Span)> {
    [
        (Credential::PullSecret, pull_secret(file)),
        (Credential::PrivateKey, private_key(file)),
        (Credential::Password, password(file)),
    ]
    .into_iter()
    .filter_map(|(kind, span)| Some((kind, span?)))
}

fn is_real(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    !value.is_empty() && !placeholder::is_unknown(value) && !STAND_INS.iter().any(|stand_in| lower.contains(stand_in))
}

fn base64_run(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '+' | '/' | '=')).next().unwrap_or_default()
}

fn pull_secret(file: &File) -> Option<Span> {
    let registries = &file.text[memchr::memmem::find(file.text.as_bytes(), b"\"auths")?..];
    registries.split("\"auth").skip(2).find_map(|rest| {
        let encoded = base64_run(rest.trim_start_matches(['"', '\\', ':', ' ']));
        let login = String::from_utf8(STANDARD.decode(encoded).ok()?).ok()?;
        (login.contains(':') && is_real(&login)).then(|| file.span_of(encoded))
    })
}

fn private_key(file: &File) -> Option<Span> {
    const SHORTEST_LINE: usize = 40;
    let end = memchr::memmem::find(file.text.as_bytes(), b"PRIVATE KEY-----")? + "PRIVATE KEY-----".len();
    let banner = file.line_at(end - 1);
    let has_body = base64_run(file.text[end..].trim_start().trim_start_matches("\\n")).len() >= SHORTEST_LINE;
    (has_body && !banner.text.contains("ENCRYPTED")).then_some(banner.span)
}

/// Only one that a reader has marked, since a pattern alone would find every `password_file`.
fn password(file: &File) -> Option<Span> {
    let mut marked = file.secrets();
    marked.sort_by_key(|range| range.start);
    marked.into_iter().map(|range| file.span(range)).find(|&span| {
        let line = file.line_at(span.start());
        let key = file.slice(line.span.part(0..span.start().saturating_sub(line.span.start()))).to_ascii_lowercase();
        let key = &key[key.floor_char_boundary(key.len().saturating_sub(40))..];
        let value = file.slice(span).trim().trim_matches(['"', '\'']);
        let is_protected = value.starts_with(['$', '!', '/']) || key.contains("!vault") || key.contains("hash");
        (key.contains("pass") || key.contains("stats auth") || key.contains("://"))
            && !is_protected
            && !value.contains(['{', '\n'])
            && is_real(value)
    })
}
