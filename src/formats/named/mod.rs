//! The grammar of named.conf, as far as its mistakes keep named from starting.

mod words;

pub use words::{Block, CODES, PROGRAM, zone_type, zone_types_of};

use super::blocks::{self, Braces, Parsed, Statement, Syntax, Word};
use super::programs::{Entry, Judge};
use crate::finding::{Defect, Effect};
use crate::source::words::lookalike;
use crate::source::{File, Span, placeholder, spelling};

const SYNTAX: Syntax = Syntax {
    program: "named",
    c_comments: true,
    semicolon_after_block: true,
    shell_words: false,
    punctuation: b"!,",
    knows,
    braces,
};

const FLAGS: [&str; 6] = ["yes", "no", "true", "false", "1", "0"];

pub fn parse(file: &File) -> Parsed<'_> {
    let mut parsed = blocks::parse(file, &SYNTAX);
    mark_secrets(file, &parsed.statements);
    parsed.defect = Defect::of_encoding(file, "named", Effect::Refused).or(parsed.defect);
    parsed
}

/// An option, or an entry of an address list.
fn knows(word: &str) -> bool {
    let is_address = word.split('/').next().is_some_and(|address| address.parse::<std::net::IpAddr>().is_ok());
    is_address || words::is_known(word) || ["any", "none", "localhost", "localnets"].contains(&word)
}

/// named hands the text of these blocks to a driver.
fn braces(words: &[Word<'_>]) -> Braces {
    let is_text = match words {
        [keyword, _, _] if is(keyword.text, "dyndb") || is(keyword.text, "plugin") => true,
        [.., last] => is(last.text, "dnsrps-options"),
        [] => false,
    };
    if is_text { Braces::Text } else { Braces::Statements }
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
    is(word, "include") || Block::File.words().get_in_any_case(word).is_some()
}

pub fn refused(code: &'static str, message: String, span: Span, label: &str, advice: &str) -> Defect {
    Defect::of(code, message, span, label).help(format!("named refuses its configuration and does not start. {advice}"))
}

/// The mistake of a statement that stands in `block`.
pub fn check(file: &File, statement: &Statement<'_>, block: Block, judge: &mut Judge) -> Option<Defect> {
    let keyword = statement.keyword();
    let is_open = statement.words.iter().any(|word| placeholder::is_unknown(word.text));
    match block.words().get_in_any_case(keyword) {
        Some(entry) => {
            judge.note(entry, statement.words[0].span);
            let value = || check_value(file, statement, entry);
            (!is_open).then(value).flatten().or_else(|| after_block(file, statement))
        }
        None if lookalike(keyword).is_some() => Some(foreign(file, statement)),
        None if placeholder::is_unknown(keyword) || (is_open && block != Block::File) => None,
        None if !statement.is_tidy(file) || blocks::is_wordy(&statement.words) || statement.words.is_empty() => {
            Some(foreign(file, statement))
        }
        None if words::is_known(keyword) => Some(misplaced(statement, block)),
        None => {
            let word = statement.words[0].span.holding(keyword);
            Some(judge.unknown(block.words(), word, "option"))
        }
    }
}

pub fn check_include(file: &File, statement: &Statement<'_>) -> Option<Defect> {
    let entry = Entry { word: "include", shape: Some("path"), added: None, removed: None };
    statement
        .words
        .iter()
        .all(|word| !placeholder::is_unknown(word.text))
        .then(|| check_value(file, statement, entry))?
}

fn check_value(file: &File, statement: &Statement<'_>, entry: Entry) -> Option<Defect> {
    let (keyword, shape) = (statement.keyword(), entry.takes());
    if matches!(shape, "" | "clients") {
        return None;
    }
    let Some((value, rest)) = statement.arguments().split_first() else {
        let message = format!("`{keyword}` needs a value");
        return Some(refused("named/invalid-value", message, statement.span, "nothing follows", "Give it one."));
    };
    let choices = || shape.split('|').flat_map(|choice| if choice == "flag" { FLAGS.to_vec() } else { vec![choice] });
    let advice = match shape {
        "path" | "text" if value.quoted || is(value.text, "none") => None,
        "path" | "text" => {
            let message = format!("the {shape} after `{keyword}` is not in double quotes");
            let defect =
                refused("named/unquoted-path", message, value.span, "a quoted string is expected", "Quote it.");
            return Some(defect.naming_lookalikes(file));
        }
        "number" if !value.quoted && value.text.parse::<u32>().is_ok() => None,
        "number" => Some("Write a plain number.".to_owned()),
        // Only where a flag may stand do quotes matter.
        _ if choices().any(|choice| is(value.text, choice)) && !(value.quoted && shape.contains("flag")) => None,
        _ => Some(format!("Write {}.", spelling::or_list(choices().filter(|choice| choice.len() > 1)))),
    };
    let Some(advice) = advice else { return overrun(file, value.outer_span(), rest) };
    let message = format!("`{}` is no valid `{keyword}`", file.slice(value.outer_span()));
    Some(refused("named/invalid-value", message, value.span, "unknown value", &advice).naming_lookalikes(file))
}

/// The mistake of words after the block of a statement that ends with it.
fn after_block(file: &File, statement: &Statement<'_>) -> Option<Defect> {
    const ENDING_IN_BLOCK: [&str; 9] =
        ["allow-", "also-notify", "listen-on", "match-", "forwarders", "options", "view", "zone", "acl"];
    let ends_there = ENDING_IN_BLOCK.iter().any(|start| statement.keyword().starts_with(start));
    let block = statement.blocks.first().filter(|block| ends_there && file.slice(block.span).ends_with('}'))?;
    let rest = &statement.words[block.after_words..];
    let brace = file.span(block.span.end() - 1..block.span.end());
    overrun(file, brace, rest).filter(|_| rest.iter().all(|word| !placeholder::is_unknown(word.text)))
}

/// The mistake of `rest`, which follows a statement that is complete at `last`.
fn overrun(file: &File, last: Span, rest: &[Word<'_>]) -> Option<Defect> {
    let next = rest.first()?;
    Some(if words::is_known(next.text) {
        blocks::missing_semicolon(file, "named", last)
    } else {
        blocks::stray_word(file, "named", next)
    })
}

fn misplaced(statement: &Statement<'_>, block: Block) -> Defect {
    let keyword = statement.keyword();
    let homes = Block::ALL.into_iter().filter(|home| home.words().get_in_any_case(keyword).is_some());
    let advice =
        format!("It belongs {}. Look for a misplaced `}}`, too.", spelling::or_list(homes.map(Block::in_words)));
    let message = format!("`{keyword}` is not allowed {}", block.in_words());
    refused("named/misplaced-option", message, statement.words[0].span, "misplaced", &advice)
}

/// The mistake of words that are no statement of any version.
fn foreign(file: &File, statement: &Statement<'_>) -> Defect {
    let span = statement.words.first().map_or(statement.span.part(0..1), |word| word.span);
    let advice = "Look for a comment without its `#` or `//`, or a misplaced `}` above it.";
    let message = format!("named knows no `{}` here", file.slice(span));
    refused("named/unknown-option", message, span, "unknown option", advice).naming_lookalikes(file)
}
