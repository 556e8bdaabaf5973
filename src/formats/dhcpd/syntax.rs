//! dhcpd's words, and how its file is cut into statements.

use std::sync::LazyLock;

use crate::finding::{Defect, Effect, Repair};
use crate::formats::blocks::{self, Braces, Parsed, Statement, Syntax, Word};
use crate::formats::programs::{Program, WordList, Words};
use crate::source::{File, Span, Spanned, built_in, embedded, spelling};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| built_in(embedded!("policies/programs/dhcpd.toml")));

const KEYWORD: &str = "dhcpd/unknown-keyword";
const VALUE: &str = "dhcpd/invalid-value";

pub(super) static KEYWORDS: Words = Words::new(|| PROGRAM.list("keywords", KEYWORD));
pub(super) static PARAMETERS: Words = Words::new(|| PROGRAM.list("parameters", KEYWORD));
pub(super) static OPTIONS: Words = Words::new(|| PROGRAM.list("options", KEYWORD));
pub(super) static SPACES: Words = Words::new(|| PROGRAM.list("spaces", KEYWORD));
pub(super) static FACILITIES: Words = Words::new(|| PROGRAM.list("facilities", VALUE));
pub(super) static TYPES: Words = Words::new(|| PROGRAM.list("types", VALUE));
pub(super) static HARDWARE: Words = Words::new(|| PROGRAM.list("hardware", VALUE));
pub(super) static PERMISSIONS: Words = Words::new(|| PROGRAM.list("permissions", VALUE));
pub(super) static POOL_PERMISSIONS: Words = Words::new(|| PROGRAM.list("pool-permissions", VALUE));

const SYNTAX: Syntax = Syntax {
    program: "dhcpd",
    c_comments: false,
    semicolon_after_block: false,
    shell_words: false,
    punctuation: b",=",
    knows,
    braces,
};

pub fn parse(file: &File) -> Parsed<'_> {
    let mut parsed = blocks::parse(file, &SYNTAX);
    let secrets = parsed.statements.iter().flat_map(Statement::body).filter(|each| is(each, "secret"));
    for secret in secrets {
        secret.arguments().iter().for_each(|word| file.mark_secret(word.span));
    }
    parsed.defect = Defect::of_encoding(file, "dhcpd", Effect::Refused).or(parsed.defect);
    parsed
}

/// The blocks of keys, zones and failover peers have compound keywords of their own.
pub(super) fn knows(word: &str) -> bool {
    !word.bytes().all(|byte| byte.is_ascii_alphabetic()) || KEYWORDS.get_in_any_case(word).is_some()
}

fn braces(words: &[Word<'_>]) -> Braces {
    let has = |index: usize, text: &str| words.get(index).is_some_and(|word| word.text.eq_ignore_ascii_case(text));
    match () {
        () if has(0, "option") && has(2, "code") => Braces::Value,
        () if has(0, "key") => Braces::StatementsAndSemicolon,
        () => Braces::Statements,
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

/// The mistake of a word that follows a statement which is complete at `last`.
pub fn overrun(file: &File, last: &Word<'_>, next: &Word<'_>) -> Defect {
    if !next.quoted && next.text.starts_with(char::is_alphabetic) && KEYWORDS.get_in_any_case(next.text).is_some() {
        blocks::missing_semicolon(file, "dhcpd", last.outer_span())
    } else {
        blocks::stray_word(file, "dhcpd", next)
    }
}

/// The mistake of a word that `list` lacks. `advice` is for one that is like none of its words.
pub(super) fn unknown(list: &WordList, word: Spanned<&str>, message: String, advice: &str) -> Defect {
    let meant = list.meant_by(word.value).map(|(_, meant)| meant);
    let longer = || list.words().find(|known| known.strip_suffix(word.value).is_some_and(|rest| rest.ends_with('-')));
    let like = meant.or_else(longer).or_else(|| spelling::nearest(word.value, list.words()));
    let advice = like.map_or(advice.to_owned(), |like| format!("Did you mean `{like}`?"));
    let repair = meant.map(|meant| Box::new(Repair::Replace { span: word.span, text: meant.to_owned() }));
    Defect { repair, ..refused(list.code, message, word.span, &advice) }
}
