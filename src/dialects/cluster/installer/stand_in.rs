//! Which values were left for later. A `$` in a password, or capitals in a datastore, are not.

use crate::formats::schema::{Annotations, Schema, Type};
use crate::formats::url::Url;
use crate::formats::yaml::Node;
use crate::site::install_config::syntax::Format;
use crate::source::placeholder::{enclosed_at, is_blanked, is_marked, is_unknown};

pub(super) fn is_stand_in<A: Annotations>(text: &str, format: Option<Format>, schema: &Schema<A>) -> bool {
    match format {
        Some(Format::PullSecret) => is_for_pull_secret(text.trim()),
        Some(Format::SshKeys) => is_for_keys(text.trim()),
        Some(Format::Pem) => {
            text.lines().filter(|line| !line.starts_with('#')).any(is_unknown)
                || is_crossed_out_block(text)
                || is_instruction(text)
        }
        Some(Format::Url) => match Url::new(text) {
            Url { scheme, login: Some(login), authority, path } => {
                is_unknown(&[authority, path].concat()) || is_enclosed(login) || scheme.is_some_and(is_enclosed)
            }
            _ => is_unknown(text),
        },
        Some(_) => is_unknown(text),
        None if schema.is_secret => {
            let is_variable = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
            enclosed_at(text, 0) == Some(0..text.len()) || text.strip_prefix('$').is_some_and(is_variable)
        }
        None if schema.wanted_type() == Some(Type::String) && schema.allowed.is_empty() => {
            is_marked(text) || is_blanked(text)
        }
        None => is_unknown(text),
    }
}

/// A block with a login, of which every value was deleted before the commit.
pub(super) fn is_emptied(block: &Node) -> bool {
    let entries = block.entries();
    entries.len() > 2
        && block.entry("password").is_some()
        && entries.iter().all(|entry| entry.value.is_null() || entry.value.raw() == Some(""))
}

/// The documentation fills its sample certificate with `Z`, which happens to be base64.
fn is_crossed_out_block(text: &str) -> bool {
    let mut data = text.lines().filter(|line| !line.contains("-----")).flat_map(|line| line.trim().chars()).peekable();
    data.peek().is_some() && data.all(|c| matches!(c, 'x' | 'X' | 'Z'))
}

/// A sentence between the markers, where the data would be.
fn is_instruction(text: &str) -> bool {
    let mut words = text.lines().filter(|line| !line.contains("-----")).flat_map(str::split_whitespace);
    text.contains("-----END") && words.clone().count() > 1 && words.all(|word| word.len() < 30)
}

fn is_enclosed(text: &str) -> bool {
    text.match_indices(['<', '{', '$']).any(|(at, _)| enclosed_at(text, at).is_some())
}

/// Anything but an attempt at the JSON itself, plain or in base64.
pub fn is_for_pull_secret(text: &str) -> bool {
    let is_empty = || {
        let letters: String = text.chars().filter(|c| c.is_alphanumeric()).take("auths".len() + 1).collect();
        letters.is_empty() || (letters == "auths" && text.contains("auths"))
    };
    let is_attempt = text.starts_with("eyJ") || (text.contains('{') && text.contains(':') && !is_empty());
    is_marked(text) || !is_attempt
}

/// Anything but an attempt at a key. The data of every public key begins with `AAAA`.
fn is_for_keys(text: &str) -> bool {
    const SHORTEST_ATTEMPT: usize = 33;
    let words: Vec<&str> = text.split_whitespace().collect();
    let data = || words.iter().copied().filter(|word| word.contains("AAAA"));
    let is_shortened = |word: &str| word.len() < SHORTEST_ATTEMPT || is_unknown(word) || word.contains("xxxxxx");
    let is_cut = words.iter().any(|&word| matches!(word, "..." | "…"));
    let is_attempt = text.contains("-----BEGIN") || data().next().is_some();
    !text.is_empty() && (!is_attempt || is_cut || data().any(is_shortened) || text.lines().any(starts_marked))
}

fn starts_marked(line: &str) -> bool {
    line.starts_with(['<', '$', '{']) && is_marked(line)
}
