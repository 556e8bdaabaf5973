//! nginx's directives, and the values that they take.

use std::sync::LazyLock;

use crate::finding::Defect;
use crate::formats::blocks::Statement;
use crate::formats::programs::{Codes, Entry, Program, WordList, Words};
use crate::source::{Span, built_in, embedded, placeholder};

pub(super) static PROGRAM: LazyLock<Program> = LazyLock::new(|| built_in(embedded!("policies/programs/nginx.toml")));

/// No directive of these lists has been removed yet.
pub(super) const CODES: Codes = Codes {
    removed: "nginx/unlisted-directive",
    recent: "nginx/recent-directive",
    unlisted: "nginx/unlisted-directive",
};

const DIRECTIVE: &str = "nginx/unknown-directive";
const PARAMETER: &str = "nginx/unknown-parameter";

pub(super) static MAIN: Words = Words::new(|| PROGRAM.list("main", DIRECTIVE));
pub(super) static STREAM: Words = Words::new(|| PROGRAM.list("stream", DIRECTIVE));
pub(super) static SERVER: Words = Words::new(|| PROGRAM.list("server", DIRECTIVE));
pub(super) static UPSTREAM: Words = Words::new(|| PROGRAM.list("upstream", DIRECTIVE));
pub(super) static MODULES: Words = Words::new(|| PROGRAM.list("modules", DIRECTIVE));
pub(super) static HTTP: Words = Words::new(|| PROGRAM.list("http", DIRECTIVE));
pub(super) static LISTEN: Words = Words::new(|| PROGRAM.list("listen", PARAMETER));
pub(super) static MEMBER: Words = Words::new(|| PROGRAM.list("member", PARAMETER));

/// The blocks of the stream module that take a directive.
pub(super) fn homes(word: &str) -> impl Iterator<Item = &'static str> {
    let lists: [(&WordList, _); 3] = [(&STREAM, "`stream`"), (&SERVER, "a `server`"), (&UPSTREAM, "an `upstream`")];
    lists.into_iter().filter(move |(list, _)| list.has(word)).map(|(_, home)| home)
}

pub(super) fn is_of_stream(word: &str) -> bool {
    homes(word).next().is_some()
}

pub(super) fn refused(code: &'static str, message: impl Into<String>, span: Span, remedy: &str) -> Defect {
    Defect::of(code, message, span, "nginx stops here").help(format!("nginx would not start. {remedy}"))
}

/// Whether a block takes the directive only once.
pub(super) fn is_single(entry: Entry) -> bool {
    matches!(entry.takes(), "flag" | "time") || matches!(entry.word, "proxy_pass" | "proxy_protocol")
}

pub(super) fn check_values(statement: &Statement<'_>, entry: Entry) -> Option<Defect> {
    let (keyword, values) = (entry.word, statement.arguments());
    // An nginx variable is one value, but a template's hole may be any number of them.
    if values.iter().any(|word| placeholder::is_unknown(word.text) && !word.text.starts_with('$')) {
        return None;
    }
    let (least, most) = entry.takes().split_once('-').unwrap_or((entry.takes(), entry.takes()));
    let (least, most) =
        (least.parse().unwrap_or(1), if most.is_empty() { usize::MAX } else { most.parse().unwrap_or(1) });
    let (span, problem, remedy) = match (entry.takes(), values) {
        _ if values.len() < least => (statement.span, "lacks a value", "Give it one."),
        _ if values.len() > most => {
            (values[most].span, "has a value too many", "Remove it, or end the directive with `;`.")
        }
        (_, [value]) if placeholder::is_unknown(value.text) => return None,
        ("flag", [value]) if !["on", "off"].contains(&&*value.text.to_ascii_lowercase()) => {
            (value.span, "is neither `on` nor `off`", "Write one of the two.")
        }
        ("time", [value]) if !is_time(value.text) => {
            (value.span, "is not given a time", "Write a time such as 30s or 10m.")
        }
        _ => return None,
    };
    Some(refused("nginx/invalid-value", format!("`{keyword}` {problem}"), span, remedy))
}

/// Whole numbers, each with a unit or without.
pub(super) fn is_time(text: &str) -> bool {
    let mut units = text.split(|character: char| character.is_ascii_digit() || character == ' ');
    text.starts_with(|first: char| first.is_ascii_digit())
        && units.all(|unit| matches!(unit, "" | "ms" | "s" | "m" | "h" | "d" | "w" | "M" | "y"))
}
