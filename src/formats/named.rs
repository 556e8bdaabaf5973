//! The grammar of named.conf, as far as its faults keep named from starting.

use super::blocks::{self, Parsed, Statement, Syntax};
use crate::finding::{Defect, Effect, Repair};
use crate::source::{File, Span, placeholder, spelling};

const SYNTAX: Syntax =
    Syntax { program: "named", c_comments: true, semicolon_after_block: true, shell_words: false, punctuation: b"!," };

const TOP_LEVEL: &str = "options zone include acl view logging key controls server masters primaries dlz dyndb \
    dnssec-policy http key-store lwres managed-keys parental-agents plugin remote-servers statistics-channels template \
    tls trust-anchors trusted-keys";

/// No other option is spelt nearly like one of these.
const DISTINCT_OPTIONS: &str = "listen-on listen-on-v6 allow-query allow-recursion allow-transfer allow-update \
    forwarders recursion directory match-clients dnssec-validation";

/// Options that BIND 9.16 passes over and 9.18 refuses.
const REMOVED_OPTIONS: [&str; 4] = ["dnssec-enable", "dnssec-lookaside", "cleaning-interval", "filter-aaaa-on-v4"];

pub fn parse(file: &File) -> Parsed<'_> {
    let mut parsed = blocks::parse(file, &SYNTAX);
    mark_secrets(file, &parsed.statements);
    parsed.defect = Defect::of_encoding(file, "named", Effect::Refused).or(parsed.defect);
    parsed
}

fn mark_secrets(file: &File, statements: &[Statement<'_>]) {
    for statement in statements {
        let secrets = statement.words.iter().skip_while(|word| !is(word.text, "secret")).skip(1);
        secrets.for_each(|word| file.mark_secret(word.span));
        mark_secrets(file, statement.body());
    }
}

/// Keywords are read in any case.
pub fn is(word: &str, keyword: &str) -> bool {
    word.eq_ignore_ascii_case(keyword)
}

pub fn is_top_level(word: &str) -> bool {
    TOP_LEVEL.split(' ').any(|keyword| is(word, keyword))
}

pub fn refused(message: String, span: Span, label: &str, advice: &str) -> Defect {
    Defect::refused(message, span, label).help(format!("named refuses its configuration and does not start. {advice}"))
}

/// The fault of a statement that stands outside every block.
pub fn check_top_level(file: &File, statement: &Statement<'_>) -> Option<Defect> {
    let is_known = is_top_level(statement.keyword()) || placeholder::is_unknown(statement.keyword());
    (!is_known).then(|| unknown(file, statement, spelling::nearest(statement.keyword(), TOP_LEVEL.split(' '))))
}

/// The fault of a statement within `options`, a view or a zone.
pub fn check_option(file: &File, statement: &Statement<'_>) -> Option<Defect> {
    let keyword = statement.keyword();
    if REMOVED_OPTIONS.contains(&keyword) {
        let message = format!("`{keyword}` no longer exists in BIND 9.18");
        let defect = Defect::new(Effect::VersionDependent, message, statement.span, "older versions accept it");
        return Some(defect.help("From 9.18 on, named does not start with it. Remove the line; 9.16 ignores it."));
    }
    let is_path = ["file", "directory", "include"].iter().any(|end| keyword.ends_with(end));
    let takes_one = is_path || ["type", "recursion", "forward", "notify", "dnssec-validation"].contains(&keyword);
    match statement.arguments() {
        arguments if arguments.iter().any(|word| placeholder::is_unknown(word.text)) => None,
        [value, ..] if is_path && !value.quoted && !is(value.text, "none") => {
            let message = format!("the path after `{keyword}` is not in double quotes");
            Some(refused(message, value.span, "a quoted string is expected", "Quote it.").naming_lookalikes(file))
        }
        [value, _, ..] if takes_one => Some(blocks::missing_semicolon(file, "named", value.outer_span())),
        _ if takes_one || DISTINCT_OPTIONS.split(' ').any(|known| is(keyword, known)) => None,
        _ if !keyword.is_ascii() && !placeholder::is_marked(keyword) => Some(unknown(file, statement, None)),
        _ => {
            let is_near = |known: &&str| {
                known.len().abs_diff(keyword.len()) <= 1 && strsim::damerau_levenshtein(keyword, known) <= 1
            };
            DISTINCT_OPTIONS.split(' ').find(is_near).map(|meant| unknown(file, statement, Some(meant)))
        }
    }
}

fn unknown(file: &File, statement: &Statement<'_>, meant: Option<&str>) -> Defect {
    let span = statement.words.first().map_or(statement.span.part(0..1), |word| word.span);
    let advice = match meant {
        Some(meant) => format!("Did you mean `{meant}`?"),
        None => "Look for a `}` too many above it, or a comment without its `#` or `//`.".to_owned(),
    };
    let defect = refused(format!("named knows no `{}` here", file.slice(span)), span, "unknown option", &advice);
    match meant {
        Some(meant) => defect.repair(Repair::Replace { span, text: meant.to_owned() }),
        None => defect,
    }
    .naming_lookalikes(file)
}
