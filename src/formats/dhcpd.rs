//! The grammar of ISC dhcpd.conf, as far as its faults keep dhcpd from starting.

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
};

/// Parameters that take exactly one value.
const SINGLE: &str = "default-lease-time max-lease-time min-lease-time ddns-update-style log-facility next-server \
    filename server-name use-host-decl-names get-lease-hostnames allow deny ignore include";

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

/// Keywords are read in any case.
pub fn is(statement: &Statement<'_>, keyword: &str) -> bool {
    statement.keyword().eq_ignore_ascii_case(keyword)
}

pub fn refused(message: String, span: Span, advice: &str) -> Defect {
    Defect::refused(message, span, "dhcpd stops here")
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

/// The fault of a statement that shows without knowing where it stands.
pub fn check(file: &File, statement: &Statement<'_>) -> Option<Defect> {
    let first = statement.words.first()?;
    if statement.words.iter().any(|word| !word.quoted && placeholder::is_unknown(word.text)) {
        return None;
    }
    if first.text.starts_with("//") || first.text.starts_with("/*") {
        let message = format!("`{}` does not begin a comment in dhcpd.conf", &first.text[..2]);
        return Some(refused(message, first.span.part(0..2), "Only `#` begins a comment."));
    }
    if let Some(word) = statement.words.iter().find(|word| !word.quoted && !word.text.is_ascii()) {
        return Some(
            refused(format!("dhcpd cannot read `{}`", word.text), word.span, "Retype it.").naming_lookalikes(file),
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
        return Some(blocks::missing_semicolon(file, "dhcpd", statement.words[length - 1].outer_span()));
    }
    match statement.words.as_slice() {
        _ if is_expression => None,
        [_, name, ..] if first.text == "option" => misspelt(name, DISTINCT_OPTIONS),
        [_, _, ..] => misspelt(first, DISTINCT_KEYWORDS),
        _ => None,
    }
}

fn misspelt(word: &Word<'_>, known: &'static str) -> Option<Defect> {
    let is_slip = |meant: &&str| strsim::damerau_levenshtein(&word.text.to_ascii_lowercase(), meant) == 1;
    if word.text.ends_with('6') || known.split(' ').any(|known| known == word.text) {
        return None;
    }
    let meant = spelling::nearest(word.text, known.split(' ')).filter(is_slip)?;
    let defect = refused(format!("dhcpd knows no `{}`", word.text), word.span, &format!("Did you mean `{meant}`?"));
    Some(defect.repair(Repair::Replace { span: word.span, text: meant.to_owned() }))
}

/// The items of a list between commas, and its fault if it has one.
pub fn list<'s, 'a>(file: &File, words: &'s [Word<'a>]) -> (Vec<&'s Word<'a>>, Option<Defect>) {
    let is_comma = |word: &Word| word.text == "," && !word.quoted;
    let is_open = |word: &Word| placeholder::is_unknown(word.text);
    let mut items = Vec::new();
    for (index, word) in words.iter().enumerate().filter(|(_, word)| !is_comma(word)) {
        items.push(word);
        match words.get(index + 1) {
            Some(next) if is_comma(next) && index + 2 == words.len() => {
                return (items, Some(refused("the list ends with a comma".into(), next.span, "Remove it.")));
            }
            Some(next) if is_comma(next) || is_open(word) || is_open(next) => {}
            Some(next) if file.slice(word.span.to(next.span)).contains('\n') => {
                return (items, Some(blocks::missing_semicolon(file, "dhcpd", word.outer_span())));
            }
            Some(_) => {
                let (span, message) = (word.outer_span(), format!("a comma is missing after `{}`", word.text));
                let repair = Repair::Replace { span, text: format!("{},", file.slice(span)) };
                return (items, Some(refused(message, span, "Put commas between the values.").repair(repair)));
            }
            None => {}
        }
    }
    (items, None)
}
