//! Hiding secrets: those that a reader marked, and those that only look like one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::{File, Span};

/// Hides no length, and holds no character that any output format treats specially.
pub const MASK: &str = "********";

/// A marked secret shorter than this is too likely to be an ordinary word elsewhere.
const SHORTEST_SEARCHED: usize = 6;

/// Ends of the names under which secrets are kept.
const SECRET_NAME: &str = r"(?:pas+w[or]*d|passphrase|passwordhash|password_hash|(?:[_-]|\b)(?:pass|pwd?)|secret|secret_?key|token|(?:access|account|activation|admin|user)_?key|api_?key|private_?key|key-data|keyraw|htpasswd_users|\bpsk)";

/// The first group of each pattern is the secret.
fn patterns(sources: &[String]) -> Vec<Regex> {
    let compile =
        |source: &String| RegexBuilder::new(source).unicode(false).case_insensitive(true).multi_line(true).build();
    sources.iter().map(|source| compile(source).expect("the patterns are constants under test")).collect()
}

/// Shapes that are secret wherever they stand, even in a sentence of ours.
static IN_ANY_TEXT: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    patterns(&[
        r#"://[^\s:/@'"]*:([^\s'",]+)@"#.to_owned(),
        r#"\bauth\\?["']\s*:\s*\\?["']([^"'\\]+)"#.to_owned(),
        r"BEGIN [A-Z0-9 ]*PRIVATE KEY-----((?:[^-]|-[^-])*)".to_owned(),
    ])
});

/// Shapes that are secret in a configuration file, whether or not it parsed.
static IN_FILES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    patterns(&[
        format!(r#"{SECRET_NAME}\\?["']?[ \t]*[:=][ \t]*[|>][-+0-9]*[ \t]*\r?((?:\n[ \t]+[^\n]*)+)"#),
        format!(r#"{SECRET_NAME}\\?["']?[ \t]*[:=][ \t]*([^\s][^\r\n]*)"#),
        r"(?:stats[ \t]+auth|auth_pass|(?:^|[ \t{;])secret|password|--password|--token|[ \t]-p)(?:[ \t]|\xC2\xA0)+([^\s:=][^\r\n]*)"
            .to_owned(),
        r#"proxy["']?[ \t]*[:=][ \t]*["']?[^\s:/@'"]+:([^\s'"/][^\s'"]*)@"#.to_owned(),
        r"^[ \t]*(?:auth|\.dockerconfigjson|tls\.key)[ \t]*:[ \t]*([^\s][^\r\n]*)".to_owned(),
        r"(?:htpasswd_users|_secrets)[ \t]*[:=][^\n]*((?:\n[ \t]+[^\n]*)+)".to_owned(),
        r"(\$(?:apr1|2[aby]|[156y])\$[^\s'\x22]+)".to_owned(),
    ])
});

fn matches<'a>(patterns: &'a [Regex], text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let found = patterns.iter().flat_map(move |pattern| pattern.captures_iter(text.as_bytes()));
    found.filter_map(|captures| Some(captures.get(1)?.range()))
}

/// The secret parts of a file, in order and not overlapping.
#[derive(Debug)]
pub struct Hidden<'a> {
    file: &'a File,
    ranges: Vec<Range<usize>>,
}

impl<'a> Hidden<'a> {
    pub fn of(file: &'a File) -> Self {
        let mut found = file.secrets();
        found.extend(
            matches(&IN_ANY_TEXT, &file.text).chain(matches(&IN_FILES, &file.text)).map(|range| file.clamp(range)),
        );
        Self { file, ranges: merged(found) }
    }

    /// The masked text under a span, and where the given offsets of the file lie in it.
    pub fn show(&self, span: Span, offsets: &mut [usize]) -> String {
        let whole = self.file.clamp(span.range());
        let original = offsets.to_vec();
        let mut shown = String::new();
        let mut emit = |range: Range<usize>, secret: bool| {
            let text = &self.file.text[range.clone()];
            let piece = if secret { mask_lines(text) } else { text.to_owned() };
            for (offset, &at) in offsets.iter_mut().zip(&original).filter(|&(_, &at)| at >= range.start) {
                let within = if secret && at > range.start { piece.len() } else { (at - range.start).min(piece.len()) };
                *offset = shown.len() + within;
            }
            shown.push_str(&piece);
        };
        let mut at = whole.start;
        let first = self.ranges.partition_point(|range| range.end <= whole.start);
        for range in self.ranges[first..].iter().take_while(|range| range.start < whole.end) {
            let secret = range.start.max(at)..range.end.min(whole.end);
            emit(at..secret.start, false);
            at = secret.end;
            emit(secret, true);
        }
        emit(at..whole.end, false);
        shown
    }

    /// The whole file, masked.
    pub fn text(&self) -> String {
        self.show(self.file.span(0..self.file.text.len()), &mut [])
    }

    /// Masks this file's secrets where a sentence quotes them.
    pub fn scrub(&self, sentence: &str) -> String {
        let values = self.ranges.iter().flat_map(|range| self.file.text[range.clone()].lines());
        // In a damaged file, what is hidden runs on past the secret to the end of its line.
        let values = values.flat_map(|line| {
            let value = line.trim().trim_matches(['\'', '"', ',', ';']);
            [value, value.split([' ', '\t', '\'', '"', ';']).next().unwrap_or(value)]
        });
        // A weak password can be an ordinary word, and masking that in a sentence would give it away.
        let searched =
            values.filter(|value| value.len() >= SHORTEST_SEARCHED && !value.bytes().all(|b| b.is_ascii_lowercase()));
        let sentence = searched.fold(sentence.to_owned(), |sentence, value| {
            if sentence.contains(value) { sentence.replace(value, MASK) } else { sentence }
        });
        scrub(&sentence)
    }
}

/// Masks what is secret by its shape alone, such as the password in a URL.
pub fn scrub(text: &str) -> String {
    if !["@", "auth", "PRIVATE KEY"].iter().any(|sign| text.contains(sign)) {
        return text.to_owned();
    }
    let mut text = text.to_owned();
    for range in merged(matches(&IN_ANY_TEXT, &text).collect()).into_iter().rev() {
        text.replace_range(range, MASK);
    }
    text
}

/// Keeps line ends and indentation, so that line numbers and the look of a block survive.
fn mask_lines(secret: &str) -> String {
    let mask = |line: &str| match line.trim() {
        "" => line.to_owned(),
        value => line.replacen(value, MASK, 1),
    };
    secret.split_inclusive('\n').map(mask).collect()
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    fn masked(text: &str) -> String {
        Hidden::of(Sources::default().add("a".into(), text.into())).text()
    }

    #[test]
    fn secrets_are_found_in_a_file_that_no_reader_understood() {
        for text in [
            "pullSecret: '{\"auths\":{\"quay.io\":{\"auth\":\"hunter2\"}}}'",
            "pullSecret: |\n  {\"auths\":\n   hunter2}\nnext: 1",
            "   \"auth\": \"hunter2\",",
            "httpProxy: http://bob:hunter2@proxy.test:3128",
            "export http_proxy=bob:hunter2@proxy.test:3128",
            "    stats auth admin:hunter2",
            "key k { secret \"hunter2\"; };",
            "node1 ansible_ssh_pass=hunter2",
            "ansible_password\u{A0}hunter2",
            "rhsm_activationkey: hunter2",
            "openshift_master_htpasswd_users:\n\tadmin: hunter2",
            "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----",
        ] {
            assert!(!masked(text).contains("hunter2"), "{text}");
        }
    }

    #[test]
    fn a_sentence_may_not_quote_the_secret_of_a_damaged_line() {
        let sources = Sources::default();
        let file = sources.add("a".into(), b"key k { secret \"Zq9hunter2\" };".to_vec());
        assert_eq!(Hidden::of(file).scrub("a `;` is missing after `Zq9hunter2`"), "a `;` is missing after `********`");
    }

    #[test]
    fn ordinary_lines_are_left_alone() {
        let text = "proxy_pass api;\nhttpProxy: http://proxy.test:3128\nsshKey: ssh-rsa AAAA me@x.test\npullSecretRef:\n  name: x\n";
        assert_eq!(masked(text), text);
    }

    #[test]
    fn offsets_follow_the_masking() {
        let sources = Sources::default();
        let file = sources.add("a".into(), b"a=0123456789abcdef b=2".to_vec());
        file.mark_secret(file.span(2..18));
        let mut offsets = [2, 18, 19];
        let hidden = Hidden::of(file);
        assert_eq!(hidden.show(file.first_line(), &mut offsets), "a=******** b=2");
        assert_eq!(offsets, [2, 10, 11]);
        assert_eq!(hidden.scrub("`0123456789abcdef` is wrong"), "`********` is wrong");
    }
}
