//! The grammar of ISC dhcpd.conf, as far as its mistakes keep dhcpd from starting.

use std::net::{IpAddr, Ipv4Addr};

use super::blocks::{self, Parsed, Statement, Syntax, Word};
use crate::finding::{Defect, Effect, Repair};
use crate::source::{File, Span, placeholder, spelling};

const SYNTAX: Syntax = Syntax {
    program: "dhcpd",
    c_comments: false,
    semicolon_after_block: false,
    shell_words: false,
    punctuation: b",=",
    knows,
};

/// Parameters that take exactly one value.
const SINGLE: &str = "default-lease-time max-lease-time min-lease-time ddns-update-style log-facility next-server \
    filename server-name use-host-decl-names get-lease-hostnames allow deny ignore include";

/// Every keyword that is one plain word; the others have a hyphen or a digit.
const PLAIN_KEYWORDS: &str = "add allow append authoritative break case class declines default define deleted deny \
    duplicates dynamic else elsif eval execute failover filename group hardware host if ignore include key lease \
    leasequery let log match not on option pool prepend range return send set spawn static subclass subnet supersede \
    switch uid unset zone";

const FLAGS: &str = "use-host-decl-names get-lease-hostnames ddns-updates ping-check one-lease-per-client";

/// Nothing else is spelt nearly like one of these.
const DISTINCT_KEYWORDS: &str = "fixed-address hardware option subnet range next-server filename default-lease-time";
const DISTINCT_OPTIONS: &str =
    "routers domain-name domain-name-servers domain-search host-name ntp-servers subnet-mask";

pub fn parse(file: &File) -> Parsed<'_> {
    let mut parsed = blocks::parse(file, &SYNTAX);
    let secrets = parsed.statements.iter().flat_map(Statement::body).filter(|each| is(each, "secret"));
    for secret in secrets {
        secret.arguments().iter().for_each(|word| file.mark_secret(word.span));
    }
    parsed.defect = Defect::of_encoding(file, "dhcpd", Effect::Refused).or(parsed.defect);
    parsed
}

fn knows(word: &str) -> bool {
    !word.bytes().all(|byte| byte.is_ascii_alphabetic())
        || PLAIN_KEYWORDS.split(' ').any(|known| word.eq_ignore_ascii_case(known))
}

/// The mistake of a word that follows a statement which is complete at `last`.
pub fn overrun(file: &File, last: &Word<'_>, next: &Word<'_>) -> Defect {
    if !next.quoted && next.text.starts_with(char::is_alphabetic) && knows(next.text) {
        blocks::missing_semicolon(file, "dhcpd", last.outer_span())
    } else {
        blocks::stray_word(file, "dhcpd", next)
    }
}

/// Keywords are read in any case.
pub fn is(statement: &Statement<'_>, keyword: &str) -> bool {
    statement.keyword().eq_ignore_ascii_case(keyword)
}

pub fn refused(code: &'static str, message: impl Into<String>, span: Span, advice: &str) -> Defect {
    Defect::of(code, message, span, "dhcpd stops here")
        .help(format!("dhcpd exits with `Configuration file errors encountered`, and nothing gets a lease. {advice}"))
}

/// dhcpd reads `10.0.0.011` as 10.0.0.11.
pub fn address(text: &str) -> Option<IpAddr> {
    let mut parts = text.split('.').map(|part| part.parse::<u8>().ok());
    let mut octet = || parts.next().flatten();
    match (octet(), octet(), octet(), octet()) {
        (Some(a), Some(b), Some(c), Some(d)) => parts.next().is_none().then(|| Ipv4Addr::new(a, b, c, d).into()),
        _ => text.parse().ok(),
    }
}

/// The mistake of a statement that shows without knowing where it stands.
pub fn check(file: &File, statement: &Statement<'_>) -> Option<Defect> {
    let first = statement.words.first()?;
    if statement.words.iter().any(|word| !word.quoted && placeholder::is_unknown(word.text)) {
        return None;
    }
    if first.text.starts_with("//") || first.text.starts_with("/*") {
        let message = format!("`{}` does not begin a comment in dhcpd.conf", &first.text[..2]);
        return Some(refused("dhcpd/wrong-comment-mark", message, first.span.part(0..2), "Only `#` begins a comment."));
    }
    if let Some(word) = statement.words.iter().find(|word| !word.quoted && !word.text.is_ascii()) {
        return Some(
            refused("dhcpd/non-ascii-word", format!("dhcpd cannot read `{}`", word.text), word.span, "Retype it.")
                .naming_lookalikes(file),
        );
    }
    let is_expression = statement.words.iter().any(|word| word.text == "=");
    let length = match first.text {
        _ if is_expression => None,
        "authoritative" => Some(1),
        "hardware" => Some(3),
        "allow" | "deny" | "ignore" => statement.line_break(file),
        keyword => SINGLE.split(' ').any(|single| single == keyword).then_some(2),
    };
    if let Some(length) = length.filter(|&length| statement.words.len() > length) {
        return Some(overrun(file, &statement.words[length - 1], &statement.words[length]));
    }
    let is_sentence = !statement.is_tidy(file) && !knows(first.text);
    match statement.words.as_slice() {
        _ if is_expression => None,
        [_, name, ..] if first.text == "option" => misspelt(name, DISTINCT_OPTIONS),
        // A lone word is taken for a variable, and one before a parenthesis for a function.
        [_, value, ..] if !value.text.starts_with('(') => (misspelt(first, DISTINCT_KEYWORDS).filter(|_| !is_sentence))
            .or_else(|| unknown(first))
            .or_else(|| bad_value(first.text, value)),
        _ => None,
    }
}

fn unknown(keyword: &Word<'_>) -> Option<Defect> {
    let advice = "Correct it, or put a `#` before a comment.";
    (!keyword.quoted && !knows(keyword.text))
        .then(|| refused("dhcpd/unknown-keyword", format!("dhcpd knows no `{}`", keyword.text), keyword.span, advice))
}

fn bad_value(keyword: &str, value: &Word<'_>) -> Option<Defect> {
    let text = value.text.to_ascii_lowercase();
    if FLAGS.split(' ').any(|flag| flag == keyword) && matches!(&*text, "yes" | "no") {
        let meant = if text == "yes" { "on" } else { "off" };
        let message = format!("`{keyword}` takes `on` or `off`, not `{text}`");
        let defect = refused("dhcpd/invalid-flag", message, value.span, "Correct it.");
        return Some(defect.repair(Repair::Replace { span: value.outer_span(), text: meant.to_owned() }));
    }
    let (number, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let is_time = matches!(keyword, "default-lease-time" | "max-lease-time" | "min-lease-time");
    if !is_time || !(value.quoted || (!number.is_empty() && !unit.is_empty() && !text.starts_with("0x"))) {
        return None;
    }
    let scale =
        [("", 1), ("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)].into_iter().find(|(known, _)| *known == unit);
    let seconds = scale.and_then(|(_, scale)| number.parse::<u32>().ok()?.checked_mul(scale));
    let repair = seconds.map(|seconds| Repair::Replace { span: value.outer_span(), text: seconds.to_string() });
    let message = format!("`{keyword}` takes a plain number of seconds");
    let defect = refused("dhcpd/invalid-lease-time", message, value.span, "Leave out units and quotes.");
    Some(Defect { repair: repair.map(Box::new), ..defect })
}

fn misspelt(word: &Word<'_>, known: &'static str) -> Option<Defect> {
    let is_typo = |meant: &&str| strsim::damerau_levenshtein(&word.text.to_ascii_lowercase(), meant) == 1;
    if word.text.ends_with('6') || known.split(' ').any(|known| known == word.text) {
        return None;
    }
    let meant = spelling::nearest(word.text, known.split(' ')).filter(is_typo)?;
    let message = format!("dhcpd knows no `{}`", word.text);
    let defect = refused("dhcpd/unknown-keyword", message, word.span, &format!("Did you mean `{meant}`?"));
    Some(defect.repair(Repair::Replace { span: word.span, text: meant.to_owned() }))
}

/// The items of a list between commas, and its mistake if it has one.
pub fn list<'s, 'a>(file: &File, words: &'s [Word<'a>]) -> (Vec<&'s Word<'a>>, Option<Defect>) {
    let is_comma = |word: &Word| word.text == "," && !word.quoted;
    let is_open = |word: &Word| placeholder::is_unknown(word.text);
    let mut items = Vec::new();
    for (index, word) in words.iter().enumerate().filter(|(_, word)| !is_comma(word)) {
        items.push(word);
        match words.get(index + 1) {
            Some(next) if is_comma(next) && index + 2 == words.len() => {
                return (
                    items,
                    Some(refused("dhcpd/trailing-comma", "the list ends with a comma", next.span, "Remove it.")),
                );
            }
            Some(next) if is_comma(next) || is_open(word) || is_open(next) => {}
            Some(next) if file.slice(word.span.to(next.span)).contains('\n') => {
                return (items, Some(overrun(file, word, next)));
            }
            Some(next) if !next.quoted && !next.text.contains(['.', ':']) => {
                return (items, Some(overrun(file, word, next)));
            }
            Some(_) => {
                let (span, message) = (word.outer_span(), format!("a comma is missing after `{}`", word.text));
                let repair = Repair::Replace { span, text: format!("{},", file.slice(span)) };
                let defect = refused("dhcpd/missing-comma", message, span, "Put commas between the values.");
                return (items, Some(defect.repair(repair)));
            }
            None => {}
        }
    }
    (items, None)
}
