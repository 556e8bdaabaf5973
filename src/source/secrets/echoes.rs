//! Where a sentence repeats a file's secret: whole, in part, or in another letter case.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::names::is_path;
use super::syntax::{bare, is_mixed, range_of, tokens};
use crate::source::placeholder;

/// Fewer bytes in common are too likely to be chance.
const RUN: usize = 6;
/// A longer value is a document, whose ordinary words findings must be free to name.
const LONGEST_VALUE: usize = 160;

/// All in lower case.
#[derive(Debug, Default)]
pub struct Echoes {
    /// Every [`RUN`] bytes in a row of a secret.
    runs: FxHashSet<[u8; RUN]>,
    /// The tokens of the secrets.
    secret: FxHashSet<String>,
    /// The tokens that the file shows anyway, but for those that can only be a password.
    shown: FxHashSet<String>,
}

impl Echoes {
    pub fn new<'a>(secrets: impl Iterator<Item = &'a str>, shown: impl Iterator<Item = &'a str>) -> Self {
        let mut echoes = Self::default();
        for secret in secrets.map(bare) {
            let is_document = secret.len() > LONGEST_VALUE
                || secret.starts_with("data:")
                || ["\n", "://", "\":", "”:"].iter().any(|sign| secret.contains(sign))
                // A pull secret that has lost its quotes.
                || (secret.contains("auths") && secret.contains('{'));
            if is_document {
                // What a data URL says of its encoding is no secret.
                let secret =
                    secret.split_once(";base64,").filter(|_| secret.starts_with("data:")).map_or(secret, |it| it.1);
                let is_escape = |token: &&str| secret[..range_of(secret, token).start].ends_with('%');
                tokens(secret).filter(|token| is_mixed(token) && !is_escape(token)).for_each(|it| echoes.add(it));
            } else if !is_path(secret) && !is_stand_in(secret) {
                secret.split_whitespace().for_each(|word| echoes.add(word));
            }
        }
        let shown = shown.flat_map(tokens).map(|token| (token.to_ascii_lowercase(), is_mixed(token)));
        let shown = shown.filter(|(token, is_mixed)| !(*is_mixed && echoes.secret.contains(token)));
        echoes.shown = shown.map(|(token, _)| token).collect();
        echoes
    }

    fn add(&mut self, word: &str) {
        let word = word[..word.floor_char_boundary(LONGEST_VALUE)].to_ascii_lowercase();
        self.runs.extend(word.as_bytes().array_windows::<RUN>());
        self.secret.extend(tokens(&word).map(str::to_owned));
    }

    pub fn find(&self, sentence: &str) -> Vec<Range<usize>> {
        let lower = sentence.to_ascii_lowercase();
        let mut found: Vec<Range<usize>> = Vec::new();
        for (at, _) in lower.as_bytes().array_windows::<RUN>().enumerate().filter(|(_, run)| self.runs.contains(*run)) {
            match found.last_mut().filter(|last| last.end >= at) {
                Some(last) => last.end = lower.ceil_char_boundary(at + RUN),
                None => found.push(lower.floor_char_boundary(at)..lower.ceil_char_boundary(at + RUN)),
            }
        }
        found.retain(|range| stands_out(sentence, range) && !self.is_shown(&lower, range));
        for quoted in lower.split('`').skip(1).step_by(2) {
            let range = range_of(&lower, quoted);
            let is_made_of_secrets = quoted.len() >= 3 && tokens(quoted).all(|token| self.secret.contains(token));
            if is_made_of_secrets && !self.is_shown(&lower, &range) {
                found.push(range);
            }
        }
        found
    }

    /// Whether the file shows all the tokens that the range touches.
    fn is_shown(&self, lower: &str, range: &Range<usize>) -> bool {
        let is_in_token = |byte: &&u8| byte.is_ascii_alphanumeric();
        let (before, after) = (&lower.as_bytes()[..range.start], &lower.as_bytes()[range.end..]);
        let start = range.start - before.iter().rev().take(LONGEST_VALUE).take_while(is_in_token).count();
        let end = range.end + after.iter().take(LONGEST_VALUE).take_while(is_in_token).count();
        tokens(&lower[start..end]).all(|token| self.shown.contains(token))
    }
}

/// A weak password can be an ordinary word, and masking that word in a sentence would give it away.
fn stands_out(sentence: &str, range: &Range<usize>) -> bool {
    const LONGEST_WORD: usize = 13;
    let (before, echo, after) = (&sentence[..range.start], &sentence[range.clone()], &sentence[range.end..]);
    let is_address = echo.contains('.') && echo.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | '/' | ':'));
    let is_word =
        echo.len() <= LONGEST_WORD && echo.chars().skip(1).all(|c| c.is_ascii_lowercase() || ".-_".contains(c));
    !is_address && (!is_word || before.ends_with(':') || after.starts_with(['@', '…']))
}

fn is_stand_in(value: &str) -> bool {
    placeholder::enclosed_at(value, 0).is_some_and(|range| range.end == value.len())
        || placeholder::hole(value).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_of_a_damaged_pull_secret_may_be_named() {
        let echoes = Echoes::new(["{auths:{quay.io:{auth:c2VjcmV0MTIz}}}"].into_iter(), std::iter::empty());
        assert!(echoes.find("it has no registries under `auths`").is_empty());
        assert_eq!(echoes.find("it is c2VjcmV0MTIz").len(), 1);
    }

    #[test]
    fn a_password_that_spells_auths_is_no_pull_secret() {
        let echoes = Echoes::new(["myoauthsecret"].into_iter(), std::iter::empty());
        assert_eq!(echoes.find("it is `myoauthsecret`").len(), 1);
    }

    #[test]
    fn the_encoding_of_a_data_url_may_be_named() {
        let echoes = Echoes::new(["data:;base64,c2VjcmV0MTIz"].into_iter(), std::iter::empty());
        assert!(echoes.find("it is not valid base64").is_empty());
        assert_eq!(echoes.find("it is c2VjcmV0MTIz").len(), 1);
    }
}
