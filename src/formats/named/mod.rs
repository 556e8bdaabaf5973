//! The grammar of named.conf, as far as its mistakes keep named from starting.

mod options;

use super::blocks::{self, Parsed, Statement, Syntax, Word};
use crate::finding::{Defect, Effect, Repair};
use crate::source::{File, Span, placeholder, spelling, words};

const SYNTAX: Syntax = Syntax {
    program: "named",
    c_comments: true,
    semicolon_after_block: true,
    shell_words: false,
    punctuation: b"!,",
    knows,
};

const TOP_LEVEL: &str = "options zone include acl view logging key controls server masters primaries dlz dyndb \
    dnssec-policy http key-store lwres managed-keys parental-agents plugin remote-servers statistics-channels template \
    tls trust-anchors trusted-keys";

/// Options that BIND 9.16 passes over and 9.18 refuses.
const REMOVED_OPTIONS: [&str; 4] = ["dnssec-enable", "dnssec-lookaside", "cleaning-interval", "filter-aaaa-on-v4"];

pub fn parse(file: &File) -> Parsed<'_> {
    let mut parsed = blocks::parse(file, &SYNTAX);
    mark_secrets(file, &parsed.statements);
    parsed.defect = Defect::of_encoding(file, "named", Effect::Refused).or(parsed.defect);
    parsed
}

/// An option, or an entry of an address list.
fn knows(word: &str) -> bool {
    let is_address = word.split('/').next().is_some_and(|address| address.parse::<std::net::IpAddr>().is_ok());
    is_address || options::is_known(word) || ["any", "none", "localhost", "localnets"].contains(&word)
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

pub fn refused(code: &'static str, message: String, span: Span, label: &str, advice: &str) -> Defect {
    Defect::of(code, message, span, label).help(format!("named refuses its configuration and does not start. {advice}"))
}

/// The mistake of a statement that stands outside every block.
pub fn check_top_level(file: &File, statement: &Statement<'_>) -> Option<Defect> {
    let is_known = is_top_level(statement.keyword()) || placeholder::is_unknown(statement.keyword());
    if is_known {
        return after_block(file, statement);
    }
    Some(unknown(file, statement, spelling::nearest(statement.keyword(), TOP_LEVEL.split(' '))))
}

/// The mistake of a statement within `options`, a view or a zone.
pub fn check_option(file: &File, statement: &Statement<'_>) -> Option<Defect> {
    let keyword = statement.keyword();
    if words::lookalike(keyword).is_some() {
        return Some(unknown(file, statement, None));
    }
    if REMOVED_OPTIONS.contains(&keyword) {
        let message = format!("`{keyword}` no longer exists in BIND 9.18");
        let defect = Defect::of("named/removed-option", message, statement.span, "older versions accept it");
        return Some(defect.help("From 9.18 on, named does not start with it. Remove the line; 9.16 ignores it."));
    }
    if statement.words.iter().any(|word| placeholder::is_unknown(word.text)) {
        None
    } else if options::is_known(keyword) {
        check_value(file, statement).or_else(|| after_block(file, statement))
    } else {
        Some(unknown_option(file, statement))
    }
}

fn check_value(file: &File, statement: &Statement<'_>) -> Option<Defect> {
    let (keyword, (value, rest)) = (statement.keyword(), statement.arguments().split_first()?);
    if let Some(choices) = options::choices(keyword) {
        if !choices.clone().any(|choice| is(value.text, choice)) {
            let advice = format!("Write {}.", spelling::or_list(choices.filter(|choice| choice.len() > 1)));
            let message = format!("`{}` is no valid `{keyword}`", value.text);
            return Some(
                refused("named/invalid-value", message, value.span, "unknown value", &advice).naming_lookalikes(file),
            );
        }
    } else if !["file", "directory", "include"].iter().any(|end| keyword.ends_with(end)) {
        return None;
    } else if !value.quoted && !is(value.text, "none") {
        let message = format!("the path after `{keyword}` is not in double quotes");
        return Some(
            refused("named/unquoted-path", message, value.span, "a quoted string is expected", "Quote it.")
                .naming_lookalikes(file),
        );
    }
    overrun(file, value.outer_span(), rest)
}

/// The mistake of words after the block of a statement that ends with it.
fn after_block(file: &File, statement: &Statement<'_>) -> Option<Defect> {
    const ENDING_IN_BLOCK: [&str; 8] =
        ["allow-", "listen-on", "match-", "forwarders", "options", "view", "zone", "acl"];
    let ends_there = ENDING_IN_BLOCK.iter().any(|start| statement.keyword().starts_with(start));
    let block = statement.blocks.first().filter(|block| ends_there && file.slice(block.span).ends_with('}'))?;
    let rest = &statement.words[block.after_words..];
    let brace = file.span(block.span.end() - 1..block.span.end());
    overrun(file, brace, rest).filter(|_| rest.iter().all(|word| !placeholder::is_unknown(word.text)))
}

/// The mistake of `rest`, which follows a statement that is complete at `last`.
fn overrun(file: &File, last: Span, rest: &[Word<'_>]) -> Option<Defect> {
    let next = rest.first()?;
    Some(if options::is_known(next.text) || is_top_level(next.text) {
        blocks::missing_semicolon(file, "named", last)
    } else {
        blocks::stray_word(file, "named", next)
    })
}

fn unknown_option(file: &File, statement: &Statement<'_>) -> Defect {
    let keyword = statement.keyword();
    let meant = options::meant_by(keyword);
    // The options that new versions and commercial builds add are compounds.
    let could_be_new = keyword.trim_matches('-').contains('-')
        && keyword.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && statement.is_tidy(file);
    if meant.is_some() || !could_be_new {
        return unknown(file, statement, meant);
    }
    let message = format!("BIND up to 9.20 has no option `{keyword}`");
    Defect::of("named/unlisted-option", message, statement.words[0].span, "unknown option")
        .help("Unless a later version adds it, named does not start. Correct it or remove it.")
}

fn unknown(file: &File, statement: &Statement<'_>, meant: Option<&str>) -> Defect {
    let span = statement.words.first().map_or(statement.span.part(0..1), |word| word.span);
    let meant = meant.filter(|_| statement.is_tidy(file) && !blocks::is_wordy(&statement.words));
    let advice = match meant {
        Some(meant) => format!("Did you mean `{meant}`?"),
        None => "Look for a comment without its `#` or `//`, or a misplaced `}` above it.".to_owned(),
    };
    let message = format!("named knows no `{}` here", file.slice(span));
    let defect = refused("named/unknown-option", message, span, "unknown option", &advice);
    match meant {
        Some(meant) => defect.repair(Repair::Replace { span, text: meant.to_owned() }),
        None => defect,
    }
    .naming_lookalikes(file)
}
