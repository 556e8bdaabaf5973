//! Secrets that their own look gives away.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::names::is_secret_name;
use super::syntax::{holds_mixed_token, is_mixed, is_random, range_of, tokens};
use crate::source::words;

/// Secret wherever they stand, even in a sentence of ours. The first group of each pattern is the secret.
static ANYWHERE: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compiled(&[
        r#"(?i)\bauth\\?["']\s*:\s*\\?["']([^"'\\]+)"#,
        r"(?i)BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----((?:-?[^-])*)",
        r"\b((?:sha256~|eyJ)[\w.=-]{6,})",
        r#"(\$(?:apr1|2[aby]|[156y])\$[^\s'"]+)"#,
    ])
});

static OUTSIDE_SENTENCES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compiled(&[
        r"(?i)\bstats\W+auth\b\W*([^\r\n]+)",
        r#"(?i)(?:authorization\W+(?:basic|digest|negotiate)|\bbearer) +([^\s"']+)"#,
        r"(?i)(?:hdr|header)[ \t]+(?:proxy-)?authorization[ \t]+([^\r\n]+)",
        // A TSIG key as nsupdate, dig and dnsmasq take it.
        r#"(?i)\bhmac-(?:md5|sha\d+)[:,][\w.-]+[:, ]([^\s"']+)"#,
        // kubeadmin's password.
        r"\b((?:[A-Za-z0-9]{5}-){3}[A-Za-z0-9]{5})(?:[^\w.-]|$)",
    ])
});

/// A run of base64 in the first group, unless it is a certificate, a public key or a digest.
static BLOBS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| compiled(&[r"BEGIN CERTIFICATE-----[^-]*|\bAAAA[\w+/=]+|sha256:\w+|([\w+/=-]{20,})"]));

static PARAMETERS: LazyLock<Vec<Regex>> = LazyLock::new(|| compiled(&[r#"[?&]([\w.-]+=[^\s"'&]+)"#]));

fn compiled(sources: &[&str]) -> Vec<Regex> {
    let compile = |source: &&str| RegexBuilder::new(source).unicode(false).build();
    sources.iter().map(|source| compile(source).expect("the patterns are constants under test")).collect()
}

fn matches<'a>(patterns: &'static [Regex], text: &'a str) -> impl Iterator<Item = &'a str> {
    let found = patterns.iter().flat_map(move |pattern| pattern.captures_iter(text.as_bytes()));
    let groups = found.filter_map(|captures| captures.get(1));
    groups.map(|group| &text[text.floor_char_boundary(group.start())..text.ceil_char_boundary(group.end())])
}

pub fn in_sentence<'a>(text: &'a str, found: &mut Vec<&'a str>) {
    // Most sentences are spared the compiling of the patterns.
    if ["auth", "PRIVATE KEY", "sha256~", "eyJ", "$"].iter().any(|sign| words::holds(text, sign)) {
        found.extend(matches(&ANYWHERE, text));
    }
}

pub fn in_file<'a>(text: &'a str, found: &mut Vec<&'a str>) {
    const SHORTEST: usize = 16;
    found.extend(matches(&ANYWHERE, text).chain(matches(&OUTSIDE_SENTENCES, text)));
    for blob in matches(&BLOBS, text) {
        let is_key = |token: &&str| token.len() >= SHORTEST && holds_mixed_token(token) && is_random(token);
        if let Some(key) = tokens(blob).find(is_key) {
            let name = blob[..range_of(blob, key).start].rfind('=').map_or(0, |at| at + 1);
            found.push(&blob[name..]);
        }
    }
    found.extend(parameters(text).filter(|(name, _)| is_signature(name)).map(|(_, value)| value));
}

/// A log may hold anything, so whatever looks drawn at random goes too.
pub fn in_log<'a>(text: &'a str, found: &mut Vec<&'a str>) {
    const LONG: usize = 20;
    in_file(text, found);
    let is_drawn = |token: &&str| {
        let is_digest = text[..range_of(text, token).start].ends_with("sha256:");
        let is_long = token.len() >= LONG && !is_digest;
        let is_hex = token.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_long && is_hex) || ((is_long || is_mixed(token)) && is_random(token))
    };
    found.extend(tokens(text).filter(is_drawn));
    let is_setting = |(name, value): &(&str, &str)| {
        let value = value.trim_end_matches([':', ',', '.', ')']);
        let unit = value.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_duration = unit.len() <= 4 && unit.chars().all(|c| c.is_ascii_digit() || "hms".contains(c));
        is_duration || matches!(value, "true" | "false") || name.ends_with("Selector") || *name == "arch"
    };
    found.extend(parameters(text).filter(|parameter| !is_setting(parameter)).map(|(_, value)| value));
}

/// Those of URLs, by name and value.
fn parameters(text: &str) -> impl Iterator<Item = (&str, &str)> {
    matches(&PARAMETERS, text).filter_map(|parameter| parameter.split_once('='))
}

fn is_signature(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    matches!(&*name, "sig" | "key") || name.ends_with("signature") || is_secret_name(&name)
}
