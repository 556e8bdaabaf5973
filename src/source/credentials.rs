//! Telling a real credential from a stand-in for one.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;

use super::secrets::{kubernetes, names, syntax};
use super::{File, SortOn, Span, placeholder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Credential {
    PullSecret,
    PrivateKey,
    Password,
    KubernetesSecret,
}

/// `id:pass` is the one that OKD documents.
const STAND_INS: [&str; 9] =
    ["example", "fake", "changeme", "change_me", "dummy", "placeholder", "redacted", "id:pass", "xxx"];

/// The first credential of each kind that a file holds in the clear.
pub fn in_file(file: &File) -> impl Iterator<Item = (Credential, Span)> {
    let resources = kubernetes::secrets(&file.text);
    let (pull_secret, private_key) = (pull_secret(&file.text), private_key(&file.text));
    let is_reported = |resource: &&&str| {
        let place = file.span_of(resource).range();
        [pull_secret, private_key].iter().flatten().any(|found| place.contains(&file.span_of(found).start()))
    };
    let in_resource =
        resources.iter().filter(|resource| !is_reported(resource)).find_map(|resource| in_resource(resource));
    [
        (Credential::PullSecret, pull_secret.map(|found| file.span_of(found))),
        (Credential::PrivateKey, private_key.map(|found| file.line_at(file.span_of(found).start()).span)),
        (Credential::Password, password(file, &resources)),
        (Credential::KubernetesSecret, in_resource.map(|found| file.span_of(found))),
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

fn decoded(encoded: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&STANDARD.decode(encoded).ok()?).into_owned())
}

fn pull_secret(text: &str) -> Option<&str> {
    let registries = &text[memchr::memmem::find(text.as_bytes(), b"\"auths")?..];
    let mut encoded =
        registries.split("\"auth").skip(2).map(|rest| base64_run(rest.trim_start_matches(['"', '\\', ':', ' '])));
    encoded.find(|encoded| {
        let login = STANDARD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        login.is_some_and(|login| login.contains(':') && is_real(&login))
    })
}

/// The end of its banner.
fn private_key(text: &str) -> Option<&str> {
    const SHORTEST_LINE: usize = 40;
    const BANNER: &str = "PRIVATE KEY-----";
    let (before, rest) = text.split_at(memchr::memmem::find(text.as_bytes(), BANNER.as_bytes())?);
    let (banner, body) = rest.split_at(BANNER.len());
    let has_body = base64_run(body.trim_start().trim_start_matches("\\n")).len() >= SHORTEST_LINE;
    (has_body && !before.ends_with("ENCRYPTED ")).then_some(banner)
}

/// The first value of a Secret that is a credential. Secrets also carry user names, certificates and settings.
fn in_resource(resource: &str) -> Option<&str> {
    data(resource).find_map(|(name, written, is_encoded)| {
        let value = if is_encoded { decoded(written)? } else { written.to_owned() };
        let value = value.trim();
        let is_public = names::is_about_one(name) || value.starts_with("ssh-") || ["true", "false"].contains(&value);
        let is_protected = value.starts_with("ENC[") || value.starts_with(['!', '|', '>', '*']) || value.contains(":$");
        let is_credential = if value.contains(['\n', '{']) {
            let has_login = ["client-key-data:", "token:"].iter().any(|key| value.contains(key));
            pull_secret(value).is_some()
                || private_key(value).is_some()
                || (has_login && !placeholder::is_marked(value))
        } else {
            let is_setting = !names::is_secret_name(name) && !syntax::holds_mixed_token(value);
            !is_public && !is_protected && !is_setting && is_real(value)
        };
        is_credential.then_some(written)
    })
}

/// The entries of `data` and `stringData` by name and value, and whether that is in base64.
fn data(resource: &str) -> impl Iterator<Item = (&str, &str, bool)> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)(?:^([ -]*)|[{,] *)"?(data|stringData)"? *:"#).expect("the pattern is a constant under test")
    });
    OPENING.captures_iter(resource).take(2).flat_map(move |opening| {
        let (rest, column) = (&resource[opening.get_match().end()..], opening.get(1).map_or(0, |it| it.len()));
        let entries: Vec<&str> = match rest.trim_start().strip_prefix('{').filter(|rest| !rest.starts_with(['{', '%']))
        {
            Some(flow) => flow.split('}').next().unwrap_or(flow).split(',').collect(),
            None => {
                let lines = rest.lines().skip(1).filter(|line| !line.trim().is_empty());
                lines.take_while(|line| syntax::indentation(line) > column).collect()
            }
        };
        let is_encoded = &opening[2] == "data";
        let entries = entries.into_iter().filter_map(syntax::entry);
        entries.map(move |(name, value)| (name, syntax::bare(super::words::before_comment(value)), is_encoded))
    })
}

/// Only one that a reader has marked, since a pattern alone would find every `password_file`.
fn password(file: &File, resources: &[&str]) -> Option<Span> {
    let mut marked = file.secrets();
    // Those of a Secret are judged once they are decoded.
    marked.retain(|range| {
        let next = resources.partition_point(|resource| file.span_of(resource).end() <= range.start);
        resources.get(next).is_none_or(|resource| file.span_of(resource).start() > range.start)
    });
    marked.sort_on(|range| range.start);
    marked.into_iter().map(|range| file.span(range)).find(|&span| {
        let line = file.line_at(span.start());
        let key = file.slice(line.span.part(0..span.start().saturating_sub(line.span.start()))).to_ascii_lowercase();
        let key = &key[key.floor_char_boundary(key.len().saturating_sub(40))..];
        let value = file.slice(span).trim().trim_matches(['"', '\'']);
        let is_protected = value.starts_with(['$', '!', '/'])
            || value.starts_with("ENC[")
            || key.contains("!vault")
            || key.contains("hash");
        (key.contains("pass") || key.contains("stats auth") || key.contains("://"))
            && !is_protected
            && !value.contains(['{', '\n'])
            && is_real(value)
    })
}
