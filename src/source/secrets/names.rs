//! The names under which secrets are kept, for every reader and for the masker.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::syntax::{bare, holds_mixed_token};
use crate::source::spelling;

/// These tell wherever they stand in a name, even run together with other words.
const WITHIN: [&str; 5] = ["password", "passwd", "passphrase", "pullsecret", "dockerconfigjson"];
/// These tell as any word of a name.
const WORDS: [&str; 13] = [
    "pass",
    "pas",
    "pw",
    "pwd",
    "pswd",
    "psk",
    "secret",
    "secrets",
    "token",
    "cred",
    "creds",
    "credential",
    "credentials",
];
/// These tell at the end of a name, even run together with other words.
const ENDINGS: [&str; 8] = ["pass", "pw", "pwd", "secret", "secrets", "token", "rhsubak", "dockercfg"];
/// As last words, these tell only where a value is assigned: alone, they are also directives and host names.
const ASSIGNED: [&str; 6] = ["auth", "auths", "authorization", "cookie", "community", "tsig"];
/// The same, for the ends of names.
const ASSIGNED_ENDINGS: [&str; 6] = ["key", "keys", "keydata", "keyraw", "httpheaders", "stringdata"];
/// A name that ends in one of these says something about a secret, or names a public thing.
#[rustfmt::skip]
const ABOUT: &[&str] = &[
    "file", "files", "path", "dir", "name", "names", "namespace", "url", "address", "host", "server", "port", "user",
    "email", "provider", "providers", "length", "enabled", "ref", "refs", "mode", "type", "kind", "method", "policy",
    "algorithm", "version", "seconds", "timeout", "stdin", "verification", "bypass", "compass", "publickey",
    "publickeys", "pubkey", "sshkey", "sshkeys", "authorizedkey", "authorizedkeys", "gpgkey", "topologykey",
];

/// Turns most names away in one pass. Every word above holds one of these, even with a slip in it.
static HINT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        "(?i-u)pas|word|ssw|pw|ps[kw]|sec|ret|cre|token|key|auth|cookie|community|tsig|header|data|docker|rhsub|login",
    )
    .expect("the pattern is a constant under test")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    None,
    /// Such as a bare `key`: only the value can tell.
    Doubtful,
    /// Secret where a value is assigned to it.
    Assigned,
    /// Secret whatever follows it.
    Certain,
}

pub fn secrecy(name: &str) -> Secrecy {
    const LONGEST: usize = 120;
    if name.len() > LONGEST || !HINT.is_match(name.as_bytes()) {
        return Secrecy::None;
    }
    // The parts before a dot are a path or a host's name.
    let words = words(name.trim_end_matches('.').rsplit('.').next().unwrap_or(name));
    let (letters, last) = (words.concat(), words.last().map_or("", String::as_str));
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| letters.ends_with(ending));
    let is_slip = |word: &str| ["password", "secret"].iter().any(|meant| spelling::is_one_edit_apart(word, meant));
    if ends_with(ABOUT) {
        Secrecy::None
    } else if ends_with(&ENDINGS)
        || WITHIN.iter().any(|word| letters.contains(word))
        || words.iter().any(|word| WORDS.contains(&word.as_str()) || is_slip(word))
    {
        Secrecy::Certain
    } else if (matches!(&*letters, "key" | "keys") && !name.contains('.')) || matches!(last, "login" | "kubeconfig") {
        Secrecy::Doubtful
    } else if ASSIGNED.contains(&last) || ends_with(&ASSIGNED_ENDINGS) {
        Secrecy::Assigned
    } else {
        Secrecy::None
    }
}

/// Whether a variable or a key of this name holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    secrecy(name) >= Secrecy::Assigned
}

/// Whether this text is a secret under this name. A switch is none, and nor is the path of a key.
pub fn is_secret_value(name: &str, value: &str) -> bool {
    secrecy(name).covers(value)
}

impl Secrecy {
    pub(super) fn covers(self, value: &str) -> bool {
        let value = bare(value);
        match self {
            Self::None => false,
            _ if ["true", "false", "yes", "no", "null", "{}"].iter().any(|it| value.eq_ignore_ascii_case(it)) => false,
            Self::Certain => true,
            _ if is_path(value) => false,
            Self::Assigned => true,
            Self::Doubtful => {
                let is_pair = value.contains(':') && !value.contains([' ', '/', '{']);
                is_pair || value.ends_with('=') || holds_mixed_token(value)
            }
        }
    }
}

/// Whether the name is that of something harmless, even among secrets.
pub fn is_about_one(name: &str) -> bool {
    let letters = words(name).concat();
    ABOUT.iter().any(|ending| letters.ends_with(ending))
}

/// Base64 may begin with a slash too, but it has capitals.
pub(super) fn is_path(value: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '/' | '.' | '_' | '-' | '~');
    let has_ending = [".key", ".pem", ".pub", ".crt", ".json"].iter().any(|ending| value.ends_with(ending));
    has_ending || (value.starts_with(['/', '~', '.']) && value.contains('/') && value.chars().all(is_plain))
}

/// The words of `snake_case`, `kebab-case` or `camelCase`, in lower case and without digits.
fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for c in name.chars() {
        if c.is_ascii_alphabetic() {
            let goes_on = previous.is_ascii_uppercase() || (previous.is_ascii_lowercase() && c.is_ascii_lowercase());
            match words.last_mut().filter(|_| goes_on) {
                Some(word) => word.push(c.to_ascii_lowercase()),
                None => words.push(c.to_ascii_lowercase().into()),
            }
        }
        previous = c;
    }
    words
}
