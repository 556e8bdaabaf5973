//! The password of `user:password@host`, with or without a scheme, and whatever characters it holds.

use super::syntax::{bare, holds_mixed_token, is_random, range_of, tokens, words};
use crate::source::placeholder;

/// How far a password with spaces in it may reach.
const REACH: usize = 64;

pub fn find<'a>(text: &'a str, found: &mut Vec<&'a str>) {
    for word in words(text) {
        let mut rest = word;
        // The last `@` may be that of a user's name.
        let tail = last_at_sign(word).map_or(word, |at| &word[at + 1..]);
        found.extend(cut_short(text, tail, word.contains("://")));
        while let Some(at) = last_at_sign(rest) {
            let login;
            (rest, login) = split_login(&rest[..at]);
            found.extend(password(login, rest.ends_with("://")));
        }
    }
}

/// That of an image's digest ends no login.
fn last_at_sign(word: &str) -> Option<usize> {
    let is_digest =
        |rest: &str| rest.strip_prefix("sha").is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    word.rmatch_indices('@').map(|(at, _)| at).find(|&at| !is_digest(&word[at + 1..]))
}

/// What stands before the login, and the login.
fn split_login(text: &str) -> (&str, &str) {
    let is_scheme = |at: &usize| {
        // A password may hold the same three characters.
        let before = text[..*at].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '+');
        text[at + 3..].contains(':') || !before.ends_with(':')
    };
    text.split_at(text.rmatch_indices("://").map(|(at, _)| at).take(2).find(is_scheme).map_or(0, |at| at + 3))
}

fn password(login: &str, has_scheme: bool) -> Option<&str> {
    let Some((user, password)) = login.split_once(':') else {
        let login = login.rsplit('=').next().map(bare)?;
        let is_token = login.len() >= 20 && !login.contains(['/', '.']);
        return (holds_mixed_token(login) || (has_scheme && (is_token || login.starts_with('$')))).then_some(login);
    };
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '/' | '.' | '-' | '_');
    let is_port_and_path = password.split_once('/').is_some_and(|(port, path)| {
        port.parse::<u16>().is_ok() && path.chars().all(is_plain) && user.contains('.') && !user.contains('@')
    });
    (!is_port_and_path).then_some(password)
}

/// A login whose `@` is lost, or stands after a space: what follows the colon is no port.
fn cut_short<'a>(text: &'a str, word: &'a str, has_scheme: bool) -> Option<&'a str> {
    let address = word.split_once("://").map_or(word, |(_, address)| address);
    let (user, rest) = address.split_once(':')?;
    let port = bare(rest.split(['/', '?', ')']).next()?);
    if !has_scheme {
        // The value of `name:value` in a list of options looks the same, so only its look can tell.
        let first = tokens(port).next().filter(|first| port.starts_with(first))?;
        return (holds_mixed_token(first) && (is_random(first) || port.contains('.'))).then(|| bare(rest));
    }
    let is_address = |part: &str| part.chars().all(|c| c.is_ascii_hexdigit() || matches!(c, ':' | '.'));
    let digits = port.bytes().take_while(u8::is_ascii_digit).count();
    let is_port = digits > 0 && !port[digits..].starts_with(char::is_alphabetic);
    if is_port || user.contains(['/', '[']) || placeholder::is_unknown(port) || port.starts_with(['<', '{', '$']) {
        return None;
    }
    let start = range_of(text, rest).start;
    let near = text[start..text.floor_char_boundary(start + REACH)].lines().next()?;
    match near.rfind('@') {
        Some(end) if !near[..end].contains("://") => Some(&near[..end]),
        _ => (port.len() >= 6 && !is_address(port)).then(|| bare(rest)),
    }
}
